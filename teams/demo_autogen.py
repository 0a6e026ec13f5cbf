"""An AutoGen team that prices an order: a clerk, a cashier, and a reviewer with a calculator.

It is an ordinary program that knows nothing of Misstep. The demo's model is too small to follow
instructions, so each agent starts with a few worked examples in its context.
"""

import json
import os

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import TextMentionTermination
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_core import FunctionCall
from autogen_core.model_context import UnboundedChatCompletionContext
from autogen_core.models import (
    AssistantMessage,
    FunctionExecutionResult,
    FunctionExecutionResultMessage,
    LLMMessage,
    UserMessage,
)
from autogen_core.tools import FunctionTool
from autogen_ext.models.openai import OpenAIChatCompletionClient

from misstep.teams import demo_shop as shop

client = OpenAIChatCompletionClient(
    model="SmolLM2-135M-Instruct",
    base_url=os.environ.get("OPENAI_BASE_URL", "http://model.invalid/v1"),
    api_key="unused",
    temperature=0,
    max_tokens=24,
    model_info={
        "family": "unknown",
        "function_calling": True,
        "json_output": True,
        "structured_output": True,
        "vision": False,
    },
)
price = FunctionTool(shop.price, "Look up the price of one item.")
calculate = FunctionTool(shop.calculate, "Work out a product.")

ORDERS = [
    ("What do 3 vases cost?", "vase", 3, 10),
    ("How much are 12 brooms?", "broom", 12, 4),
    ("What is the bill for 5 socks?", "sock", 5, 11),
]


def used(agent: str, tool: str, call_id: str, result: str, **arguments: object) -> list[LLMMessage]:
    call = FunctionCall(id=call_id, name=tool, arguments=json.dumps(arguments))
    output = FunctionExecutionResult(call_id=call_id, name=tool, content=result, is_error=False)
    return [
        AssistantMessage(source=agent, content=[call]),
        FunctionExecutionResultMessage(content=[output]),
    ]


def worked_examples() -> dict[str, list[LLMMessage]]:
    examples: dict[str, list[LLMMessage]] = {"clerk": [], "cashier": [], "reviewer": []}
    for question, item, count, each in ORDERS:
        total, call_id = count * each, f"example_{item}"
        asked = UserMessage(source="user", content=question)
        quote = f"One {item} costs ${each}."
        # The reviewer is shown one slip, so that it learns to go by the calculator.
        claimed = total + 6 if item == "broom" else total
        examples["clerk"] += [
            asked,
            *used("clerk", "price", call_id, f"{item}: ${each}", item=item),
            AssistantMessage(source="clerk", content=quote),
        ]
        examples["cashier"] += [
            asked,
            UserMessage(source="clerk", content=quote),
            AssistantMessage(source="cashier", content=f"{count} x {each} = {total}"),
        ]
        examples["reviewer"] += [
            UserMessage(source="cashier", content=f"{count} x {each} = {claimed}"),
            *used("reviewer", "calculate", call_id, str(total), product=f"{count} x {each}"),
            AssistantMessage(source="reviewer", content=f"The total is ${total}. TERMINATE"),
        ]
    return examples


EXAMPLES = worked_examples()


class Hearing(UnboundedChatCompletionContext):
    """An agent's examples, its own messages, and those of the speakers that it listens to."""

    def __init__(self, name: str, speakers: set[str]) -> None:
        super().__init__(EXAMPLES[name])
        self.speakers = speakers

    async def add_message(self, message: LLMMessage) -> None:
        if not isinstance(message, UserMessage) or message.source in self.speakers:
            await super().add_message(message)


def agent(name: str, job: str, hears: set[str], *tools: FunctionTool) -> AssistantAgent:
    return AssistantAgent(
        name,
        client,
        system_message=job,
        tools=list(tools),
        max_tool_iterations=2,
        model_context=Hearing(name, hears),
    )


async def solve(question: str) -> str:
    team = RoundRobinGroupChat(
        [
            agent("clerk", "Look up the price and state it.", {"user"}, price),
            agent("cashier", "Multiply the count by the price.", {"user", "clerk"}),
            agent("reviewer", "Check the product, then say TERMINATE.", {"cashier"}, calculate),
        ],
        termination_condition=TextMentionTermination("TERMINATE"),
        max_turns=3,
    )
    result = await team.run(task=question)
    return result.messages[-1].to_text()
