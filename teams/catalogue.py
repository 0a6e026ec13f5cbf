"""The ready-made teams, by the names that stand in place of FILE.py:FUNCTION.

This file imports no framework, so that the command line can read it.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadyTeam:
    program: str
    """The team's function, as `module:function`."""
    about: str
    run_tools: tuple[str, ...] = ()
    """The tools that are safe to run on a wrong action."""
    pure_tools: tuple[str, ...] = ()
    """Those of them that hold no state."""


CALCULATOR = ("calculate",)

TEAMS: dict[str, ReadyTeam] = {
    "agent": ReadyTeam(
        "misstep.teams.agent:solve",
        "One agent that works step by step with a calculator (LangGraph).",
        run_tools=CALCULATOR,
        pure_tools=CALCULATOR,
    ),
    "solver-checker": ReadyTeam(
        "misstep.teams.solver_checker:solve",
        "A solver, and a checker who sends the work back until it holds (AutoGen).",
        run_tools=CALCULATOR,
        pure_tools=CALCULATOR,
    ),
    "planner": ReadyTeam(
        "misstep.teams.planner:solve",
        "A planner, and a manager who hands out the plan's subtasks to workers (LangGraph).",
        run_tools=CALCULATOR,
        pure_tools=CALCULATOR,
    ),
    "debate": ReadyTeam(
        "misstep.teams.debate:solve",
        "Two debaters who answer and rebut, and a judge who decides (AutoGen).",
    ),
    "coder": ReadyTeam(
        "misstep.teams.coder:solve",
        "An analyst, an author, a critic and a rewriter of code, who never run it (LangGraph).",
    ),
}
