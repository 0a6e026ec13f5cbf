"""Keeps a number of pieces of work going at once."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

Work = Coroutine[Any, Any, object]

_TICK_SECONDS = 0.25


async def keep_busy(
    width: Callable[[], int], next_work: Callable[[], Work | None], tick: Callable[[], None]
) -> None:
    """Ask for work whenever there is room, until none is given and none is running."""
    running: set[asyncio.Task[object]] = set()
    try:
        while True:
            room = width()
            while len(running) < room and (work := next_work()):
                running.add(asyncio.create_task(work))
            tick()
            if not running:
                return
            done, _ = await asyncio.wait(
                running, timeout=_TICK_SECONDS, return_when=asyncio.FIRST_COMPLETED
            )
            for task in done:
                task.result()
                running.remove(task)
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
