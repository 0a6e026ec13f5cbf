"""How the ready-made teams make an AutoGen agent."""

from collections.abc import Callable, Sequence

from autogen_agentchat.agents import AssistantAgent
from autogen_core import Image
from autogen_core.model_context import UnboundedChatCompletionContext
from autogen_core.models import AssistantMessage, LLMMessage, UserMessage
from autogen_ext.models.openai import OpenAIChatCompletionClient

from misstep.teams.briefing import MODEL, MOST_CALLS, minutes

# No temperature and no limit on tokens: reasoning models refuse the one and use up the other.
model = OpenAIChatCompletionClient(
    model=MODEL,
    include_name_in_message=False,
    model_info={
        "family": "unknown",
        "function_calling": True,
        "json_output": False,
        "structured_output": False,
        "vision": True,
    },
)


class AsGiven(Image):
    """AutoGen's own would send a photo as a PNG of many times its size, and drop transparency."""

    def __init__(self, url: str) -> None:
        self._base64 = url.partition(",")[2]

    def to_base64(self) -> str:
        return self._base64


class Minutes(UnboundedChatCompletionContext):
    """The task and what has been said as one message, and then this turn's tool calls."""

    def __init__(self, images: Sequence[str]) -> None:
        super().__init__()
        self._images = list(map(AsGiven, images))

    async def get_messages(self) -> list[LLMMessage]:
        messages = await super().get_messages()
        turn = 1 + max(at for at, one in enumerate(messages) if isinstance(one, UserMessage))
        (_, question), *said = (
            (one.source, one.content)
            for one in messages[:turn]
            if isinstance(one, UserMessage | AssistantMessage) and isinstance(one.content, str)
        )
        text = minutes(question, said)
        opening = UserMessage(
            source="user", content=[text, *self._images] if self._images else text
        )
        return [opening, *messages[turn:]]


def agent(name: str, job: str, images: Sequence[str], *tools: Callable[..., str]) -> AssistantAgent:
    """It remembers its conversation, so make a new one for each task."""
    return AssistantAgent(
        name,
        model,
        system_message=f"You are the {name}. {job}",
        tools=list(tools),
        max_tool_iterations=MOST_CALLS,
        model_context=Minutes(images),
    )
