"""Programs that depend on a form, a limit on turns or a teammate's report."""

import json

from autogen_agentchat.agents import AssistantAgent
from autogen_shapes import answer, client, in_turn, price_tool
from catalogue import PRICES
from langchain_core.messages import AIMessage, SystemMessage
from langgraph_shapes import asking, model
from langgraph_shapes import in_turn as graph_in_turn


def order_form(question):
    def take_order(state):
        form = SystemMessage('Reply with JSON only: {"item": ..., "count": ...}')
        return {"messages": [model.invoke([form, *state["messages"]])]}

    def ring_up(state):
        order = json.loads(state["messages"][-1].text)
        return {"messages": [AIMessage(str(order["count"] * PRICES[order["item"]]))]}

    graph = graph_in_turn(order_taker=take_order, till=ring_up)
    return graph.invoke(asking(question))["messages"][-1].text


async def two_lookups(question):
    clerk = AssistantAgent(
        "clerk", client, tools=[price_tool], max_tool_iterations=2, reflect_on_tool_use=True
    )
    return await answer(clerk, question)


def fare(city: str) -> str:
    """Look up the train fare to a city."""
    return f"{city}: 80 EUR"


async def trip(question):
    researcher = AssistantAgent(
        "researcher",
        client,
        system_message="Look up the fare and report it.",
        tools=[fare],
        reflect_on_tool_use=True,
    )
    accountant = AssistantAgent(
        "accountant", client, system_message="Give the cost in dollars. One euro is $1.25."
    )
    return await answer(in_turn(researcher, accountant), question)
