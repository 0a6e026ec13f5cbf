"""From tasks to traces: record seeds as they are needed, fork them, and stop at the count."""

from collections.abc import Callable
from dataclasses import replace

from misstep.data.attempts import Attempt, Outcome
from misstep.data.injections import Injection
from misstep.data.records import Task
from misstep.injector.candidates import Candidates
from misstep.injector.crew import Work, keep_busy
from misstep.injector.injecting import carry_out
from misstep.injector.interrupted import Interrupted
from misstep.injector.lab import Lab
from misstep.injector.permission import lacks_permission, require_permission
from misstep.injector.planning.drafts import Drafts
from misstep.injector.planning.goal import Goal
from misstep.injector.planning.notes import quota_notes
from misstep.injector.planning.planner import Planner
from misstep.injector.recorder import Recorder
from misstep.injector.summary import Summary, absent_modes, counts, summarise
from misstep.injector.writers.base import Writer

OnProgress = Callable[[Summary], None]

_BARREN_FORKS = 200
_BARREN_SEEDS = 20
_BARREN_DRAFTS = 30
_BARREN_DESIGNS = 100
_NO_SEEDS = "No recording became a seed, so no more were made. The summary says why."
_UNUSABLE = "Too many recordings in a row gave no seed. The same command goes on to the next tasks."


async def record_all(lab: Lab, tasks: list[Task], on_progress: OnProgress) -> Summary:
    recorder = Recorder(lab, tasks)
    await keep_busy(lab.room, recorder.next_work, lambda: on_progress(counts(lab, None)))
    usable = lab.ledger.having(Outcome.SEED, Outcome.UNCHECKED, forks=False)
    shortfall = _UNUSABLE if recorder.gave_up else None
    return summarise(lab, None, shortfall if usable else _NO_SEEDS, [])


