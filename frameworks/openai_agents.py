"""The adapter for the OpenAI Agents SDK."""

from functools import partial
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from misstep.data.records import parse_or_keep
from misstep.frameworks.function_tools import observe_value
from misstep.frameworks.naming import as_agent, as_guardrail
from misstep.frameworks.payloads import value_of
from misstep.replay import hooks, scope
from misstep.replay.tools import (
    Observation,
    Results,
    ToolUse,
    arun_tool,
    declare_control,
    note_error,
)


def install() -> None:
    installed = next(iter(distributions(name="openai-agents")), None)
    if installed is None:
        return
    # Many programs have a package of their own named `agents`.
    hook = partial(hooks.hook, under=Path(str(installed.locate_file("agents"))))
    hook("agents.run_internal.run_loop", "run_single_turn", _turn)
    hook("agents.run_internal.run_loop", "run_single_turn_streamed", _turn)
    for side in ("Input", "Output"):
        hook("agents.guardrail", f"{side}Guardrail.run", _guard)
        hook("agents.tool_guardrails", f"Tool{side}Guardrail.run", _guard)
    hook("agents.handoffs", "Handoff.__init__", _made_handoff)
    hook("agents.agent", "Agent.as_tool", _made_agent_tool)
    hook("agents.tool", "_invoke_function_tool_with_metadata", _call_tool)
    hook("agents.tool", "maybe_invoke_function_tool_failure_error_function", _tool_failed)
    hook("agents.exceptions", "ToolTimeoutError.__init__", _tool_timed_out)
    hook("agents.tracing.provider", "DefaultTraceProvider._refresh_disabled_flag", _never_trace)


async def _turn(wrapped: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    agent = (kwargs.get("bindings") or args[1]).public_agent
    with scope.using(as_agent(agent, agent.name, "openai-agents")):
        return await wrapped(*args, **kwargs)


async def _guard(wrapped: Any, guardrail: Any, args: Any, kwargs: Any) -> Any:
    with scope.using(as_guardrail(guardrail.get_name())):
        return await wrapped(*args, **kwargs)


def _made_handoff(wrapped: Any, handoff: Any, args: Any, kwargs: Any) -> None:
    wrapped(*args, **kwargs)
    declare_control(handoff.tool_name)


def _made_agent_tool(wrapped: Any, _agent: Any, args: Any, kwargs: Any) -> Any:
    tool = wrapped(*args, **kwargs)
    declare_control(tool.name)
    return tool


async def _call_tool(wrapped: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    """Covers function tools, agents as tools and the tools of local MCP servers."""
    from agents.tool import _FunctionToolInvocationResult

    def observe(result: Any) -> Observation:
        seen, error = observe_value(result.output), result.is_sdk_generated_error
        return Observation(seen.output, error, seen.payload and [seen.payload, error])

    def rebuild(payload: Any) -> Any:
        return _FunctionToolInvocationResult(value_of(payload[0]), payload[1])

    tool, context = kwargs["function_tool"], kwargs["context"]
    use = ToolUse(
        tool.name,
        parse_or_keep(kwargs["arguments"]),
        context.tool_call_id,
        reads_state=context.context is not None,
        has_effects=not tool._is_agent_tool,
    )
    return await arun_tool(use, lambda: wrapped(*args, **kwargs), Results(observe, rebuild))


def _tool_failed(wrapped: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    note_error(kwargs["error"])
    return wrapped(*args, **kwargs)


def _tool_timed_out(wrapped: Any, _error: Any, args: Any, kwargs: Any) -> None:
    note_error(TimeoutError())
    wrapped(*args, **kwargs)


def _never_trace(wrapped: Any, provider: Any, args: Any, kwargs: Any) -> None:
    """The SDK would upload every replay and fork to the user's dashboard."""
    provider._manual_disabled = True
    wrapped(*args, **kwargs)
