"""The demo's program: each task goes to the team that it names."""

import re
from collections.abc import Mapping

from misstep.teams import autogen_team, langgraph_team

TEAMS = {"autogen": autogen_team.solve, "langgraph": langgraph_team.solve}


async def solve(question: str, task: Mapping[str, object]) -> str:
    """The last number in the team's last message, or the message if it has none."""
    message = await TEAMS[str(task["team"])](question)
    numbers: list[str] = re.findall(r"-?\d+(?:[.,]\d+)*", message)
    return numbers[-1] if numbers else message
