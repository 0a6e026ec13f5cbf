"""Live calls, tokens and dollars."""

from dataclasses import dataclass

from misstep.data.charges import Charge
from misstep.models.prices import Prices


@dataclass(frozen=True)
class Spend:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float | None = 0.0
    """None once a model with no known price has been called."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def plus(self, charge: Charge, prices: Prices, calls: int = 1) -> "Spend":
        cost = prices.dollars(charge, calls)
        return Spend(
            self.calls + calls,
            self.input_tokens + charge.input_tokens,
            self.output_tokens + charge.output_tokens,
            None if cost is None or self.dollars is None else self.dollars + cost,
        )

    def __str__(self) -> str:
        price = "price unknown" if self.dollars is None else in_dollars(self.dollars)
        return f"{self.calls:,} calls, {self.tokens:,} tokens, {price}"


def in_dollars(amount: float) -> str:
    return f"${amount:,.{4 if 0 < amount < 0.01 else 2}f}"
