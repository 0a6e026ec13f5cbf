"""Chooses the next injection: spread over tasks, then modes, then steps."""

import random
from collections import Counter, deque
from collections.abc import Callable
from functools import lru_cache

from misstep.data.attempts import Attempt, Injection, Outcome
from misstep.injector.writers.base import Writer

TRACES_PER_TASK = 3
_FORKS_PER_TASK = 12
_REFUSALS_PER_ROLE = 3


class Planner:
    def __init__(self, writer: Writer, plans: Callable[[str], list[Injection]], seed: int) -> None:
        @lru_cache(maxsize=256)
        def options(seed_id: str) -> dict[str, Injection]:
            return {injection.key: injection for injection in plans(seed_id)}

        self._writer = writer
        self._options = options
        self._random = random.Random(seed)
        self._fresh: deque[str] = deque()
        self._used: deque[str] = deque()
        self._running: set[str] = set()
        self._held: Counter[str] = Counter()
        """For each seed, its traces and its running forks."""
        self._tries: Counter[object] = Counter()
        self._spent: set[str] = set()
        self._closed: set[tuple[str, int, str]] = set()
        """The steps and modes that the writer is at work on, or has turned down."""
        self._refusals: Counter[tuple[str, str]] = Counter()
        self._fitting: set[tuple[str, str]] = set()
        """By mode and role: how often the writer turned it down, and whether it ever did not."""

    def add_seed(self, seed_id: str) -> None:
        (self._fresh if self._is_fresh(seed_id) else self._used).append(seed_id)

    def next(self, *, fresh_only: bool) -> Injection | None:
        """A fresh seed is one that has not had its share of traces or tries."""
        while queue := self._fresh or (None if fresh_only else self._used):
            seed_id = queue.popleft()
            if injection := self._choose(seed_id):
                self.start(injection)
                self.add_seed(seed_id)
                return injection
            self._spent.add(seed_id)
        return None

    def start(self, injection: Injection) -> None:
        seed_id = injection.seed_id
        self._running.add(injection.key)
        self._held[seed_id] += 1
        self._tries.update([seed_id, injection.mode, (seed_id, injection.step)])
        if self._is_drafted(injection):
            self._closed.add(_place(injection))

    def finish(self, attempt: Attempt) -> None:
        injection = attempt.injection
        assert injection
        seed_id = injection.seed_id
        self._running.discard(attempt.subject)
        has_more = self._is_open(attempt.subject)
        if self._is_drafted(injection):
            has_more = self._learn(injection, attempt.outcome)
        if attempt.outcome.is_before_fork:
            self._tries[seed_id] -= 1
        if attempt.outcome != Outcome.KEPT:
            self._held[seed_id] -= 1
        if seed_id in self._spent and has_more:
            self._spent.remove(seed_id)
            self.add_seed(seed_id)
        elif self._is_fresh(seed_id) and seed_id in self._used:
            self._used.remove(seed_id)
            self._fresh.append(seed_id)

    def _learn(self, injection: Injection, outcome: Outcome) -> bool:
        """Whether the writer may be asked again for this step and mode."""
        kind = injection.mode, injection.role
        if outcome == Outcome.UNFIT and self._writer.is_paid:
            self._refusals[kind] += 1
            return False
        if injection.action:
            self._fitting.add(kind)
        self._closed.discard(_place(injection))
        return True

    def _is_drafted(self, injection: Injection) -> bool:
        return injection.draft is not None and injection.writer == self._writer.name

    def _is_open(self, subject: str) -> bool:
        lab = self._writer.lab
        return lab.ledger.is_open(subject, lab.gate)

    def _is_fresh(self, seed_id: str) -> bool:
        return self._held[seed_id] < TRACES_PER_TASK and self._tries[seed_id] < _FORKS_PER_TASK

    def _doubt(self, injection: Injection) -> int:
        kind = injection.mode, injection.role
        return 0 if kind in self._fitting else self._refusals[kind]

    def _choose(self, seed_id: str) -> Injection | None:
        # Writers list their best edit first.
        best: dict[tuple[str, int, str], Injection] = {}
        for key, injection in self._options(seed_id).items():
            place = _place(injection)
            if place in best or place in self._closed or key in self._running:
                continue
            if self._doubt(injection) < _REFUSALS_PER_ROLE and self._is_open(key):
                best[place] = injection
        return min(
            best.values(),
            key=lambda i: (
                self._tries[i.mode],
                self._doubt(i),
                self._tries[seed_id, i.step],
                self._random.random(),
            ),
            default=None,
        )


def _place(injection: Injection) -> tuple[str, int, str]:
    return injection.seed_id, injection.step, injection.mode
