"""The relay as its user would write it."""

import operator
from collections.abc import Awaitable, Callable
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import Command

from ..chat import chat
from ..simulation import Json
from .roles import ROLES, STOP


class State(TypedDict):
    said: Annotated[list[Json], operator.add]


def _agent(name: str, after: str) -> Callable[[State], Awaitable[Command]]:
    system = {"role": "system", "content": f"You are the {name}. {ROLES[name]}"}

    async def speak(state: State) -> Command:
        text = (await chat("relay", [system, *state["said"]]))["content"] or ""
        message = {"role": "user", "name": name, "content": text}
        return Command(update={"said": [message]}, goto=END if STOP in text else after)

    return speak


_graph = StateGraph(State)
_names = list(ROLES)
for _name, _after in zip(_names, [*_names[1:], END], strict=True):
    _graph.add_node(_name, _agent(_name, _after))
_RELAY = _graph.add_edge(START, _names[0]).compile()


async def solve(question: str) -> str:
    state = await _RELAY.ainvoke({"said": [{"role": "user", "content": question}]})
    return state["said"][-1]["content"].replace(STOP, "").strip()
