"""Puts LangChain's tools behind the gate, whether a ToolNode or a hand-written node calls them."""

from typing import Any

from misstep.frameworks.payloads import image_text, plain_json, value_of
from misstep.replay.hooks import hook
from misstep.replay.tools import (
    Observation,
    Results,
    ToolUse,
    arun_tool,
    declare_control,
    note_error,
    run_tool,
)

_MESSAGE_FIELDS = {"content", "artifact", "name", "status", "tool_call_id"}


def install() -> None:
    hook("langchain_core.tools.base", "BaseTool.run", _run)
    hook("langchain_core.tools.base", "BaseTool.arun", _arun)
    hook("langgraph.prebuilt.tool_node", "ToolNode.__init__", _made_tool_node)
    hook("langchain.agents.structured_output", "OutputToolBinding.from_schema_spec", _made_output)
    hook("langchain_openai.chat_models.base", "BaseChatOpenAI.with_structured_output", _structured)
    hook("langchain_core.tools.base", "_handle_tool_error", _handle_error)


def _made_tool_node(wrapped: Any, node: Any, args: Any, kwargs: Any) -> None:
    """Know handoffs ahead, so that a fork may take one that no seed took."""
    wrapped(*args, **kwargs)
    for name, tool in node.tools_by_name.items():
        if _is_handoff(tool):
            declare_control(name)


def _is_handoff(tool: Any) -> bool:
    if "__handoff_destination" in (tool.metadata or {}):
        return True
    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None)
    # A tool that hands over only at times, say after a failed payment, is still a tool.
    returns = str(getattr(function, "__annotations__", {}).get("return", ""))
    only_commands = "Command" in returns and "|" not in returns and "Union" not in returns
    return only_commands and "PARENT" in getattr(
        getattr(function, "__code__", None), "co_names", ()
    )


def _made_output(wrapped: Any, _cls: Any, args: Any, kwargs: Any) -> Any:
    binding = wrapped(*args, **kwargs)
    declare_control(binding.tool.name)
    return binding


def _structured(wrapped: Any, _model: Any, args: Any, kwargs: Any) -> Any:
    from langchain_core.utils.function_calling import convert_to_openai_tool

    runnable = wrapped(*args, **kwargs)
    if kwargs.get("method", "function_calling") == "function_calling":
        schema = args[0] if args else kwargs["schema"]
        declare_control(convert_to_openai_tool(schema)["function"]["name"])
    return runnable


def _handle_error(wrapped: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    note_error(args[0])
    return wrapped(*args, **kwargs)


def _run(wrapped: Any, tool: Any, args: Any, kwargs: Any) -> Any:
    use = _use(tool, args, kwargs)

    def execute() -> Any:
        try:
            return wrapped(*args, **kwargs)
        except _pauses() as pause:
            return pause

    return _unless_paused(run_tool(use, execute, _results(use)))


async def _arun(wrapped: Any, tool: Any, args: Any, kwargs: Any) -> Any:
    use = _use(tool, args, kwargs)

    async def execute() -> Any:
        try:
            return await wrapped(*args, **kwargs)
        except _pauses() as pause:
            return pause

    return _unless_paused(await arun_tool(use, execute, _results(use)))


def _pauses() -> type[Exception]:
    """An `interrupt()` in a tool is no error. It goes onto the tape as a result."""
    from langgraph.errors import GraphInterrupt

    return GraphInterrupt


def _unless_paused(result: Any) -> Any:
    if isinstance(result, _pauses()):
        raise result
    return result


def _use(tool: Any, args: Any, kwargs: Any) -> ToolUse:
    given = args[0] if args else kwargs["tool_input"]
    arguments = tool._filter_injected_args(given) if isinstance(given, dict) else given
    injected = given.keys() - arguments.keys() - {"tool_call_id"} if isinstance(given, dict) else ()
    return ToolUse(tool.name, arguments, kwargs.get("tool_call_id"), reads_state=bool(injected))


def _results(use: ToolUse) -> Results[Any]:
    from langchain_core.messages import ToolMessage
    from langgraph.types import interrupt

    def observe(result: Any) -> Observation:
        if isinstance(result, ToolMessage):
            fields = plain_json({name: getattr(result, name) for name in _MESSAGE_FIELDS})
            payload = fields and {"message": fields}
            return Observation(result.text, result.status == "error", payload, links=_links(result))
        if isinstance(result, _pauses()):
            asked = [each.value for each in result.args[0]]
            whole = plain_json(asked[0]) if len(asked) == 1 else None
            text = f"Paused to ask: {'; '.join(map(str, asked))}"
            return Observation(text, payload=whole and {"pause": whole})
        if type(result).__name__ == "Command":
            update = result.update if isinstance(result.update, dict) else {}
            messages = [m for m in update.get("messages", ()) if isinstance(m, ToolMessage)]
            text = next((m.text for m in messages if m.tool_call_id == use.call_id), "")
            return Observation(text, steers=bool(result.goto) and result.goto != "__end__")
        whole = plain_json(result)
        return Observation(image_text(whole) or str(result), payload=whole)

    def rebuild(payload: Any) -> Any:
        # The answers to the tool's earlier questions come back first, and then it raises.
        while "pause" in payload:
            interrupt(value_of(payload["pause"]))
        if "message" in payload:
            fields = value_of(payload["message"])
            return ToolMessage(**{**fields, "tool_call_id": use.call_id or fields["tool_call_id"]})
        return value_of(payload)

    return Results(observe, rebuild)


def _links(message: Any) -> tuple[str, ...]:
    blocks = message.content_blocks if isinstance(message.content, list) else ()
    urls = (str(block.get("url")) for block in blocks if block["type"] == "image")
    return tuple(url for url in urls if url.startswith("http"))
