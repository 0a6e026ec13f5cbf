"""The adapter for LangGraph: names and branches. Its tools are LangChain's."""

from collections.abc import Iterator
from typing import Any

from misstep.frameworks import checkpoints, langchain_tools
from misstep.frameworks.langgraph_programs import as_program
from misstep.replay import scope
from misstep.replay.functions import RUNNERS
from misstep.replay.hooks import hook

_UNNAMED_GRAPH = "LangGraph"
# These say what part of an agent a node is, not which agent.
_PREBUILT_PARTS = {
    "__start__",
    "agent",
    "generate_structured_response",
    "model",
    "post_model_hook",
    "pre_model_hook",
    "tools",
}
_CUSTOMARY_PARTS = {"call_agent", "call_llm", "call_model", "llm", "llm_call", "tool_node"}
_MIDDLEWARE_PARTS = (".before_agent", ".before_model", ".after_model", ".after_agent")


def install() -> None:
    hook("langgraph.pregel.main", "Pregel.stream", _stream)
    hook("langgraph.pregel.main", "Pregel.astream", _astream)
    hook("langgraph.pregel._retry", "run_with_retry", _run_task)
    hook("langgraph.pregel._retry", "arun_with_retry", _arun_task)
    hook("langgraph.graph._branch", "BranchSpec._route", _route)
    hook("langgraph.graph._branch", "BranchSpec._aroute", _aroute)
    # Replays and wrong actions do not belong among the user's traces.
    hook("langsmith.utils", "tracing_is_enabled", lambda *_: False)
    langchain_tools.install()
    checkpoints.install()
    RUNNERS.append(as_program)


def _is_part(node: str) -> bool:
    return node in _PREBUILT_PARTS | _CUSTOMARY_PARTS or node.endswith(_MIDDLEWARE_PARTS)


def _in_graph(graph: Any) -> scope.Scope:
    here = scope.current()
    # The outermost graph's name is the whole team's, unless that graph is a single agent.
    is_agent = here.agent is not None or all(map(_is_part, graph.nodes))
    name = graph.name if is_agent and graph.name != _UNNAMED_GRAPH else None
    if (
        is_agent
        and here.run
        and not (name or here.agent)
        and not _CUSTOMARY_PARTS & graph.nodes.keys()
    ):
        name = here.run.number(graph)
    return here.within("", name, "langgraph")


def _in_task(task: Any) -> scope.Scope:
    here = scope.current()
    if not _is_part(task.name):
        name = task.name
    else:
        name = here.agent or (task.name if task.name in _CUSTOMARY_PARTS else "agent")
    # The numbers on a task's path tell apart the Sends to one node. Its ids differ in each run.
    part = "#".join([task.name, *map(str, _numbers(task.path))])
    return here.within(part, name, "langgraph")


def _in_edge(branch: Any) -> scope.Scope:
    """A conditional edge runs in its source node's task, but a model that it asks is a router."""
    name = branch.path.name or ""
    return scope.current().within("edge", name if name.isidentifier() else "router", "langgraph")


def _numbers(path: tuple[Any, ...]) -> Iterator[int]:
    for item in path:
        if isinstance(item, tuple):
            yield from _numbers(item)
        elif type(item) is int:
            yield item


def _stream(wrapped: Any, graph: Any, args: Any, kwargs: Any) -> Any:
    return scope.scoped(_in_graph(graph), wrapped(*args, **kwargs))


def _astream(wrapped: Any, graph: Any, args: Any, kwargs: Any) -> Any:
    return scope.ascoped(_in_graph(graph), wrapped(*args, **kwargs))


def _run_task(wrapped: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    with scope.using(_in_task(args[0])):
        return wrapped(*args, **kwargs)


async def _arun_task(wrapped: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    with scope.using(_in_task(args[0])):
        return await wrapped(*args, **kwargs)


def _route(wrapped: Any, branch: Any, args: Any, kwargs: Any) -> Any:
    with scope.using(_in_edge(branch)):
        return wrapped(*args, **kwargs)


async def _aroute(wrapped: Any, branch: Any, args: Any, kwargs: Any) -> Any:
    with scope.using(_in_edge(branch)):
        return await wrapped(*args, **kwargs)
