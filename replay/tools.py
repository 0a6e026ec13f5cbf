"""What an adapter calls to put a tool behind the gate."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from pydantic import JsonValue

from misstep.replay import scope
from misstep.replay.faults import describe, is_outage
from misstep.replay.strays import refuse_stray_tool
from misstep.replay.tool_use import CONTROL_TOOLS, Observation, Ticket, ToolUse
from misstep.replay.waiting import Waiter, await_on, wait

__all__ = [
    "Observation",
    "Results",
    "ToolUse",
    "arun_tool",
    "declare_control",
    "note_error",
    "run_tool",
]

T = TypeVar("T")


@dataclass(frozen=True)
class Results(Generic[T]):
    """How a framework's tool results go onto the tape and come back."""

    observe: Callable[[T], Observation]
    rebuild: Callable[[JsonValue], T]


def declare_control(name: str) -> None:
    """Mark a tool as control flow, which always runs."""
    CONTROL_TOOLS.add(name)


def run_tool(use: ToolUse, execute: Callable[[], T], results: Results[T]) -> T:
    here = scope.current()
    if not here.run:
        refuse_stray_tool(use.name)
        return execute()
    desk, engine = here.run.tools, here.run.engine
    call = _Call(wait(desk.begin(here, Waiter.sync(), use), engine), results)
    if call.ticket.execute:
        with call.running():
            call.value = execute()
    wait(desk.end(call.ticket, call.observation()), engine)
    return call.result()


async def arun_tool(use: ToolUse, execute: Callable[[], Awaitable[T]], results: Results[T]) -> T:
    here = scope.current()
    if not here.run:
        refuse_stray_tool(use.name)
        return await execute()
    desk, engine = here.run.tools, here.run.engine
    call = _Call(await await_on(desk.begin(here, Waiter.task(), use), engine), results)
    if call.ticket.execute:
        with call.running():
            call.value = await execute()
    await await_on(desk.end(call.ticket, call.observation()), engine)
    return call.result()


def note_error(error: BaseException) -> None:
    """Report an exception in a tool before the framework turns it into text."""
    if (ticket := scope.current().tool) and is_outage(error):
        ticket.outage = True


class _Call(Generic[T]):
    value: T

    def __init__(self, ticket: Ticket, results: Results[T]) -> None:
        self.ticket = ticket
        self._results = results
        self._error: BaseException | None = None

    @contextmanager
    def running(self) -> Iterator[None]:
        ticket = self.ticket
        # A model call in here is a step of the inner agent, or else of the tool itself.
        inner = replace(
            ticket.scope, branch=ticket.inner_branch, agent=ticket.use.name, tool=ticket
        )
        with scope.using(inner):
            try:
                yield
            except BaseException as error:
                note_error(error)
                self._error = error

    def observation(self) -> Observation | None:
        if self._error:
            return Observation(str(describe(self._error)), error=True)
        return self._results.observe(self.value) if self.ticket.execute else None

    def result(self) -> T:
        ticket = self.ticket
        if ticket.show_recorded and ticket.recorded and ticket.scope.run:
            return self._results.rebuild(ticket.scope.run.masks.restore(ticket.recorded.payload))
        if self._error:
            raise self._error
        return self.value
