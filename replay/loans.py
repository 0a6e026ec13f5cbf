"""A replay lends the endpoint of one step, so that the parent can ask the agent's own model.

The program's key and transport stay in the worker, which sends each request for the parent.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from misstep.models.replies import Reply
from misstep.replay.codecs.codec import Body
from misstep.replay.jobs import Borrowed, LiveCall, Loan

AskWorker = Callable[[int | Borrowed | LiveCall], Awaitable[Reply]]


@dataclass(frozen=True)
class Lent:
    loan: Loan
    worker: AskWorker

    async def send(self, body: Body) -> Reply:
        """Raises Closed if the worker is gone."""
        return await self.worker(Borrowed(self.loan.ticket, json.dumps(body)))


class Loans:
    def __init__(self) -> None:
        self._wanted: dict[str, tuple[asyncio.Future[Lent], asyncio.Event]] = {}

    @contextmanager
    def expecting(self, attempt: str) -> Iterator[asyncio.Future[Lent]]:
        """The worker holds the program's call until this block ends."""
        offered: asyncio.Future[Lent] = asyncio.get_running_loop().create_future()
        returned = asyncio.Event()
        self._wanted[attempt] = offered, returned
        try:
            yield offered
        finally:
            self._wanted.pop(attempt, None)
            returned.set()

    async def hold(self, loan: Loan, worker: AskWorker) -> None:
        if wanted := self._wanted.pop(loan.attempt, None):
            offered, returned = wanted
            offered.set_result(Lent(loan, worker))
            await returned.wait()
