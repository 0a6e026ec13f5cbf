"""Once the tasks have run out, an action that the agents recovered from may stick next time."""

from collections import Counter

from misstep.data.attempts import Attempt, Outcome

_MOST_FORKS = 4
_PATIENCE = 16


class SecondChances:
    def __init__(self) -> None:
        self._recoveries: Counter[str] = Counter()
        self._misses_in_a_row = 0
        """Agents that always answer alike, as at temperature 0, will recover again."""

    def note(self, attempt: Attempt) -> None:
        has_recovered = attempt.outcome == Outcome.RECOVERED
        if attempt.subject in self._recoveries:
            self._misses_in_a_row = self._misses_in_a_row + 1 if has_recovered else 0
        # A writer that writes when asked has a new action instead.
        if has_recovered and attempt.injection and attempt.injection.draft is None:
            self._recoveries[attempt.subject] += 1
        else:
            del self._recoveries[attempt.subject]

    def allow(self, subject: str) -> bool:
        return 0 < self._recoveries[subject] < _MOST_FORKS and self._misses_in_a_row < _PATIENCE
