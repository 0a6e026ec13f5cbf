"""Asks one step of a fork again, where its reply would cost the fork all that it has paid for.

A reply that puts the wrong value right, or adds a slip, ends the fork as a trace. The next sample
of that step is one call, while another fork is one call for each step up to there.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from misstep.data.records import Action
from misstep.data.tape import Tape
from misstep.injector.certification.following import Follower
from misstep.replay.jobs import Retake

_AT_A_STEP = range(3, 9)
_PATIENCE = 12
_PER_TRACE = 8
_FORKS_OF_REST = 40


@dataclass(frozen=True)
class Retaker:
    """It travels to the worker."""

    follower: Follower
    futile: frozenset[str]

    def __call__(
        self, seed: Tape, so_far: Tape, agent: str, reply: Action, made: Sequence[Retake]
    ) -> bool:
        step = len(so_far.steps)
        at_stake = step - self.follower.step
        allowed = min(_AT_A_STEP.start + at_stake - 1, _AT_A_STEP[-1])
        if sum(each.step == step for each in made) >= allowed or _kind(agent, reply) in self.futile:
            return False
        return self.follower.would_be_lost(seed, so_far, agent, reply)


class RetakeYield:
    """An agent that never answers otherwise, as at temperature 0, is soon not asked again.

    One odd seed can look the same, so it gets another chance after a rest.
    """

    def __init__(self) -> None:
        self._credit: Counter[str] = Counter()
        self._rest: Counter[str] = Counter()

    def note(self, kinds: Sequence[str], *, paid_off: bool) -> None:
        self._rest -= Counter(self._rest.keys())
        for kind, count in Counter(kinds).items():
            credit = min(self._credit[kind] - count + _PER_TRACE * paid_off, 4 * _PATIENCE)
            self._credit[kind] = max(credit, -_PATIENCE)
            if credit <= -_PATIENCE:
                self._rest[kind] = _FORKS_OF_REST

    @property
    def futile(self) -> frozenset[str]:
        return frozenset(self._rest)


def kinds_of(made: Sequence[Retake], fork: Tape) -> tuple[str, ...]:
    taken = (each for each in made if each.step < len(fork.steps))
    return tuple(_kind(fork.steps[each.step].agent, each.action) for each in taken)


def _kind(agent: str, reply: Action) -> str:
    return " ".join([agent, *sorted({call.name for call in reply.tool_calls})])
