"""Puts a tool that is a Python function behind the gate."""

import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import BaseModel

from misstep.frameworks.payloads import image_text, plain_json, record_json, value_of
from misstep.replay import scope
from misstep.replay.tools import Observation, Results, ToolUse, arun_tool, declare_control, run_tool

_Function = Callable[..., Any]


def observe_value(value: object, text: Callable[[Any], str] = str) -> Observation:
    payload = plain_json(value) or record_json(value)
    return Observation(image_text(payload) or text(value), payload=payload)


def _as_sent(value: object) -> str:
    """A program with no framework hands a dict or a list to its model as JSON."""
    if isinstance(value, dict | list):
        with suppress(TypeError, ValueError):
            return json.dumps(value, ensure_ascii=False)
    return str(value)


VALUES: Results[Any] = Results(observe_value, value_of)
_MARKED: Results[Any] = Results(partial(observe_value, text=_as_sent), value_of)


def call_tool(name: str, function: _Function, args: Any, kwargs: Any, *, control: bool) -> Any:
    if is_running(name):
        return function(*args, **kwargs)
    use = _use(name, function, args, kwargs, control)
    return run_tool(use, lambda: function(*args, **kwargs), _MARKED)


async def acall_tool(
    name: str, function: _Function, args: Any, kwargs: Any, *, control: bool
) -> Any:
    if is_running(name):
        return await function(*args, **kwargs)
    use = _use(name, function, args, kwargs, control)
    return await arun_tool(use, lambda: function(*args, **kwargs), _MARKED)


def is_running(name: str) -> bool:
    """One call may pass the gate twice: as a framework's tool, and as the function inside it."""
    here = scope.current()
    ticket = here.tool
    # An agent that is used as a tool may have a real tool of its own name.
    if ticket is None or ticket.steers or here.branch != ticket.inner_branch:
        return False
    return ticket.use.name == name


def use_of(name: str, arguments: dict[str, Any], *, control: bool = False) -> ToolUse:
    """An argument that is no data, such as a connection, is shown by its type alone."""
    objects = []

    def describe(value: object) -> object:
        if isinstance(value, BaseModel):
            return value.model_dump()
        objects.append(value)
        return f"<{type(value).__name__}>"

    if control:
        declare_control(name)
    try:
        shown = json.loads(json.dumps(arguments, default=describe))
    except (TypeError, ValueError):
        shown = describe(arguments)
    return ToolUse(name, shown, reads_state=bool(objects), has_effects=not control)


def _use(name: str, function: _Function, args: Any, kwargs: Any, control: bool) -> ToolUse:
    signature = inspect.signature(function)
    try:
        named = signature.bind_partial(*args).arguments
    except TypeError:
        # The function itself will say what is wrong with the call.
        named = {"args": args}
    named = {key: value for key, value in named.items() if key not in ("self", "cls")}
    return use_of(name, named | kwargs, control=control)
