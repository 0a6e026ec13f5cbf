"""Makes a team's traces under one of Misstep's protocols, and marks them."""

import math
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import misstep
from misstep.data.store import open_store
from misstep.data.tape import Tape
from misstep.injector.summary import Summary

from .marking import Mark, logged_steps, mark
from .server import Log
from .simulation import Team

RECORDINGS = "recordings"
_BEYOND = {RECORDINGS: "screening of seeds", "kept": "retakes and evidence for kept forks"}
_TOP_UPS = 4


@dataclass
class Result:
    marks: Counter[tuple[Mark, str]] = field(default_factory=Counter)
    """By mark and mode."""
    tokens: Counter[str] = field(default_factory=Counter)
    attempts: Counter[str] = field(default_factory=Counter)
    """Both by what they were spent on: recordings, or forks of one outcome."""
    bare_tokens: int = 0
    """Those of the recordings and of the traces' own steps, which no protocol can save."""
    seeds: float = 0
    calls: int = 0
    summary: Summary | None = None


def generate(team: Team, protocol: str, traces: int, per_task: int, out: Path) -> Summary:
    """The number of seeds fixes the mean of traces a task. The cap leaves the planner some room."""
    program = f"{Path(__file__).parent / team.folder / 'program.py'}:solve"
    common = {"out": out, "protocol": protocol, "grader": team.grader, "run_tools": "all"}
    wanted = count = math.ceil(traces / per_task)
    while (seeds := misstep.record(program, tasks=team.tasks(count), **common).seeds) < wanted:
        if not seeds and count > 50:
            raise SystemExit(f"No recording of the {team.name} became a seed. See {out}.")
        # Every recording is paid for, so come up to the number from below.
        count += max(wanted - seeds, int(0.7 * (wanted - seeds) * count / (seeds + 1)))
    for _ in range(_TOP_UPS + 1):
        tasks = team.tasks(count)
        summary = misstep.generate(
            program, tasks=tasks, traces=traces, per_task=per_task + 1, injector="rules", **common
        )
        if summary.traces >= traces:
            break
        count += math.ceil(count * (traces - summary.traces) / max(summary.traces, traces / 2))
    return summary


def measure(team: Team, summary: Summary, log: Log) -> Result:
    log.catch_up()
    result = Result(seeds=summary.seeds, calls=summary.spend.calls, summary=summary)
    with open_store(summary.folder) as store:
        for trace in store.traces():
            steps = logged_steps(store.tape(trace.id), log)
            verdict = mark(team, trace.task.question, steps, trace.label.step)
            result.marks[verdict, trace.label.mode] += 1
        for attempt in store.attempts():
            kind = attempt.outcome.value if attempt.injection else RECORDINGS
            own = _live_tokens(store.tape(attempt.id)) if kind in (RECORDINGS, "kept") else 0
            paid = store.tokens(attempt.id)
            result.bare_tokens += own
            result.tokens[kind] += own or paid
            if own and paid > own:
                result.tokens[_BEYOND[kind]] += paid - own
                result.attempts[_BEYOND[kind]] += 1
            result.attempts[kind] += 1
    spent = summary.spend.input_tokens + summary.spend.output_tokens
    if rest := spent - result.tokens.total():
        result.tokens["on no attempt"] = rest
    return result


def _live_tokens(tape: Tape) -> int:
    used = (step.usage for step in tape.steps if step.origin == "live")
    return sum(usage.input_tokens + usage.output_tokens for usage in used)
