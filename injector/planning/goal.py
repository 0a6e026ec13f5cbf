"""What a run is asked to deliver."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from math import inf, isqrt
from typing import NamedTuple

from misstep.data.errors import MisstepError
from misstep.data.settings import parse_names

PER_TASK = 10
FEWEST_PER_TASK = 3


class Span(NamedTuple):
    """A bin of trace lengths, in steps."""

    least: int
    most: float

    def __str__(self) -> str:
        if self.most == inf:
            return f"{self.least} or more"
        return str(self.least) if self.least == self.most else f"{self.least} to {self.most}"


ANY_LENGTH = Span(1, inf)


@dataclass(frozen=True)
class Goal:
    traces: int
    modes: tuple[str, ...]
    seed: int = 0
    per_task: int = PER_TASK
    lengths: tuple[Span, ...] = ()
    are_named: bool = False
    """The user chose these modes, so each gets its share even if it stands out."""

    def __post_init__(self) -> None:
        for flag, count in [("--traces", self.traces), ("--per-task", self.per_task)]:
            if count < 1:
                raise MisstepError(f"{flag} must be at least 1, not {count}.")

    @property
    def share(self) -> int:
        """What a task gives while others are left. A large run is spread widely even at the cap."""
        return min(self.per_task, max(FEWEST_PER_TASK, isqrt(self.traces)))

    def span_of(self, steps: int) -> Span | None:
        spans = self.lengths or (ANY_LENGTH,)
        return next((span for span in spans if span.least <= steps <= span.most), None)


def parse_lengths(bins: str | Iterable[str] | None) -> tuple[Span, ...]:
    spans = sorted(map(_span, parse_names(bins or ())))
    for shorter, longer in pairwise(spans):
        if shorter.most >= longer.least:
            raise MisstepError(f"In --lengths, {shorter} and {longer} overlap.")
    return tuple(spans)


def _span(text: str) -> Span:
    least, dash, most = text.partition("-")
    try:
        span = Span(int(least), (int(most) if most else inf) if dash else int(least))
    except ValueError:
        span = None
    if not span or not 1 <= span.least <= span.most:
        raise MisstepError(f"--lengths takes bins of steps, as in 1-5,6-10,11-, and not {text!r}.")
    return span
