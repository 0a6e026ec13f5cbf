"""The forks that an earlier command began, in an order that wastes none of their paid replies."""

import asyncio
from bisect import insort
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from math import inf

from misstep.data.attempts import Attempt
from misstep.data.injections import Injection
from misstep.data.store import Store


class Interrupted:
    """A seed's forks share controls, but only the fork that paid for one can reuse its replies.

    So such a fork goes first, or another would find no control and pay for it again.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[tuple[float, Injection]] = []
        self._with_controls: set[str] = set()
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def add(self, attempt: Attempt) -> None:
        assert attempt.injection
        if place := self._store.first_call(attempt.id, "control"):
            self._with_controls.add(attempt.subject)
        insort(self._waiting, (place or inf, attempt.injection), key=lambda pair: pair[0])

    def next(self) -> Injection | None:
        return self._waiting.pop(0)[1] if self._waiting else None

    @asynccontextmanager
    async def turn(self, injection: Injection) -> AsyncIterator[None]:
        """For any fork, interrupted or new."""
        if injection.key in self._with_controls:
            async with self._turns[injection.seed_id]:
                yield
            return
        if turn := self._turns.get(injection.seed_id):
            async with turn:
                pass
        yield
