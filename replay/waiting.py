"""How a program's thread or task waits for the engine."""

import asyncio
import threading
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any, TypeVar

from misstep.replay import lanes

T = TypeVar("T")


class Halted(Exception):
    """Ends a halted run. It is a plain Exception, since anything else hangs an AutoGen team."""

    def __init__(self) -> None:
        super().__init__("Misstep has stopped this run.")


@dataclass(frozen=True)
class Waiter:
    loop: asyncio.AbstractEventLoop | None
    """The loop that an async caller waits on."""
    blocking: bool
    """A sync call made on the loop that the worker's async runs share."""
    lane: int = field(default_factory=lanes.current)

    @classmethod
    def sync(cls) -> "Waiter":
        return cls(None, threading.current_thread() is threading.main_thread())

    @classmethod
    def task(cls) -> "Waiter":
        return cls(asyncio.get_running_loop(), False)


def wait(work: Coroutine[Any, Any, T], loop: asyncio.AbstractEventLoop) -> T:
    return asyncio.run_coroutine_threadsafe(work, loop).result()


async def await_on(work: Coroutine[Any, Any, T], loop: asyncio.AbstractEventLoop) -> T:
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))
