"""Tells when the loop that async runs share is blocked, so that they are not blamed for it."""

import asyncio
import threading

from misstep.replay import strays


class Watchdog:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._asked = threading.Event()
        self._steps = 0

    @property
    def is_unanswered(self) -> bool:
        return self._asked.is_set()

    def ask(self) -> None:
        self._asked.set()
        self._loop.call_soon_threadsafe(self._asked.clear)

    def finds_all_held_up(self) -> bool:
        """Whether several runs have stood still since the last look, and not for a model."""
        runs, before = strays.ACTIVE_RUNS, self._steps
        self._steps = sum(len(run.steps) for run in runs)
        is_still = self._steps == before and not any(run.calls_held for run in runs)
        if self.is_unanswered and is_still and len(runs) > 1:
            return True
        self.ask()
        return False
