"""Releases parallel replies and tool results in their recorded order."""

import asyncio
import itertools
import time
from collections.abc import Iterable
from contextlib import suppress

from misstep.data.tape import Event, Step
from misstep.replay.waiting import await_on

_PATIENCE = 5.0
_PATIENCE_WITH_WORK_BEGUN = 600.0
_GAP = 0.01
_LOOP_TURNS = 100


class Sequencer:
    """Hands out a run's ticks, and holds an event back until the tape's earlier ones have come."""

    def __init__(self, recorded: Iterable[Event], horizon: float) -> None:
        events = sorted(recorded, key=lambda event: event.finished)
        prefix = [event for event in events if event.started < horizon]
        self._awaited = {event.started for event in prefix} | {
            # A tool that outlasts the swapped step may end at any time.
            event.finished
            for event in prefix
            if event.finished <= horizon or isinstance(event, Step)
        }
        self._start_of = {event.finished: event.started for event in events}
        self._overlapped = {
            event.finished
            for earlier, event in itertools.pairwise(events)
            if event.started < earlier.finished and earlier.inside != event.started
        }
        self._ticks = itertools.count()
        self._progress = asyncio.Event()
        self._releasing = asyncio.Lock()
        self._last_release = (-1, 0.0)

    def start(self, recorded: Event | None) -> int:
        if recorded:
            self._passed(recorded.started)
        return next(self._ticks)

    async def wait_for(self, tick: int, *, blocking: bool = False) -> None:
        """Wait for all that came before a recorded tick.

        Hashes, not order, decide whether a replay is exact, so it is safe to give up on an event.
        """
        while (first := min(self._awaited, default=tick)) < tick:
            begun = self._start_of.get(first, first) not in self._awaited
            patience = _PATIENCE_WITH_WORK_BEGUN if begun and not blocking else _PATIENCE
            try:
                async with asyncio.timeout(patience):
                    await self._progress.wait()
            except TimeoutError:
                self._passed(first)

    async def finish(
        self, started: int, recorded: Event | None, loop: asyncio.AbstractEventLoop | None
    ) -> int:
        """Let the program take in one result before it gets another that ran beside it."""
        async with self._releasing:
            last_tick, last_time = self._last_release
            if started < last_tick or (recorded and recorded.finished in self._overlapped):
                await asyncio.sleep(last_time + _GAP - time.monotonic())
                if loop:
                    await _let_run(loop)
            tick = next(self._ticks)
            self._last_release = (tick, time.monotonic())
            if recorded:
                self._passed(recorded.finished)
            return tick

    def abandon(self) -> None:
        self._awaited.clear()
        self._progress.set()

    def _passed(self, tick: int) -> None:
        self._awaited.discard(tick)
        self._progress.set()
        self._progress = asyncio.Event()


async def _let_run(loop: asyncio.AbstractEventLoop) -> None:
    """Turns of the program's loop measure its progress better than time does on a busy machine."""

    async def turn() -> None:
        for _ in range(_LOOP_TURNS):
            await asyncio.sleep(0)

    with suppress(TimeoutError, RuntimeError):
        await asyncio.wait_for(await_on(turn(), loop), 1)
