"""The chance that a failure was the agents' own, given the forks and controls so far.

An injection fails its fork with some chance, its *hold*. Where it does not, the agents may still
slip, at some rate a step. Neither is known, so both get a prior that the run learns as it goes.
"""

import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

Run = Literal["same", "other", "right"]
"""How a further run ended, beside the fork that is being judged."""

HOLDS = (0.01, 0.25, 0.6, 0.9, 0.995)
SLIP_RATES = (0.0005, 0.005, 0.02, 0.06, 0.25, 0.8)
_HOLD_PRIOR = (0.3, 0.15, 0.15, 0.15, 0.25)
_SLIP_PRIOR = (0.3, 0.25, 0.25, 0.12, 0.05, 0.03)
_PRIOR_WEIGHT = 3
_ROUNDS = 12


@dataclass(frozen=True)
class Evidence:
    live_steps: int
    is_closed: bool
    surprise: float = 1
    """How much likelier the fork's course is after an own slip than after the injection."""
    repeats: tuple[Run, ...] = ()
    controls: tuple[tuple[int, Run], ...] = ()
    """Each with its live steps."""


def doubt(evidence: Evidence, holds: Sequence[float], slip_rates: Sequence[float]) -> float:
    """`holds` and `slip_rates` are weights for HOLDS and SLIP_RATES."""
    # How often a cause gives the same ending again, and how often two causes agree by chance.
    steadiness, recurrence = (0.97, 0.4), (0.5, 0.95) if evidence.is_closed else (0.1, 0.9)
    chance = 0.4 if evidence.is_closed else 0.02
    ours = theirs = 0.0
    for (hold, a), (rate, b) in itertools.product(
        zip(HOLDS, holds, strict=True), zip(SLIP_RATES, slip_rates, strict=True)
    ):
        slip = (1 - hold) * _slips(rate, evidence.live_steps)
        for steady in steadiness:
            ours += a * b * hold * _likelihood(evidence, hold, rate, steady, chance)
        for recurs in recurrence:
            theirs += a * b * slip * _likelihood(evidence, hold, rate, chance, recurs)
    theirs *= evidence.surprise
    return theirs / (ours + theirs)


def learn_holds(tallies: Mapping[tuple[int, int], int], slip: float) -> list[float]:
    """From counts of injections by (forks that failed, forks)."""
    fails = [hold + (1 - hold) * slip for hold in HOLDS]
    seen = {
        tuple(p**failed * (1 - p) ** (runs - failed) for p in fails): count
        for (failed, runs), count in tallies.items()
    }
    return _fit(seen, _HOLD_PRIOR)


def learn_slip_rates(tasks: Sequence[Sequence[tuple[int, bool]]]) -> list[float]:
    """From each task's runs with no injection, as (live steps, whether it failed)."""
    seen = Counter(
        tuple(
            math.prod(_slips(r, n) if failed else 1 - _slips(r, n) for n, failed in runs)
            for r in SLIP_RATES
        )
        for runs in tasks
    )
    return _fit(seen, _SLIP_PRIOR)


def mean_slip(slip_rates: Sequence[float], steps: int) -> float:
    return sum(w * _slips(rate, steps) for rate, w in zip(SLIP_RATES, slip_rates, strict=True))


def slip_rate(slip_rates: Sequence[float], right_steps: int) -> float:
    """The rate to expect on a task that has gone this many steps without failing."""
    weights = [w * (1 - r) ** right_steps for r, w in zip(SLIP_RATES, slip_rates, strict=True)]
    return sum(w * r for w, r in zip(weights, SLIP_RATES, strict=True)) / sum(weights)


def _slips(rate: float, steps: int) -> float:
    return 1 - (1 - rate) ** max(1, steps)


def _likelihood(
    evidence: Evidence, hold: float, rate: float, by_injection: float, by_slip: float
) -> float:
    """Of the further runs, if each cause gives this fork's ending with these chances."""

    def of(run: Run, held: float, steps: int) -> float:
        slip = (1 - held) * _slips(rate, steps)
        same = held * by_injection + slip * by_slip
        return {"same": same, "other": held + slip - same, "right": 1 - held - slip}[run]

    repeats = (of(run, hold, evidence.live_steps) for run in evidence.repeats)
    controls = (of(run, 0, steps) for steps, run in evidence.controls)
    return math.prod([*repeats, *controls])


def _fit(seen: Mapping[tuple[float, ...], int], prior: Sequence[float]) -> list[float]:
    """The mixture that best explains these likelihoods, held to the prior while data is thin."""
    weights = list(prior)
    for _ in range(_ROUNDS):
        totals = [_PRIOR_WEIGHT * weight for weight in prior]
        for likelihoods, count in seen.items():
            parts = [w * like for w, like in zip(weights, likelihoods, strict=True)]
            scale = count / (sum(parts) or 1)
            totals = [total + scale * part for total, part in zip(totals, parts, strict=True)]
        weights = [total / sum(totals) for total in totals]
    return weights
