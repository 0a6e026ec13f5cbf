"""A LangGraph team that updates a record: a router, two clerks, a reviewer and an accountant.

It is an ordinary program that knows nothing of Misstep. The demo's model is too small to follow
instructions, so each agent is sent a few worked examples, and only the messages that it needs.
"""

import os
from typing import Literal

from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)
from langchain_core.tools import BaseTool, tool
from langchain_openai import ChatOpenAI
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command
from pydantic import BaseModel, SecretStr

from misstep.teams import demo_shop as shop

Clerk = Literal["stock_clerk", "price_clerk"]
Update = dict[str, list[AIMessage]]


class Route(BaseModel):
    next: Clerk


model = ChatOpenAI(
    model="SmolLM2-135M-Instruct",
    base_url=os.environ.get("OPENAI_BASE_URL", "http://model.invalid/v1"),
    api_key=SecretStr("unused"),
    temperature=0,
    max_completion_tokens=24,
)
routing_model = model.with_structured_output(Route)
stock, price = tool(shop.stock), tool(shop.price)


def briefing(job: str, *examples: tuple[str, str]) -> list[AnyMessage]:
    messages: list[AnyMessage] = [SystemMessage(job)]
    for asked, answered in examples:
        messages += [HumanMessage(asked), AIMessage(answered)]
    return messages


def lookup_briefing(lookup: BaseTool, *examples: tuple[str, str, str, str]) -> list[AnyMessage]:
    messages: list[AnyMessage] = [SystemMessage(f"Look up the {lookup.name} and state it.")]
    for asked, item, record, report in examples:
        call = {"id": f"example_{item}", "name": lookup.name, "args": {"item": item}}
        messages += [
            HumanMessage(asked),
            AIMessage("", tool_calls=[call]),
            ToolMessage(record, tool_call_id=call["id"]),
            AIMessage(report),
        ]
    return messages


# The model is sensitive to the order of these: shuffled, it picks price_clerk far too often.
ROUTER = briefing(
    "Pick the clerk for the question.",
    ("Add $5 to the sock price. What is the price?", '{"next": "price_clerk"}'),
    ("Add $2 to the broom price. What is the price?", '{"next": "price_clerk"}'),
    ("Add 3 to the vase stock. How many in stock?", '{"next": "stock_clerk"}'),
    ("The sock stock rises by 6. How many in stock?", '{"next": "stock_clerk"}'),
)
STOCK_CLERK = lookup_briefing(
    stock,
    (
        "Add 3 to the vase stock. How many in stock?",
        "vase",
        "vase: 42 in stock",
        "We have 42 vases.",
    ),
    (
        "The sock stock rises by 6. How many in stock?",
        "sock",
        "sock: 57 in stock",
        "We have 57 socks.",
    ),
)
PRICE_CLERK = lookup_briefing(
    price,
    # A clerk does its own job even when it is sent the other's question.
    ("Add 3 to the vase stock. How many in stock?", "vase", "vase: $10", "One vase costs $10."),
    ("Add $5 to the sock price. What is the price?", "sock", "sock: $11", "One sock costs $11."),
    (
        "Add $2 to the broom price. What is the price?",
        "broom",
        "broom: $14",
        "One broom costs $14.",
    ),
)
REVIEWER = briefing(
    "Check the clerk against the record. The record is right.",
    ("We have 47 vases.\nRecord: vase: 42 in stock", "The record says 42."),
    ("One sock costs $11.\nRecord: sock: $11", "The record says $11."),
    ("One broom costs $10.\nRecord: broom: $14", "The record says $14."),
)
ACCOUNTANT = briefing(
    "Add the change to the record.",
    ("Add 3 to the vase stock. How many in stock?\nThe record says 19.", "19 + 3 = 22"),
    ("Add $5 to the sock price. What is the price?\nThe record says $11.", "11 + 5 = 16"),
    ("The sock stock rises by 6. How many in stock?\nThe record says 14.", "14 + 6 = 20"),
    ("Add $2 to the broom price. What is the price?\nThe record says $14.", "14 + 2 = 16"),
)
REPORTER = briefing(
    "Give the final answer.",
    ("42 + 3 = 45", "The answer is 45."),
    ("11 + 5 = 16", "The answer is 16."),
)


async def router(state: MessagesState) -> Command[Clerk]:
    route = await routing_model.ainvoke([*ROUTER, *state["messages"]])
    assert isinstance(route, Route)
    return Command(goto=route.next)


def add_clerk(
    graph: StateGraph[MessagesState], name: Clerk, lookup: BaseTool, examples: list[AnyMessage]
) -> None:
    may_look_up = model.bind_tools([lookup])
    must_report = model.bind_tools([lookup], tool_choice="none")

    async def clerk(state: MessagesState) -> Command[str]:
        # One lookup a question, so that a confused clerk cannot loop.
        speaker = must_report if isinstance(state["messages"][-1], ToolMessage) else may_look_up
        reply = await speaker.ainvoke([*examples, *state["messages"]])
        goto = f"{name}_tools" if reply.tool_calls else "reviewer"
        return Command(update={"messages": [reply]}, goto=goto)

    graph.add_node(name, clerk)
    graph.add_node(f"{name}_tools", ToolNode([lookup]))
    graph.add_edge(f"{name}_tools", name)


async def ask(examples: list[AnyMessage], *lines: str) -> Update:
    return {"messages": [await model.ainvoke([*examples, HumanMessage("\n".join(lines))])]}


async def reviewer(state: MessagesState) -> Update:
    records = [f"Record: {m.text}" for m in state["messages"] if isinstance(m, ToolMessage)]
    return await ask(REVIEWER, state["messages"][-1].text, *records)


async def accountant(state: MessagesState) -> Update:
    return await ask(ACCOUNTANT, state["messages"][0].text, state["messages"][-1].text)


async def reporter(state: MessagesState) -> Update:
    return await ask(REPORTER, state["messages"][-1].text)


graph = StateGraph(MessagesState)
graph.add_node(router)
add_clerk(graph, "stock_clerk", stock, STOCK_CLERK)
add_clerk(graph, "price_clerk", price, PRICE_CLERK)
graph.add_sequence([reviewer, accountant, reporter])
graph.add_edge(START, "router")
graph.add_edge("reporter", END)
team = graph.compile()


async def solve(question: str) -> str:
    state = await team.ainvoke({"messages": [HumanMessage(question)]})
    return str(state["messages"][-1].text)
