"""From tasks to traces: record seeds as they are needed, fork them, and stop at the count."""

from collections.abc import Callable

from misstep.data.attempts import Injection, Outcome
from misstep.data.records import Task
from misstep.injector.candidates import candidates
from misstep.injector.crew import Work, keep_busy
from misstep.injector.forking import fork
from misstep.injector.lab import Lab
from misstep.injector.permission import lacks_permission, require_permission
from misstep.injector.planner import TRACES_PER_TASK, Planner
from misstep.injector.recorder import Recorder
from misstep.injector.summary import Summary, counts, summarise

OnProgress = Callable[[Summary], None]

_BARREN_FORKS = 200
_BARREN_SEEDS = 20
_NO_SEEDS = "No recording became a seed, so no more were made. The summary says why."
_UNUSABLE = "Too many recordings in a row gave no seed. The same command goes on to the next tasks."


async def record_all(lab: Lab, tasks: list[Task], on_progress: OnProgress) -> Summary:
    recorder = Recorder(lab, tasks, on_seed=lambda _: None)
    await keep_busy(lab.width, recorder.next_work, lambda: on_progress(counts(lab, None)))
    usable = lab.ledger.having(Outcome.SEED, Outcome.UNCHECKED, forks=False)
    shortfall = _UNUSABLE if recorder.gave_up else None
    return summarise(lab, None, shortfall if usable else _NO_SEEDS, [])


class Pipeline:
    def __init__(
        self, lab: Lab, tasks: list[Task], wanted: int, modes: tuple[str, ...], seed: int
    ) -> None:
        self._lab = lab
        self._wanted = wanted
        self._modes = modes
        self._planner = Planner(
            lambda seed_id: candidates(lab, seed_id, modes),
            lambda subject: lab.ledger.is_open(subject, lab.gate),
            seed,
        )
        self._forking = 0
        self._barren_forks = 0
        self._probe_due = lab.width > 1
        self._probing = False
        self._interrupted: list[Injection] = []
        self._resume()
        self._recorder = Recorder(lab, tasks, self._planner.add_seed)

    async def run(self, on_progress: OnProgress) -> Summary:
        lab = self._lab
        await keep_busy(lab.width, self._next_work, lambda: on_progress(counts(lab, self._wanted)))
        if self._missing > 0:
            require_permission(lab)
        notes = []
        offered = self._planner.modes_offered
        if offered and (unfit := [mode for mode in self._modes if mode not in offered]):
            notes.append(f"The rules found no place for {', '.join(unfit)} in these seeds.")
        if self._missing < 0:
            notes.append("The folder already had more traces than were asked for. All are kept.")
        return summarise(lab, self._wanted, self._shortfall(), notes)

    @property
    def _missing(self) -> int:
        return self._wanted - self._lab.ledger.forks[Outcome.KEPT]

    @property
    def _barren(self) -> bool:
        nothing_fits = self._seeds >= _BARREN_SEEDS and not self._planner.modes_offered
        return self._barren_forks >= _BARREN_FORKS or nothing_fits

    def _resume(self) -> None:
        ledger = self._lab.ledger
        for attempt in list(ledger.attempts.values()):
            if not (injection := attempt.injection):
                continue
            asked_for = injection.mode in self._modes
            if attempt.outcome == Outcome.SPARE and asked_for and self._missing > 0:
                attempt = ledger.save(attempt.ended(Outcome.KEPT))
            self._planner.start(injection)
            if attempt.outcome == Outcome.PENDING and asked_for:
                self._interrupted.append(injection)
            else:
                self._planner.finish(attempt)

    @property
    def _seeds(self) -> int:
        return self._recorder.seeds

    def _next_work(self) -> Work | None:
        lab, recorder = self._lab, self._recorder
        if lacks_permission(lab) or self._probing:
            return None
        # Start no more forks than are likely to be needed, since each is paid for.
        forks = lab.ledger.forks
        failure_rate = (forks[Outcome.KEPT] + 1) / (forks.total() - forks[Outcome.PENDING] + 1)
        uncovered = self._missing - self._forking * failure_rate
        if uncovered <= 0:
            return None
        enough_to_probe = self._seeds > 1 or (self._seeds and recorder.exhausted)
        if self._probe_due and enough_to_probe and any(map(lab.gate.allows, lab.ledger.tools)):
            self._probe_due, self._probing = False, True
            return self._probe()
        injection = self._interrupted.pop() if self._interrupted else None
        if not injection and self._barren_forks < _BARREN_FORKS:
            injection = self._planner.next(fresh_only=not recorder.exhausted)
        if injection:
            self._forking += 1
            return self._fork(injection)
        wants_seeds = recorder.running * TRACES_PER_TASK < uncovered and not self._barren
        return recorder.next_work() if wants_seeds else None

    async def _probe(self) -> None:
        await self._lab.probe()
        self._probing = False

    async def _fork(self, injection: Injection) -> None:
        attempt = await fork(self._lab, injection, has_room=lambda: self._missing > 0)
        self._forking -= 1
        self._barren_forks = 0 if attempt.outcome == Outcome.KEPT else self._barren_forks + 1
        self._planner.finish(attempt)
        self._lab.count_outage(attempt)

    def _shortfall(self) -> str | None:
        if self._missing <= 0:
            return None
        if not self._seeds:
            had_seeds = self._lab.ledger.recordings[Outcome.SEED]
            return "No seed can be forked with this --run-tools." if had_seeds else _NO_SEEDS
        if not self._planner.modes_offered:
            return (
                f"No rule for {', '.join(self._modes)} fits any step of {self._seeds} seeds. "
                "With `misstep inject --action` you can write wrong actions yourself."
            )
        if self._recorder.gave_up:
            return _UNUSABLE
        if self._barren:
            return f"The last {_BARREN_FORKS} forks gave no trace, so no more was spent."
        return (
            f"The tasks ran out: all wrong actions for their {self._seeds} seeds were tried. "
            "Add tasks, and run the same command again."
        )
