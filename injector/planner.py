"""Chooses the next injection: spread over tasks, then modes, then steps."""

import random
from collections import Counter, deque
from collections.abc import Callable
from functools import lru_cache

from misstep.data.attempts import Attempt, Outcome
from misstep.data.injections import Injection
from misstep.injector.writers.base import Writer

TRACES_PER_TASK = 3
_FORKS_PER_TASK = 12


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
        """By mode and role: how often the writer turned it down, less credit for each fit."""
        self._seeds: set[str] = set()
        self._doubtful: deque[str] = deque()
        """Seeds with nothing left but what the writer keeps turning down."""
        self._gambled: set[str] = set()

    def add_seed(self, seed_id: str) -> None:
        self._seeds.add(seed_id)
        (self._fresh if self._is_fresh(seed_id) else self._used).append(seed_id)

    def next(self, *, fresh_only: bool) -> Injection | None:
        """A fresh seed is one that has not had its share of traces or tries."""
        while queue := self._fresh or (None if fresh_only else self._used or self._doubtful):
            seed_id = queue.popleft()
            if not (injection := self._choose(seed_id)):
                self._spent.add(seed_id)
                continue
            if self._is_doubted(injection):
                # Each seed gets one such try, and more only when nothing else is left anywhere.
                if seed_id in self._gambled and queue is not self._doubtful:
                    self._doubtful.append(seed_id)
                    continue
                self._gambled.add(seed_id)
            self.start(injection)
            self.add_seed(seed_id)
            return injection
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
        elif seed_id in self._doubtful and has_more:
            self._doubtful.remove(seed_id)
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
            self._refusals[kind] = max(self._refusals[kind] - 2, -4)
        self._closed.discard(_place(injection))
        return True

    def _is_drafted(self, injection: Injection) -> bool:
        return injection.draft is not None and injection.writer == self._writer.name

    def _is_open(self, subject: str) -> bool:
        lab = self._writer.lab
        return lab.ledger.is_open(subject, lab.gate)

    def _is_fresh(self, seed_id: str) -> bool:
        return self._held[seed_id] < TRACES_PER_TASK and self._tries[seed_id] < _FORKS_PER_TASK

    def _is_doubted(self, injection: Injection) -> bool:
        # Patience grows with the run, so that a few odd tasks at its start do not cost it a mode.
        patience = 2 + len(self._seeds).bit_length() // 2
        return self._refusals[injection.mode, injection.role] >= patience

    def _choose(self, seed_id: str) -> Injection | None:
        # Writers list their best edit first.
        best: dict[tuple[str, int, str], Injection] = {}
        for key, injection in self._options(seed_id).items():
            place = _place(injection)
            if place in best or place in self._closed or key in self._running:
                continue
            if self._is_open(key):
                best[place] = injection
        return min(
            best.values(),
            key=lambda i: (
                self._is_doubted(i),
                self._tries[i.mode],
                max(0, self._refusals[i.mode, i.role]),
                self._tries[seed_id, i.step],
                self._random.random(),
            ),
            default=None,
        )


def _place(injection: Injection) -> tuple[str, int, str]:
    return injection.seed_id, injection.step, injection.mode
