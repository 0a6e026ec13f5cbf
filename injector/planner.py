"""Chooses the next injection: spread over tasks, then modes, then steps."""

import random
from collections import Counter, deque
from collections.abc import Callable
from functools import lru_cache

from misstep.data.attempts import Attempt, Injection, Outcome

TRACES_PER_TASK = 3
_FORKS_PER_TASK = 12


class Planner:
    def __init__(
        self, write: Callable[[str], list[Injection]], is_open: Callable[[str], bool], seed: int
    ) -> None:
        @lru_cache(maxsize=256)
        def options(seed_id: str) -> dict[str, Injection]:
            return {injection.key: injection for injection in write(seed_id)}

        self._options = options
        self._is_open = is_open
        self._random = random.Random(seed)
        self._fresh: deque[str] = deque()
        self._used: deque[str] = deque()
        self._running: set[str] = set()
        self._held: Counter[str] = Counter()
        """For each seed, its traces and its running forks."""
        self._tries: Counter[object] = Counter()
        self._spent: set[str] = set()
        self.modes_offered: set[str] = set()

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

    def finish(self, attempt: Attempt) -> None:
        assert attempt.injection
        seed_id = attempt.injection.seed_id
        self._running.discard(attempt.subject)
        if attempt.outcome == Outcome.KEPT:
            return
        self._held[seed_id] -= 1
        if seed_id in self._spent and self._is_open(attempt.subject):
            self._spent.remove(seed_id)
            self.add_seed(seed_id)
        elif self._is_fresh(seed_id) and seed_id in self._used:
            self._used.remove(seed_id)
            self._fresh.append(seed_id)

    def _is_fresh(self, seed_id: str) -> bool:
        return self._held[seed_id] < TRACES_PER_TASK and self._tries[seed_id] < _FORKS_PER_TASK

    def _choose(self, seed_id: str) -> Injection | None:
        # Writers list their best edit first.
        best: dict[tuple[str, int], Injection] = {}
        for key, injection in self._options(seed_id).items():
            self.modes_offered.add(injection.mode)
            if key not in self._running and self._is_open(key):
                best.setdefault((injection.mode, injection.step), injection)
        return min(
            best.values(),
            key=lambda i: (
                self._tries[i.mode],
                self._tries[seed_id, i.step],
                self._random.random(),
            ),
            default=None,
        )
