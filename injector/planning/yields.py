"""Learns which writers, sizes of error and steps give traces, and at what cost in tokens."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

_PRIOR_TRIES = 2
_CURIOSITY = 0.5


class Arm(NamedTuple):
    """A kind of injection."""

    mode: str
    writer: str
    size: str
    role: str
    part: int


@dataclass
class _Tally:
    attempts: int = 0
    tries: int = 0
    """Attempts, and replies that were asked for again since the action did not stick."""
    hits: int = 0
    tokens: int = 0


class Yields:
    def __init__(self) -> None:
        self._tallies: defaultdict[Hashable, _Tally] = defaultdict(_Tally)

    def learn(self, arm: Arm, *, hit: bool, tokens: int, retakes: int = 0) -> None:
        groups = [(), _place(arm), ("mode", arm.mode)]
        for key in [*groups, *_by_writer(arm), *_by_step(arm), *_own(arm)]:
            tally = self._tallies[key]
            tally.attempts += 1
            tally.tries += 1 + retakes
            tally.hits += hit
            # Some endpoints report no usage.
            tally.tokens += tokens or 1

    def rate(self, arm: Arm) -> float:
        """An arm with few tries is taken to be like its kin."""
        of_kin = sqrt(self._rate(0.5, _by_writer(arm)) * self._rate(0.5, _by_step(arm)))
        return self._rate(of_kin, _own(arm))

    def rate_of_mode(self, mode: str) -> float:
        return self._rate(0, [("mode", mode)])

    def promise(self, arm: Arm) -> float:
        """Traces per token, with the benefit of the doubt for what has hardly been tried."""
        rate, tries = self.rate(arm), self._tallies[_own(arm)[0]].tries
        doubt = sqrt(rate * (1 - rate) / (tries + _PRIOR_TRIES))
        return (rate + _CURIOSITY * doubt) / self._cost(arm)

    def _rate(self, rate: float, keys: list[Hashable]) -> float:
        for tally in filter(None, map(self._tallies.get, keys)):
            rate = (tally.hits + _PRIOR_TRIES * rate) / (tally.tries + _PRIOR_TRIES)
        return rate

    def _cost(self, arm: Arm) -> float:
        """It depends above all on how much of the run is left."""
        overall = self._tallies[()]
        cost = (overall.tokens + 1) / (overall.attempts + 1)
        for tally in filter(None, map(self._tallies.get, [_place(arm), _own(arm)[-1]])):
            cost = (tally.tokens + _PRIOR_TRIES * cost) / (tally.attempts + _PRIOR_TRIES)
        return cost


def _place(arm: Arm) -> Hashable:
    return "place", arm.role, arm.part


def _by_writer(arm: Arm) -> list[Hashable]:
    return [("size", arm.size), ("writer", arm.mode, arm.writer, arm.size)]


def _by_step(arm: Arm) -> list[Hashable]:
    return [("role", arm.role, arm.size), ("step", arm.role, arm.size, arm.part)]


def _own(arm: Arm) -> list[Hashable]:
    return [("own", *arm[:-1]), ("own here", *arm)]