class Pipeline:
    def __init__(self, writer: Writer, tasks: list[Task], goal: Goal) -> None:
        self._writer = writer
        self._lab = lab = writer.lab
        self._goal = goal
        self._wanted = goal.traces
        self._modes = goal.modes
        self._candidates = Candidates(writer, goal.modes)
        drafts = Drafts(writer.name, is_paid=writer.is_paid)
        blind = lab.settings.protocol == "published"
        self._planner = Planner(goal, self._candidates, drafts, blind=blind)
        self._forking = 0
        self._barren_forks = 0
        self._barren_drafts = 0
        self._barren_designs = 0
        self._probe_due = lab.width > 1
        self._probing = False
        self._interrupted = Interrupted(lab.store)
        self._recorder = Recorder(lab, tasks, self._planner.add_seed)
        self._resume()
        self._seeds_allowed = self._seeds + _BARREN_SEEDS
        """Seeds are recorded up to this count, which each fork moves on."""

    async def run(self, on_progress: OnProgress) -> Summary:
        lab = self._lab
        await keep_busy(lab.room, self._next_work, lambda: on_progress(counts(lab, self._wanted)))
        if self._missing > 0:
            require_permission(lab)
        notes = quota_notes(self._planner.quotas)
        if self._missing < 0:
            notes.append("The folder already had more traces than were asked for. All are kept.")
        summary = summarise(lab, self._wanted, self._shortfall(), notes)
        absent = [mode for mode in self._modes if mode not in summary.modes]
        return replace(summary, absent_modes=absent_modes(lab, absent, self._candidates.unplaced))

    @property
    def _missing(self) -> int:
        return self._wanted - self._lab.ledger.forks[Outcome.KEPT]

    @property
    def _barren(self) -> bool:
        """Whether more seeds would be a waste."""
        nothing_fits = self._candidates.barren_seeds >= _BARREN_SEEDS
        return nothing_fits or self._seeds >= self._seeds_allowed or bool(self._stop_spending())

    def _stop_spending(self) -> str | None:
        if self._barren_forks >= _BARREN_FORKS:
            return f"The last {_BARREN_FORKS} forks gave no trace, so no more was spent."
        if self._barren_drafts >= _BARREN_DRAFTS:
            return (
                f"The writer's last {_BARREN_DRAFTS} actions were all dropped, so no more was "
                "spent. The summary says why. With --injector you can choose another writer."
            )
        if self._barren_designs >= _BARREN_DESIGNS:
            return (
                f"The designer found no place for a mode {_BARREN_DESIGNS} times in a row, so no "
                "more was spent. The summary says why."
            )
        return self._writer.unable

    def _resume(self) -> None:
        for attempt in self._lab.store.each_attempt():
            if not (injection := attempt.injection) or attempt.outcome == Outcome.OUTDATED:
                continue
            asked_for = injection.mode in self._modes
            is_ours = injection.action or injection.writer == self._writer.name
            if attempt.outcome == Outcome.PENDING and asked_for and is_ours:
                self._interrupted.add(attempt)
            else:
                self._planner.resume(attempt)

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
        if injection := self._next_injection():
            self._forking += 1
            return self._fork(injection)
        # Running forks hold their places, so only what they leave open is worth a seed.
        wants_seeds = recorder.running * self._goal.share < self._missing - self._forking
        return recorder.next_work() if wants_seeds and not self._barren else None

    def _next_injection(self) -> Injection | None:
        while injection := self._interrupted.next():
            if self._planner.take_up(injection):
                return injection
        recorder = self._recorder
        more_seeds = bool(recorder.running) or not (recorder.exhausted or self._barren)
        while self._missing > 0 and not self._stop_spending():
            found = self._planner.next(more_seeds=more_seeds)
            if not isinstance(found, Attempt):
                return found
            self._lab.ledger.save(found.ended(Outcome.KEPT))
        return None

    def _has_room(self, failed: Attempt) -> bool:
        return self._missing > 0 and self._planner.has_room(failed)

    async def _probe(self) -> None:
        await self._lab.probe()
        self._probing = False

    async def _fork(self, injection: Injection) -> None:
        async with self._interrupted.turn(injection):
            attempt = await carry_out(self._writer, injection, self._has_room, retakes=True)
        if attempt.outcome == Outcome.KEPT and not self._planner.has_room(attempt):
            # The stored fork shows more of how the trace looks.
            attempt = self._lab.ledger.save(attempt.ended(Outcome.SPARE))
        self._forking -= 1
        if not attempt.outcome.is_before_fork:
            self._barren_drafts = self._barren_designs = 0
            self._seeds_allowed = self._seeds + 10 * _BARREN_SEEDS
            self._barren_forks = 0 if attempt.outcome == Outcome.KEPT else self._barren_forks + 1
        elif attempt.outcome == Outcome.UNFIT:
            self._barren_designs += self._writer.is_paid
        elif injection.draft:
            self._barren_drafts += 1
        self._planner.finish(attempt)
        self._lab.count_outage(attempt)

    def _shortfall(self) -> str | None:
        if self._missing <= 0:
            return None
        if not self._seeds:
            had_seeds = self._lab.ledger.recordings[Outcome.SEED]
            return "No seed can be forked with this --run-tools." if had_seeds else _NO_SEEDS
        if found := self._stop_spending():
            return found
        if self._barren or self._candidates.barren_seeds:
            return (
                "No mode that was asked for fits the steps of the latest seeds. The summary "
                "says why. With `misstep inject --action` you can write wrong actions yourself."
            )
        if self._recorder.gave_up:
            return _UNUSABLE
        if all(o.is_before_fork for o, count in self._lab.ledger.forks.items() if count):
            return "No wrong action got as far as a fork. The summary says why."
        return (
            f"The tasks ran out: each of their {self._seeds} seeds has its {self._goal.per_task} "
            "traces (see --per-task), or no wrong action left. Add tasks, and run the same "
            "command again."
        )
