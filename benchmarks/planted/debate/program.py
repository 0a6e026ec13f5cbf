"""The debate as its user would write it."""

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.messages import BaseChatMessage, TextMessage
from autogen_core import CancellationToken
from autogen_ext.models.openai import OpenAIChatCompletionClient

from .roles import DEBATERS, JUDGE, ORDER

_ABILITIES = dict.fromkeys(
    ["vision", "function_calling", "json_output", "structured_output"], False
)
_CLIENT = OpenAIChatCompletionClient(model="debate", model_info={**_ABILITIES, "family": "unknown"})
_BRIEFS = {
    **dict.fromkeys(DEBATERS, "Debate the question with your peers, and end with your answer."),
    JUDGE: "Weigh the debate, and give the final answer.",
}


async def solve(question: str) -> str:
    agents = {
        name: AssistantAgent(name, _CLIENT, system_message=f"You are {name}. {brief}")
        for name, brief in _BRIEFS.items()
    }
    said: list[BaseChatMessage] = [TextMessage(content=question, source="user")]
    heard = dict.fromkeys(agents, 0)
    for name in ORDER:
        response = await agents[name].on_messages(said[heard[name] :], CancellationToken())
        said.append(response.chat_message)
        heard[name] = len(said)
    return said[-1].to_text()
