"""A planner, and a manager who hands out the plan's subtasks to workers, on LangGraph."""

from collections.abc import Sequence

from misstep.teams.briefing import ANSWER, CALCULATE, Task, image_urls, minutes
from misstep.teams.calculator import calculate
from misstep.teams.on_langgraph import Agent, agent, ask

PLANNER = (
    "Split the task into two to five subtasks, as a numbered list. Give each to the analyst "
    "(facts, images and reasoning), the mathematician (arithmetic) or the programmer (code). "
    "Do not solve any of them."
)
MANAGER = (
    "Carry out the planner's plan by asking your workers, one subtask at a time. Do none of the "
    "work yourself. Workers do not see each other's reports, so put the results that they need in "
    f"your request. When the plan is done, sum up. {ANSWER}"
)
ANALYST = "You see the task and the manager's request. Do only that request, and report briefly."
MATHEMATICIAN = f"You see only the manager's request. {CALCULATE} Report the result in a sentence."
PROGRAMMER = (
    "You see the task and the manager's request. Reply with the code that it asks for, in one "
    "fenced block. You cannot run it."
)

planner = agent("planner", PLANNER)
analyst = agent("analyst", ANALYST)
mathematician = agent("mathematician", MATHEMATICIAN, calculate)
programmer = agent("programmer", PROGRAMMER)


async def report(worker: Agent, request: str, images: Sequence[str] = ()) -> str:
    # Some providers refuse a tool's result that is empty.
    return await ask(worker, request, images) or "No report."


async def solve(question: str, task: Task) -> str:
    images = image_urls(task)

    async def ask_analyst(request: str) -> str:
        """Have the analyst find facts in the task or its images, recall them, or reason."""
        return await report(analyst, minutes(question, [("manager", request)]), images)

    async def ask_mathematician(request: str) -> str:
        """Have the mathematician do arithmetic. It cannot see the task, so give every number."""
        return await report(mathematician, f"manager said:\n{request}")

    async def ask_programmer(request: str) -> str:
        """Have the programmer write or change code."""
        return await report(programmer, minutes(question, [("manager", request)]), images)

    plan = await ask(planner, minutes(question, []), images)
    manager = agent("manager", MANAGER, ask_analyst, ask_mathematician, ask_programmer)
    return await ask(manager, minutes(question, [("planner", plan)]))
