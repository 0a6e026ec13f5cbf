"""The tool loop as its user would write it. The prompt holds only the latest exchanges."""

import json
from contextvars import ContextVar
from typing import TypedDict

from langchain_core.tools import StructuredTool
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command

from ..chat import chat
from ..simulation import Json
from .book import TOOLS, Book

_WINDOW = 4
_MOST_STEPS = 80
_SYSTEM = (
    "You are the bookkeeper. Post the entries in order, one call at a time. Review the book now "
    "and then, and amend any line that is wrong. Then report the closing balance."
)
_book: ContextVar[Book] = ContextVar("book")


class State(TypedDict):
    question: str
    recent: list[Json]


def _spec(name: str) -> Json:
    schema = {"type": "object", "properties": TOOLS[name], "required": list(TOOLS[name])}
    return {"name": name, "description": getattr(Book, name).__doc__, "parameters": schema}


def _tool(name: str) -> StructuredTool:
    async def run(**arguments: object) -> str:
        return _book.get().run(name, json.dumps(arguments))

    spec = _spec(name)
    return StructuredTool(
        name=name, description=spec["description"], args_schema=spec["parameters"], coroutine=run
    )


_SPECS = [{"type": "function", "function": _spec(name)} for name in TOOLS]
_TOOLS = {name: _tool(name) for name in TOOLS}


async def _result(call: Json) -> Json:
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    try:
        ready = {"type": "tool_call", "id": call["id"], "name": name, "args": json.loads(arguments)}
        tool = _TOOLS[name]
    except (KeyError, ValueError):
        output = _book.get().run(name, arguments)
    else:
        output = (await tool.ainvoke(ready)).content
    return {"role": "tool", "tool_call_id": call["id"], "content": output}


async def bookkeeper(state: State) -> Command:
    brief = [{"role": "system", "content": _SYSTEM}, {"role": "user", "content": state["question"]}]
    message = await chat("ledger", [*brief, *state["recent"]], tools=_SPECS)
    results = [await _result(call) for call in message.get("tool_calls") or ()]
    recent = [*state["recent"], message, *results][-_WINDOW:]
    return Command(update={"recent": recent}, goto="bookkeeper" if results else END)


_LOOP = StateGraph(State).add_node(bookkeeper).add_edge(START, "bookkeeper").compile()


async def solve(question: str) -> str:
    _book.set(Book(question))
    start = {"question": question, "recent": []}
    state = await _LOOP.ainvoke(start, {"recursion_limit": _MOST_STEPS})
    return state["recent"][-1]["content"]
