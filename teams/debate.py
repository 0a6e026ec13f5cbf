"""Two debaters who answer and rebut, and a judge who decides, on AutoGen."""

from autogen_agentchat.messages import TextMessage
from autogen_agentchat.teams import RoundRobinGroupChat

from misstep.teams.briefing import ANSWER, Task, image_urls
from misstep.teams.on_autogen import agent

DEBATING = (
    "Be brief. Answer the other side's latest points, and change your answer if they convince you. "
    "End with the line 'My answer: ...', or with your code if the task asks for code."
)
PROPOSER = f"Solve the task step by step, and defend your answer to a challenger. {DEBATING}"
CHALLENGER = f"Find the weakest step in the proposer's reasoning, and test it. {DEBATING}"
JUDGE = (
    "A proposer and a challenger have debated the task. Do not solve it anew: say briefly which "
    f"answer their arguments support best. {ANSWER}"
)
ROUNDS = 2


async def solve(question: str, task: Task) -> str:
    images = image_urls(task)
    debaters = RoundRobinGroupChat(
        [agent("proposer", PROPOSER, images), agent("challenger", CHALLENGER, images)],
        max_turns=2 * ROUNDS,
    )
    debate = await debaters.run(task=question)
    # The other messages are a reasoning model's thoughts.
    speeches = [message for message in debate.messages if isinstance(message, TextMessage)]
    verdict = await agent("judge", JUDGE, images).run(task=speeches)
    return verdict.messages[-1].to_text()
