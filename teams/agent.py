"""One agent that works step by step with a calculator, on LangGraph."""

from misstep.teams.briefing import ANSWER, CALCULATE, Task, image_urls
from misstep.teams.calculator import calculate
from misstep.teams.on_langgraph import agent, ask

assistant = agent("assistant", f"Solve the task step by step. {CALCULATE} {ANSWER}", calculate)


async def solve(question: str, task: Task) -> str:
    return await ask(assistant, question, image_urls(task))
