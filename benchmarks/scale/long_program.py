"""A LangGraph agent that adds one number a step, and sends its whole conversation each time."""

import itertools
import operator
import os
import re
from collections.abc import Callable
from typing import Annotated, Any, TypedDict

import httpx
from langgraph.graph import END, START, StateGraph

STEPS = 50
Messages = list[str]
"""The user's and the agent's, by turns."""

_CLIENT = httpx.Client(base_url=os.environ["OPENAI_BASE_URL"], trust_env=False)


class State(TypedDict):
    messages: Annotated[Messages, operator.add]


def ask(texts: Messages) -> str:
    roles = itertools.cycle(["user", "assistant"])
    messages = [{"role": next(roles), "content": text} for text in texts]
    response = _CLIENT.post("/chat/completions", json={"model": "adder", "messages": messages})
    return str(response.raise_for_status().json()["choices"][0]["message"]["content"])


def turn(step: int, reply: str) -> Messages:
    return [reply, f"Now add {step + 11}."]


def build(ask: Callable[[Messages], str] = ask, state: type = State, **settings: Any) -> Any:
    def adder(state: Any) -> dict[str, Messages]:
        return {"messages": turn(len(state["messages"]) // 2, ask(state["messages"]))}

    graph = StateGraph(state).add_node("adder", adder).add_edge(START, "adder")
    graph.add_conditional_edges(
        "adder", lambda state: END if len(state["messages"]) > 2 * STEPS else "adder"
    )
    return graph.compile(**settings).with_config(recursion_limit=2 * STEPS)


def opening(question: str) -> dict[str, Messages]:
    return {"messages": [question]}


def total(state: State) -> str:
    return str(re.findall(r"\d+", state["messages"][-2])[-1])


_GRAPH = build()


def solve(question: str) -> str:
    return total(_GRAPH.invoke(opening(question)))
