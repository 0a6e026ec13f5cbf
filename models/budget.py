"""Holds a run folder's spend to its limits, with the calls in flight counted."""

import asyncio
import math
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from misstep.data.charges import Charge
from misstep.data.errors import MisstepError
from misstep.data.settings import Limits
from misstep.models.prices import Prices
from misstep.models.spend import Spend

_ROOM_FOR_A_REPLY = 4096


class LimitReached(MisstepError):
    """No further call may be sent. Those that were in flight have been answered and kept."""


@dataclass(frozen=True)
class Order:
    """What can be told of a call before it is sent."""

    model: str
    input_tokens: int
    most_output_tokens: int | None = None


class Budget:
    def __init__(self, limits: Limits, prices: Prices, paid: Iterable[Charge]) -> None:
        self.limits, self.prices = limits, prices
        self.spend = Spend()
        self.reached: str | None = None
        self._longest_input = self._longest_output = 0
        self._held: list[Charge] = []
        self._queue = asyncio.Lock()
        self._settled = asyncio.Event()
        for charge in paid:
            self.require_price(charge.model)
            self.add(charge)

    def require_price(self, model: str) -> None:
        if self.limits.budget and self.prices.dollars(Charge(model, 0, 0)) is None:
            raise MisstepError(
                f"No price is known for {model or 'the model'}, so --budget cannot be kept. Give "
                f"dollars for a million tokens with --price {model and f'{model}='}INPUT,OUTPUT, "
                "or lift the limit with --budget inf. --max-tokens needs no price."
            )

    def add(self, charge: Charge) -> None:
        self.spend = self.spend.plus(charge, self.prices)
        # A batch of embeddings says nothing of the size of a prompt.
        if charge.output_tokens:
            self._longest_input = max(self._longest_input, charge.input_tokens)
            self._longest_output = max(self._longest_output, charge.output_tokens)

    @asynccontextmanager
    async def holding(self, order: Order) -> AsyncIterator[None]:
        """Wait until there is room for the call, and keep that room while it is in flight."""
        self.require_price(order.model)
        async with self._queue:
            while self._held and self._passed(*self._held, self._guess(order, ample=True)):
                self._settled.clear()
                await self._settled.wait()
            # A call that goes alone needs room only for its likely size.
            self.reached = self.reached or self._passed(self._guess(order, ample=False))
            if self.reached:
                raise LimitReached(self.reached)
            self._held.append(room := self._guess(order, ample=True))
        try:
            yield
        finally:
            self._held.remove(room)
            self._settled.set()

    def _guess(self, order: Order, *, ample: bool) -> Charge:
        asked, said = max(order.input_tokens, self._longest_input), self._longest_output
        if ample:
            asked, said = 2 * asked, max(2 * said, _ROOM_FOR_A_REPLY)
        most = order.most_output_tokens
        return Charge(order.model, asked, said if most is None else min(said, most))

    def _passed(self, *charges: Charge) -> str | None:
        """Why there is no room for these, if there is none."""
        total = self.spend
        for charge in charges:
            total = total.plus(charge, self.prices)
        for flag, limit, used in (
            ("--max-calls", self.limits.max_calls, total.calls),
            ("--max-tokens", self.limits.max_tokens, total.tokens),
            ("--budget", self.limits.budget, total.dollars or 0),
        ):
            if used > (limit or math.inf):
                return (
                    f"Another call would pass {flag} {limit}, after {self.spend}. "
                    f"To go on, run the same command with a larger {flag}."
                )
        return None
