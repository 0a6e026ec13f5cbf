"""What a model's tokens cost: by the user's word, or else by litellm's list."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from misstep.data.charges import Charge
from misstep.data.errors import MisstepError
from misstep.models.reroute import LOCAL

Rates = Mapping[str, float]
Given = dict[str, tuple[float, ...]]
"""By model, dollars for a million tokens of input, of output, and perhaps of cached input."""

_UNLISTED = ""
_INPUT, _OUTPUT = "input_cost_per_token", "output_cost_per_token"
_READ, _WRITE = "cache_read_input_token_cost", "cache_creation_input_token_cost"
_TIER = re.compile(rf"{_INPUT}(_above_(\d+)k_tokens)")


class Prices:
    def __init__(self, given: Given | None = None) -> None:
        self._given = {
            model: dict(zip((_INPUT, _OUTPUT, _READ), (n / 1e6 for n in numbers), strict=False))
            for model, numbers in (given or {}).items()
        }

    def name_for(self, asked: str, answered: str) -> str:
        """A reply names the model behind an alias, but not always as the list does."""
        prefers_asked = asked in self._given or not (answered in self._given or _listed(answered))
        return (asked if prefers_asked else answered) or answered

    def dollars(self, charge: Charge, calls: int = 1) -> float | None:
        model = charge.model
        if not (rates := self._given.get(model) or _listed(model) or self._given.get(_UNLISTED)):
            return None
        # A long prompt makes the whole call dearer.
        tiers = (t for t in _tiers(model) if charge.input_tokens > t[0] * calls)
        _, tier = max(tiers, default=(0, ""))

        def rate(name: str, otherwise: float) -> float:
            return rates.get(name + tier, rates.get(name, otherwise))

        plain = rate(_INPUT, 0)
        return (
            (charge.input_tokens - charge.cache_reads - charge.cache_writes) * plain
            + charge.cache_reads * rate(_READ, plain)
            + charge.cache_writes * rate(_WRITE, plain)
            + charge.output_tokens * rate(_OUTPUT, 0)
        )


def parse_prices(prices: str | Iterable[str]) -> Given:
    given: Given = {}
    for price in [prices] if isinstance(prices, str) else prices:
        model, _, listed = price.rpartition("=")
        try:
            numbers = tuple(float(number.strip().lstrip("$")) for number in listed.split(","))
        except ValueError:
            numbers = ()
        if len(numbers) not in (2, 3) or not all(0 <= number < math.inf for number in numbers):
            raise MisstepError(
                f"--price cannot be {price!r}. Give dollars for a million tokens as "
                "MODEL=INPUT,OUTPUT or MODEL=INPUT,OUTPUT,CACHED, such as my-model=0.5,1.5."
            )
        given[model.strip()] = numbers
    return given


@cache
def _tiers(model: str) -> list[tuple[int, str]]:
    found = filter(None, map(_TIER.fullmatch, _listed(model)))
    return [(1000 * int(tier[2]), tier[1]) for tier in found]


@cache
def _listed(model: str) -> Rates:
    if model == LOCAL:
        return {_INPUT: 0}
    names = (model, model.partition("/")[2], f"gemini/{model}")
    entry: Rates = next(filter(None, map(_price_list().get, names)), {})
    return entry if _INPUT in entry else {}


@cache
def _price_list() -> dict[str, Any]:
    # Read as a file, since importing litellm takes seconds.
    file = distribution("litellm").locate_file(
        "litellm/model_prices_and_context_window_backup.json"
    )
    prices: dict[str, Any] = json.loads(Path(str(file)).read_bytes())
    return prices
