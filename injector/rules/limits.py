"""A bound that the question sets on the options, such as "within 3 days"."""

import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from misstep.injector.rules.facts import Fact, figures_in

_BOUNDS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    "within": operator.le,
    "at most": operator.le,
    "no more than": operator.le,
    "under": operator.lt,
    "at least": operator.ge,
}
_BOUND = re.compile(rf"(?<!not )\b({'|'.join(_BOUNDS)}) $")


class Limit(NamedTuple):
    bound: str
    value: Decimal
    unit: str

    def allows(self, cell: Fact) -> bool:
        return _BOUNDS[self.bound](cell.value, self.value)

    def is_about(self, cell: Fact, heading: str) -> bool:
        """By its column's heading, its key or its own unit."""
        key = re.search(r"""(\w+)["']?: $""", cell.before())
        names = re.split(r"[\W_]+", f"{heading} {key[1] if key else ''} {cell.measure}".lower())
        return self.unit in (name.removesuffix("s") for name in names)


def is_bound(fact: Fact) -> bool:
    return bool(_BOUND.search(fact.before().lower()))


def only_limit(question: str) -> Limit | None:
    """None if the question has another number, which may be a limit that we cannot read."""
    numbers = [fact for fact in figures_in(question) if fact.kind != "id"]
    if len(numbers) != 1 or numbers[0].kind != "number":
        return None
    (number,) = numbers
    bound = _BOUND.search(number.before().lower())
    return Limit(bound[1], number.value, number.measure) if bound and number.measure else None
