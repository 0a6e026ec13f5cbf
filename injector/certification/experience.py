"""What a run has learned so far that bears on its next failure."""

import asyncio
from collections import Counter, defaultdict

from misstep.data.attempts import Attempt, Outcome
from misstep.data.injections import Injection
from misstep.data.proofs import Control, Course
from misstep.injector.certification import odds
from misstep.injector.certification.retakes import RetakeYield
from misstep.injector.certification.sway import Sway

_FAILED_RECORDINGS = (Outcome.WRONG, Outcome.CRASHED)
_TASKS_REMEMBERED = 400
_STOPS_OVERTURNED = 0.25
_FIRST_CHECK = 5
_RELEARN_EVERY = 8


class Spotcheck:
    """Picks cheap verdicts to check the dear way, and says when they can no longer be trusted."""

    def __init__(self, tolerance: float, fewest: int) -> None:
        self._fewest = fewest
        self.results: Counter[bool] = Counter()
        self.tolerance = tolerance
        self._seen = 0

    @property
    def is_trusted(self) -> bool:
        overturned = self.results[False]
        return overturned < self._fewest or overturned <= self.tolerance * self.results.total()

    @property
    def doubt(self) -> float:
        return (self.results[False] + 0.05) / (self.results.total() + 10)

    def is_due(self) -> bool:
        self._seen += 1
        is_unsettled = self.results[False] > self.tolerance * self.results.total()
        every = 2 if is_unsettled else 20 if self._seen <= 100 else 50
        return (self._seen - _FIRST_CHECK) % every == 0


class Experience:
    def __init__(self) -> None:
        self.following = Spotcheck(tolerance=0.03, fewest=2)
        self.stopping = Spotcheck(tolerance=_STOPS_OVERTURNED, fewest=5)
        self.retakes = RetakeYield()
        self.sway = Sway()
        self.controls: defaultdict[str, list[Control]] = defaultdict(list)
        self.turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """By seed. Its forks share controls, so they run them one at a time."""
        self._endings: Counter[tuple[str, str]] = Counter()
        self._tallies: defaultdict[tuple[str, ...], Counter[tuple[int, int]]] = defaultdict(Counter)
        self._courses: defaultdict[tuple[str, ...], Counter[Course]] = defaultdict(Counter)
        self._unaided: dict[str, list[tuple[int, bool]]] = {}
        self._slip_rates = odds.learn_slip_rates([])
        self._recordings: Counter[bool] = Counter()
        self._news = 0
        self._noted: set[str] = set()

    def note(self, attempt: Attempt, *, restoring: bool = False) -> None:
        injection, proof = attempt.injection, attempt.proof
        is_recording = attempt.outcome in (Outcome.SEED, *_FAILED_RECORDINGS) and attempt.steps
        if attempt.id in self._noted or not (proof or is_recording):
            return
        self._noted.add(attempt.id)
        if not (injection and proof):
            self._add_unaided(attempt.task_id, attempt.steps, attempt.outcome != Outcome.SEED)
            self._recordings[attempt.outcome == Outcome.SEED] += 1
            # A fork that has recovered may still fail, as often as the program does unaided.
            unaided = self._recordings[False] / self._recordings.total()
            self.stopping.tolerance = _STOPS_OVERTURNED + (1 - _STOPS_OVERTURNED) * unaided
            return
        for control in proof.controls if restoring else ():
            self.add_control(attempt, control)
        self.retakes.note(proof.retakes, paid_off=proof.course == Course.CARRIED)
        self.sway.note(proof.links)
        if proof.upheld is not None:
            check = self.following if proof.course == Course.CARRIED else self.stopping
            check.results[proof.upheld] += 1
        if proof.ending:
            self._courses[injection.mode, injection.writer][proof.course] += 1
            self._endings[injection.seed_id, proof.ending] += 1
        # A fork whose value came back tells that the injection did not hold, whatever followed.
        first = bool(proof.ending) and proof.course != Course.REJOINED
        failed = first + sum(ending is not None for ending in proof.repeats)
        if proof.course not in (Course.DIRECT, Course.CARRIED) or proof.repeats:
            self._tallies[_kind(injection)][failed, 1 + len(proof.repeats)] += 1

    def add_control(self, attempt: Attempt, control: Control) -> None:
        assert attempt.injection
        self.controls[attempt.injection.seed_id].append(control)
        self._add_unaided(attempt.task_id, control.live_steps, control.ending is not None)

    def sightings(self, injection: Injection, ending: str) -> int:
        """How many of the seed's other wrong actions ended just so."""
        return self._endings[injection.seed_id, ending]

    def needs_no_runs(self, course: Course) -> bool:
        return course == Course.DIRECT or (course == Course.CARRIED and self.following.is_trusted)

    def is_mostly_followed(self, injection: Injection) -> bool:
        """Whether like wrong actions are often certified at no cost."""
        courses = self._courses[injection.mode, injection.writer]
        followed = courses[Course.CARRIED] * self.following.is_trusted
        return followed > 1 + (courses[Course.UNKNOWN] + courses[Course.HELD]) / 2

    def slip_rates(self) -> list[float]:
        if self._news >= min(_RELEARN_EVERY, len(self._unaided)):
            recent = list(self._unaided.values())[-_TASKS_REMEMBERED:]
            self._slip_rates, self._news = odds.learn_slip_rates(recent), 0
        return self._slip_rates

    def holds(self, injection: Injection, live_steps: int) -> list[float]:
        slip = odds.mean_slip(self.slip_rates(), live_steps)
        return odds.learn_holds(self._tallies[_kind(injection)], slip)

    def _add_unaided(self, task_id: str, steps: int, failed: bool) -> None:
        self._unaided.setdefault(task_id, []).append((steps, failed))
        self._news += 1


def _kind(injection: Injection) -> tuple[str, ...]:
    return injection.mode, injection.writer, injection.role
