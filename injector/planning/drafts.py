"""What to ask next of a writer that writes only when asked, and may turn a step down."""

from collections import Counter

from misstep.data.attempts import Outcome
from misstep.data.injections import Injection


class Drafts:
    def __init__(self, writer: str, *, is_paid: bool) -> None:
        self._writer = writer
        self._is_paid = is_paid
        self.seeds = 0
        self._closed: set[tuple[str, int, str]] = set()
        """The steps and modes that the writer is at work on, or has turned down."""
        self._refusals: Counter[tuple[str, str]] = Counter()
        """By mode and role: how often the writer turned it down, less credit for each fit."""
        self._fits: Counter[tuple[str, str, int]] = Counter()
        """The same by step, the other way round. Agents with no name share one role."""

    def start(self, plan: Injection) -> None:
        if self._is_ours(plan):
            self._closed.add(_place(plan))

    def finish(self, injection: Injection, outcome: Outcome) -> None:
        if not self._is_ours(injection):
            return
        kind = injection.mode, injection.role
        here = (*kind, injection.step)
        if outcome == Outcome.UNFIT and self._is_paid:
            self._fits[here] = max(self._fits[here] - 1, 0)
            self._refusals[kind] += 1
            return
        if injection.action:
            self._refusals[kind] = max(self._refusals[kind] - 2, -4)
            self._fits[here] = min(self._fits[here] + 2, 4)
        self._closed.discard(_place(injection))

    @property
    def has_doubts(self) -> bool:
        return any(count > 0 for count in self._refusals.values())

    def is_closed(self, plan: Injection) -> bool:
        return _place(plan) in self._closed

    def is_doubted(self, plan: Injection) -> bool:
        # Patience grows with the run, so that a few odd tasks at its start do not cost it a mode.
        patience = 2 + self.seeds.bit_length() // 2
        has_fitted = self._fits[plan.mode, plan.role, plan.step] > 0
        return self._refusals[plan.mode, plan.role] >= patience and not has_fitted

    def _is_ours(self, injection: Injection) -> bool:
        return injection.draft is not None and injection.writer == self._writer


def _place(injection: Injection) -> tuple[str, int, str]:
    return injection.seed_id, injection.step, injection.mode
