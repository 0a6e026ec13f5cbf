"""The adapter for AutoGen's AgentChat."""

import re
from typing import Any

from pydantic import JsonValue

from misstep.data.records import parse_or_keep
from misstep.frameworks.payloads import image_text, plain_json, value_of
from misstep.replay import scope
from misstep.replay.hooks import hook, hook_subclasses
from misstep.replay.outside import refuse_browser
from misstep.replay.tool_use import CODE_EXECUTOR
from misstep.replay.tools import (
    Observation,
    Results,
    ToolUse,
    arun_tool,
    declare_control,
    note_error,
)
from misstep.replay.volatile import UUID

_TEAM_ID = re.compile(f"_{UUID}$")


def install() -> None:
    hook("autogen_core._base_agent", "BaseAgent.on_message", _on_runtime_message)
    hook_subclasses(
        "autogen_agentchat.agents._base_chat_agent",
        "BaseChatAgent",
        {"on_messages": _on_messages, "on_messages_stream": _on_messages_stream},
    )
    hook(
        "autogen_agentchat.agents._assistant_agent", "AssistantAgent._execute_tool_call", _tool_call
    )
    hook("autogen_core.tools._base", "BaseTool.run_json", _run_json)
    hook_subclasses(
        "autogen_core.code_executor._base", "CodeExecutor", {"execute_code_blocks": _execute_code}
    )
    hook("autogen_agentchat.tools._task_runner_tool", "TaskRunnerTool.__init__", _made_control)
    hook("autogen_agentchat.agents._assistant_agent", "AssistantAgent.__init__", _made_assistant)
    hook("autogen_ext.agents.web_surfer", "MultimodalWebSurfer.__init__", _made_surfer)


def _made_surfer(*_: Any) -> None:
    raise refuse_browser("MultimodalWebSurfer")


def _as_agent(name: str) -> scope.Scope:
    here = scope.current()
    # One turn passes through several of the hooks.
    return here.within("" if here.branch.endswith(f"/{name}") else name, name, "autogen")


async def _on_runtime_message(wrapped: Any, agent: Any, args: Any, kwargs: Any) -> Any:
    """Names the managers of teams, which are not chat agents."""
    with scope.using(_as_agent(_TEAM_ID.sub("", agent.id.type))):
        return await wrapped(*args, **kwargs)


async def _on_messages(wrapped: Any, agent: Any, args: Any, kwargs: Any) -> Any:
    with scope.using(_as_agent(agent.name)):
        return await wrapped(*args, **kwargs)


def _on_messages_stream(wrapped: Any, agent: Any, args: Any, kwargs: Any) -> Any:
    return scope.ascoped(_as_agent(agent.name), wrapped(*args, **kwargs))


def _made_control(wrapped: Any, tool: Any, args: Any, kwargs: Any) -> None:
    wrapped(*args, **kwargs)
    declare_control(tool.name)


def _made_assistant(wrapped: Any, agent: Any, args: Any, kwargs: Any) -> None:
    wrapped(*args, **kwargs)
    for tool in agent._handoff_tools:
        declare_control(tool.name)


async def _tool_call(wrapped: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    """Covers every workbench, MCP servers included."""
    from autogen_core.models import FunctionExecutionResult

    call = kwargs["tool_call"]
    arguments = parse_or_keep(call.arguments)
    names = [tool.name for tool in kwargs["handoff_tools"]]
    for workbench in kwargs["workbench"]:
        names += [tool["name"] for tool in await workbench.list_tools()]
    inert = call.name not in names or arguments == call.arguments

    def observe(result: Any) -> Observation:
        text, error = result[1].content, bool(result[1].is_error)
        return Observation(text, error, {"content": text, "is_error": error})

    def rebuild(payload: Any) -> Any:
        return call, FunctionExecutionResult(call_id=call.id, name=call.name, **payload)

    use = ToolUse(call.name, arguments, call.id, inert=inert)
    return await arun_tool(use, lambda: wrapped(*args, **kwargs), Results(observe, rebuild))


async def _run_json(wrapped: Any, tool: Any, args: Any, kwargs: Any) -> Any:
    """Covers tools that a hand-written agent calls."""
    ticket, call_id = scope.current().tool, kwargs.get("call_id")
    if ticket and call_id is not None and ticket.use.call_id == call_id:
        try:
            return await wrapped(*args, **kwargs)
        except Exception as error:
            note_error(error)
            raise

    def observe(value: Any) -> Observation:
        payload = plain_json(value)
        text = image_text(payload) or tool.return_value_as_string(value)
        return Observation(text, payload=payload)

    use = ToolUse(tool.name, dict(args[0] if args else kwargs["args"]), call_id)
    return await arun_tool(use, lambda: wrapped(*args, **kwargs), Results(observe, value_of))


async def _execute_code(wrapped: Any, _executor: Any, args: Any, kwargs: Any) -> Any:
    from autogen_core.code_executor import CodeResult

    ticket = scope.current().tool
    if ticket and ticket.use.name == CODE_EXECUTOR:
        return await wrapped(*args, **kwargs)

    def observe(result: Any) -> Observation:
        payload = {"exit_code": result.exit_code, "output": result.output}
        return Observation(result.output, result.exit_code != 0, payload)

    def rebuild(payload: Any) -> Any:
        return CodeResult(**payload)

    blocks = args[0] if args else kwargs["code_blocks"]
    code: JsonValue = [{"language": block.language, "code": block.code} for block in blocks]
    use = ToolUse(CODE_EXECUTOR, {"code_blocks": code})
    return await arun_tool(use, lambda: wrapped(*args, **kwargs), Results(observe, rebuild))
