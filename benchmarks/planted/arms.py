"""Makes a team's traces under one of Misstep's protocols, and marks them."""

import math
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import misstep
from misstep.data.store import open_store
from misstep.injector.summary import Summary

from .marking import Mark, logged_steps, mark
from .server import Log
from .simulation import Team

RECORDINGS = "recordings"
_TOP_UPS = 4


@dataclass
class Result:
    marks: Counter[tuple[Mark, str]] = field(default_factory=Counter)
    """By mark and mode."""
    tokens: Counter[str] = field(default_factory=Counter)
    attempts: Counter[str] = field(default_factory=Counter)
    """Both by what they were spent on: recordings, or forks of one outcome."""
    seeds: float = 0
    calls: int = 0
    summary: Summary | None = None


def generate(team: Team, protocol: str, traces: int, per_task: int, out: Path) -> Summary:
    """The number of seeds fixes the mean of traces a task. The cap leaves the planner some room."""
    program = f"{Path(__file__).parent / team.name / 'program.py'}:solve"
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
            result.tokens[kind] += store.tokens(attempt.id)
            result.attempts[kind] += 1
    spent = summary.spend.input_tokens + summary.spend.output_tokens
    if rest := spent - result.tokens.total():
        result.tokens["on no attempt"] = rest
    return result
