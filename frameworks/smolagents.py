"""The adapter for smolagents."""

from dataclasses import replace
from typing import Any, NoReturn

import wrapt

from misstep.frameworks.function_tools import VALUES, is_running, observe_value, use_of
from misstep.frameworks.naming import as_agent, as_guardrail
from misstep.frameworks.payloads import value_of
from misstep.replay import scope
from misstep.replay.hooks import hook, hook_subclasses
from misstep.replay.tool_use import CODE_EXECUTOR
from misstep.replay.tools import Observation, Results, ToolUse, declare_control, run_tool

_AGENTS = "smolagents.agents"
_SANITIZE = "sanitize_inputs_outputs"


def install() -> None:
    hook(_AGENTS, "MultiStepAgent._run_stream", _run)
    hook(_AGENTS, "MultiStepAgent.step", _step)
    hook(_AGENTS, "MultiStepAgent._setup_managed_agents", _made_agent)
    hook(_AGENTS, "MultiStepAgent.__call__", _call_managed_agent)
    hook(_AGENTS, "MultiStepAgent._validate_final_answer", _check_answer)
    hook(_AGENTS, "ToolCallingAgent.execute_tool_call", _execute_tool_call)
    # A model's code can reach `forward` without calling the tool.
    hook_subclasses("smolagents.tools", "BaseTool", {"__call__": _call_tool, "forward": _call_tool})
    hook("smolagents.tools", "tool", _made_tool)
    hook_subclasses(
        "smolagents.local_python_executor",
        "PythonExecutor",
        {"__call__": _execute_code, "send_tools": _send_tools},
    )


def _in(agent: Any) -> scope.Scope:
    return as_agent(agent, agent.name, "smolagents")


def _run(wrapped: Any, agent: Any, args: Any, kwargs: Any) -> Any:
    return scope.scoped(_in(agent), wrapped(*args, **kwargs))


def _step(wrapped: Any, agent: Any, args: Any, kwargs: Any) -> Any:
    with scope.using(_in(agent)):
        return wrapped(*args, **kwargs)


def _check_answer(wrapped: Any, _agent: Any, args: Any, kwargs: Any) -> Any:
    with scope.using(as_guardrail("final_answer_checks")):
        return wrapped(*args, **kwargs)


def _made_agent(wrapped: Any, agent: Any, args: Any, kwargs: Any) -> None:
    wrapped(*args, **kwargs)
    for name in ("final_answer", *agent.managed_agents):
        declare_control(name)


def _call_managed_agent(wrapped: Any, agent: Any, args: Any, kwargs: Any) -> Any:
    if not agent.name:
        return wrapped(*args, **kwargs)
    use = use_of(agent.name, dict(zip(["task"], args, strict=False)) | kwargs, control=True)
    return run_tool(use, lambda: wrapped(*args, **kwargs), VALUES)


def _execute_tool_call(wrapped: Any, agent: Any, args: Any, kwargs: Any) -> Any:
    """Keeps what the agent is told of a call that reaches no tool."""
    from smolagents.utils import AgentError, AgentToolCallError

    given = dict(zip(["tool_name", "arguments"], args, strict=False)) | kwargs
    name, arguments = given["tool_name"], given["arguments"]
    try:
        return wrapped(*args, **kwargs)
    except AgentError as error:
        if (
            name in {**agent.tools, **agent.managed_agents}
            and type(error) is not AgentToolCallError
        ):
            raise
        refusal = error

    def refuse() -> NoReturn:
        raise refusal

    return run_tool(ToolUse(name, arguments, inert=True), refuse, VALUES)


def _made_tool(wrapped: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    """The decorator gives its class a static `forward` once the class is made."""
    tool = wrapped(*args, **kwargs)
    wrapt.wrap_function_wrapper(
        type(tool), "forward", lambda inner, _, args, kwargs: _call_tool(inner, tool, args, kwargs)
    )
    return tool


def _call_tool(wrapped: Any, tool: Any, args: Any, kwargs: Any) -> Any:
    from smolagents import AgentType, FinalAnswerTool, handle_agent_output_types

    if tool is None or type(tool) is FinalAnswerTool or is_running(tool.name):
        return wrapped(*args, **kwargs)

    def observe(value: Any) -> Observation:
        return observe_value(value.to_raw() if isinstance(value, AgentType) else value)

    def rebuild(payload: Any) -> Any:
        value = value_of(payload)
        return (
            handle_agent_output_types(value, tool.output_type) if kwargs.get(_SANITIZE) else value
        )

    named = dict(zip(getattr(tool, "inputs", ()), args, strict=False)) | kwargs
    named.pop(_SANITIZE, None)
    use = use_of(tool.name, named)
    return run_tool(use, lambda: wrapped(*args, **kwargs), Results(observe, rebuild))


def _send_tools(wrapped: Any, executor: Any, args: Any, kwargs: Any) -> Any:
    from smolagents import LocalPythonExecutor

    tools = args[0] if args else kwargs["tools"]
    if not isinstance(executor, LocalPythonExecutor):
        # Copies of the tools run in its sandbox.
        executor._misstep_carries = tuple(name for name in tools if name != "final_answer")
    return wrapped(*args, **kwargs)


def _execute_code(wrapped: Any, executor: Any, args: Any, kwargs: Any) -> Any:
    if is_running(CODE_EXECUTOR):
        return wrapped(*args, **kwargs)
    author = scope.current().agent

    def execute() -> Any:
        with scope.using(scope.current().within("", author)):
            return wrapped(*args, **kwargs)

    use = ToolUse(
        CODE_EXECUTOR,
        {"code": args[0] if args else kwargs["code_action"]},
        has_effects=True,
        keeps_state=True,
        follows_reply=True,
        carries=getattr(executor, "_misstep_carries", ()),
    )
    return run_tool(use, execute, Results(_observe_code, _rebuild_code))


def _observe_code(result: Any) -> Observation:
    last = observe_value(result.output)
    text = result.logs + ("" if result.output is None else last.output)
    payload = {"output": last.payload, "logs": result.logs, "final": result.is_final_answer}
    return replace(last, output=text, payload=last.payload and payload)


def _rebuild_code(payload: Any) -> Any:
    from smolagents.local_python_executor import CodeOutput

    return CodeOutput(value_of(payload["output"]), payload["logs"], payload["final"])
