"""Agent programs that come with Misstep.

The ready-made teams are `agent`, `solver_checker`, `planner`, `debate` and `coder`, and `catalogue`
lists them. They share `briefing`, `calculator`, `on_autogen` and `on_langgraph`. The files whose
names start with `demo` are the toy teams and tasks of `misstep demo`.
"""
