"""Runs a graph that stands in place of the function, as LangGraph's server would."""

import inspect
import re
import sys
from contextlib import AsyncExitStack
from typing import Any, get_type_hints

from misstep.data.errors import MisstepError
from misstep.replay import scope, strays
from misstep.replay.functions import UserFunction

_QUESTION_KEYS = ("messages", "question", "input", "query", "task", "prompt", "topic")
_RESUME = "Misstep approves nothing: name a function that resumes with `Command(resume=...)`."


def as_program(found: object) -> UserFunction | None:
    if "langgraph.pregel" not in sys.modules:
        return None
    if _is_graph(found):
        _question_key(_compiled(found))
    elif not _is_factory(found):
        return None

    async def solve(question: str, task: dict[str, Any]) -> object:
        async with AsyncExitStack() as stack:
            config = {"configurable": {"thread_id": "misstep"}}
            graph = found if _is_graph(found) else await _made_by(found, config, stack)
            return await _run(_compiled(graph), question, task, config)

    return solve


def _is_graph(value: object) -> bool:
    from langgraph.graph import StateGraph
    from langgraph.pregel import Pregel

    return isinstance(value, Pregel | StateGraph)


def _is_factory(value: object) -> bool:
    if not inspect.isfunction(value):
        return False
    signature = inspect.signature(value)
    builds = re.search("StateGraph|Pregel", str(signature.return_annotation))
    return bool(builds or _takes_config(value) or [*signature.parameters] in ([], ["checkpointer"]))


def _takes_config(function: Any) -> bool:
    first = [*inspect.signature(function).parameters.values()][:1]
    return any(p.name == "config" or "RunnableConfig" in str(p.annotation) for p in first)


def _compiled(graph: Any) -> Any:
    return graph.compile() if hasattr(graph, "compile") else graph


async def _made_by(factory: Any, config: object, stack: AsyncExitStack) -> object:
    made = factory(*[config] * _takes_config(factory))
    if inspect.isawaitable(made):
        made = await made
    elif hasattr(made, "__aenter__"):
        made = await stack.enter_async_context(made)
    elif hasattr(made, "__enter__"):
        made = stack.enter_context(made)
    if not _is_graph(made):
        raise strays.refuse(
            f"The program must take (question) or make a graph, but {factory.__name__} returned "
            f"a {type(made).__name__}."
        )
    return made


def _inputs(graph: Any) -> list[str]:
    schema = graph.builder.input_schema if hasattr(graph, "builder") else None
    return list(graph.builder.schemas[schema]) if schema else []


def _question_key(graph: Any) -> str | None:
    """None for a graph with no state, such as an `@entrypoint`, which gets the question itself."""
    keys = _inputs(graph)
    named = [key for key in _QUESTION_KEYS if key in keys]
    if not named and len(keys) > 1:
        raise MisstepError(
            f"The graph's input has the keys {', '.join(keys)}, and Misstep cannot tell which "
            "takes the question. Name a function that takes the question and invokes the graph."
        )
    return next(iter(named or keys), None)


async def _run(graph: Any, question: str, task: dict[str, Any], config: object) -> object:
    from langchain_core.messages import HumanMessage
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
    from langgraph.store.memory import InMemoryStore

    try:
        key = _question_key(graph)
    except MisstepError as error:
        raise strays.refuse(str(error)) from None
    keys = _inputs(graph)
    state = {name: value for name, value in task.items() if name in keys}
    # A state may have both, and its nodes may read either.
    for name in {key or "", "question"}.intersection(keys):
        state[name] = [HumanMessage(question)] if name == "messages" else question
    settings = get_type_hints(graph.context_schema) if graph.context_schema else {}
    context = {name: value for name, value in task.items() if name in settings}
    saver = InMemorySaver(serde=JsonPlusSerializer(pickle_fallback=True))
    graph = graph.copy({"checkpointer": saver, "store": graph.store or InMemoryStore()})
    result = await graph.ainvoke(state if key else question, config, context=context)
    if (run := scope.current().run) and (paused := (await graph.aget_state(config)).next):
        run.note_wait(f"the interrupt in {', '.join(paused)}", _RESUME)
    if not (key and isinstance(result, dict)):
        return result
    # The question may well hold the right answer among its words.
    made = {name: value for name, value in result.items() if (name, value) not in state.items()}
    return made if len(made) != 1 or "messages" in made else made.popitem()[1]
