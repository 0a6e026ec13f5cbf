"""A solver, and a checker who sends the work back until it holds, on AutoGen."""

import re
from collections.abc import Sequence

from autogen_agentchat.conditions import FunctionalTermination
from autogen_agentchat.messages import BaseAgentEvent, BaseChatMessage
from autogen_agentchat.teams import RoundRobinGroupChat

from misstep.teams.briefing import ANSWER, CALCULATE, Task, approves, image_urls
from misstep.teams.calculator import calculate
from misstep.teams.on_autogen import agent

SOLVER = (
    f"Solve the task step by step. {CALCULATE} Then write out your working for the checker, who "
    f"cannot see your calls. If the checker objects, mend what is wrong. {ANSWER}"
)
CHECKER = (
    "Check the solver's latest working against the task, and redo its last calculation with the "
    "calculate tool. If you find a mistake, say briefly what it is and end with the word REVISE. "
    f"Otherwise say briefly why it holds, and give the team's answer. {ANSWER} "
    "Below that, write the word APPROVED."
)
# An odd number, so that the last word is an approval or the solver's, and holds an answer.
MOST_TURNS = 5


def is_approved(messages: Sequence[BaseAgentEvent | BaseChatMessage]) -> bool:
    last = messages[-1]
    return last.source == "checker" and approves(last.to_text())


async def solve(question: str, task: Task) -> str:
    images = image_urls(task)
    team = RoundRobinGroupChat(
        [agent("solver", SOLVER, images, calculate), agent("checker", CHECKER, images, calculate)],
        termination_condition=FunctionalTermination(is_approved),
        max_turns=MOST_TURNS,
    )
    result = await team.run(task=question)
    said = [message for message in result.messages if isinstance(message, BaseChatMessage)]
    last = said[-1].to_text()
    # A checker that only approves has approved the solver's answer.
    is_bare = said[-1].source == "checker" and not re.search("(?i)answer\\W*:|```", last)
    return said[-2].to_text() if is_bare else last
