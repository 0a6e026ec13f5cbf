"""Names agents and marks tools in a program that uses no framework.

Outside Misstep, `agent` and `tool` do nothing.
"""

import functools
import inspect
import sys
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any, TypeVar, cast, overload

from misstep.data.errors import MisstepError
from misstep.replay import scope

F = TypeVar("F", bound=Callable[..., Any])

# Kept by context, since many runs may be inside one `agent` object at once.
_entered: ContextVar[tuple[AbstractContextManager[None], ...]] = ContextVar("entered", default=())


class Agent:
    def __init__(self, name: str) -> None:
        self.name = _checked(name, "An agent")

    def __enter__(self) -> None:
        _entered.set((*_entered.get(), block := scope.using(self._scope())))
        block.__enter__()

    def __exit__(self, *_error: object) -> None:
        *outer, block = _entered.get()
        _entered.set(tuple(outer))
        block.__exit__(None, None, None)

    def __call__(self, function: F) -> F:
        def call(*args: Any, **kwargs: Any) -> Any:
            if not _is_watched():
                return function(*args, **kwargs)
            with self:
                result = function(*args, **kwargs)
            # The body of a generator or a coroutine has yet to run.
            if isinstance(result, Generator):
                return scope.scoped(self._scope(), result)
            if isinstance(result, AsyncGenerator):
                return scope.ascoped(self._scope(), result)
            return finish(result) if inspect.iscoroutine(result) else result

        async def finish(coroutine: Any) -> Any:
            with self:
                return await coroutine

        async def acall(*args: Any, **kwargs: Any) -> Any:
            return await finish(function(*args, **kwargs))

        return _like(function, call, acall)

    def _scope(self) -> scope.Scope:
        return scope.current().within(self.name, self.name)


@overload
def agent(name: str, /) -> Agent: ...
@overload
def agent(function: F, /) -> F: ...
def agent(named: str | F, /) -> Agent | F:
    """Make the model calls in a function or a `with` block the steps of this agent.

    With no name, as `@agent`, the agent is named after the function.
    """
    return Agent(named.__name__)(named) if callable(named) else Agent(named)


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(name: str | None = None, /, *, control: bool = False) -> Callable[[F], F]: ...
def tool(named: str | F | None = None, /, *, control: bool = False) -> Any:
    """Put a function behind the tool gate, under its own name or the one that the model knows.

    A `control` tool only steers the program, as a handoff or another agent does, and always runs.
    """
    if callable(named):
        return tool(control=control)(named)

    def mark(function: F) -> F:
        name = _checked(function.__name__ if named is None else named, "A tool")

        def call(*args: Any, **kwargs: Any) -> Any:
            if not _is_watched():
                return function(*args, **kwargs)
            from misstep.frameworks.function_tools import call_tool

            return call_tool(name, function, args, kwargs, control=control)

        async def acall(*args: Any, **kwargs: Any) -> Any:
            if not _is_watched():
                return await function(*args, **kwargs)
            from misstep.frameworks.function_tools import acall_tool

            return await acall_tool(name, function, args, kwargs, control=control)

        return _like(function, call, acall)

    return mark


def _is_watched() -> bool:
    """The engine is heavy to import, and there can be no run where it is not loaded."""
    return "misstep.replay.run" in sys.modules


def _like(function: F, call: Callable[..., Any], acall: Callable[..., Any]) -> F:
    wrapper = acall if inspect.iscoroutinefunction(function) else call
    return cast(F, functools.wraps(function)(wrapper))


def _checked(name: object, whose: str) -> str:
    if not isinstance(name, str) or not name.strip():
        raise MisstepError(f"{whose}'s name must be text that is not empty, not {name!r}.")
    return name
