"""Live calls, tokens and dollars."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from misstep.models.reroute import LOCAL


@dataclass(frozen=True)
class Spend:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float | None = 0.0
    """At litellm's list prices. None once a model with no known price has been called."""

    def plus(self, model: str, calls: int, input_tokens: int, output_tokens: int) -> "Spend":
        prices = _prices(model)
        dollars = None
        if prices and self.dollars is not None:
            dollars = self.dollars + prices[0] * input_tokens + prices[1] * output_tokens
        return Spend(
            self.calls + calls,
            self.input_tokens + input_tokens,
            self.output_tokens + output_tokens,
            dollars,
        )

    def __str__(self) -> str:
        price = "price unknown" if self.dollars is None else f"${self.dollars:,.2f}"
        return f"{self.calls:,} calls, {self.input_tokens + self.output_tokens:,} tokens, {price}"


def _prices(model: str) -> tuple[float, float] | None:
    if model == LOCAL:
        return 0.0, 0.0
    names = (model, model.partition("/")[2], f"gemini/{model}")
    entry: dict[str, float] = next(filter(None, map(_price_list().get, names)), {})
    if "input_cost_per_token" not in entry:
        return None
    return entry["input_cost_per_token"], entry.get("output_cost_per_token", 0.0)


@cache
def _price_list() -> dict[str, Any]:
    # Read as a file, since importing litellm takes seconds.
    file = distribution("litellm").locate_file(
        "litellm/model_prices_and_context_window_backup.json"
    )
    prices: dict[str, Any] = json.loads(Path(str(file)).read_bytes())
    return prices
