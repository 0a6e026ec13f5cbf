"""Replays each trace with no model, and checks it against its seed and its row."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest

from misstep.data.attempts import Outcome
from misstep.data.blobs import get_chain
from misstep.data.records import parse_or_keep
from misstep.data.rows import Trace
from misstep.data.store import DATASET_FILES
from misstep.data.tape import Tape
from misstep.data.transcript import transcribe
from misstep.injector.crew import Work, keep_busy
from misstep.injector.lab import Lab
from misstep.injector.repeating import departure
from misstep.replay import drift
from misstep.replay.matching import Matcher


@dataclass(frozen=True)
class Verification:
    traces: int
    problems: dict[str, str]
    """What is wrong, by the id of the trace or the name of the file."""

    @property
    def ok(self) -> bool:
        return not self.problems


async def verify(lab: Lab, on_progress: Callable[[int, int], None]) -> Verification:
    traces, total = lab.store.traces(), lab.ledger.forks[Outcome.KEPT]
    problems = _check_file(lab)
    done = 0

    async def check(trace: Trace) -> None:
        nonlocal done
        tape = lab.store.tape(trace.id)
        problem = _check_tapes(lab, trace, tape, lab.store.tape(trace.seed_id))
        if not problem:
            job = lab.job(lab.ledger.attempts[trace.id], tape=tape, grade=False)
            problem = departure(tape, await lab.run(job, alone=True), right=None)
        if problem:
            problems[trace.id] = problem
        done += 1

    def next_work() -> Work | None:
        trace = next(traces, None)
        return check(trace) if trace else None

    await keep_busy(lambda: lab.width, next_work, lambda: on_progress(done, total))
    return Verification(total, problems)


def _check_file(lab: Lab) -> dict[str, str]:
    name = DATASET_FILES[Outcome.KEPT]
    path = lab.store.folder / name
    rebuild = "`misstep generate` writes it again from run.db."
    if not path.exists():
        return {name: f"The file is missing. {rebuild}"}
    with path.open(encoding="utf-8", errors="replace") as lines:
        rows = lab.store.rows(Outcome.KEPT)
        for number, (line, row) in enumerate(zip_longest(lines, rows), 1):
            if line != row and not (line and row and parse_or_keep(line) == parse_or_keep(row)):
                return {name: f"Line {number} is not what run.db holds. {rebuild}"}
    return {}


def _check_tapes(lab: Lab, trace: Trace, tape: Tape, seed: Tape) -> str | None:
    if problem := lab.store.media.problem(tape.media):
        return problem
    held, shown = transcribe(tape, lab.settings.not_agents), trace.transcript
    # A row need not have the keys that were added after it was made.
    if any(getattr(held, key) != getattr(shown, key) for key in shown.model_fields_set):
        return "Its row does not show what its tape holds."
    at, matcher = trace.label.step, Matcher(seed)
    if at >= len(seed.steps) or seed.steps[at].action != trace.original_action:
        return f"Its original action is not the seed's step {at}."
    for ours, theirs in zip(tape.steps[: at + 1], seed.steps, strict=False):
        if ours.request != theirs.request and not matcher.fits(theirs, ours.request, tape.blobs):
            return drift.explain(
                f"The request at step {ours.index} is not the seed's.",
                get_chain(seed.blobs, theirs.request),
                get_chain(tape.blobs, ours.request),
            )
        if ours.agent != theirs.agent or (ours.index < at and ours.action != theirs.action):
            return f"Step {ours.index} is not the seed's."
    return None
