"""Tables of seeds, traces and modes."""

from collections.abc import Iterable

from rich import box
from rich.cells import cell_len, set_cell_size
from rich.segment import Segment, Segments
from rich.table import Column, Table

from misstep.data.attempts import Attempt, Outcome
from misstep.data.records import Task
from misstep.data.rows import Trace
from misstep.taxonomy import Mode
from misstep.viewer.terminal import plain


def seed_list(attempts: list[Attempt], tasks: dict[str, Task], most: int | None = None) -> Table:
    seeds = [a for a in attempts if a.outcome in (Outcome.SEED, Outcome.UNCHECKED)]
    rows = [(seed.id, seed.task_id, _brief(tasks[seed.task_id].question)) for seed in seeds[:most]]
    if len(rows) < len(seeds):
        rows.append(("…", "", f"and {len(seeds) - len(rows):,} more"))
    return _table(("Seed", "Task", "Question"), rows)


def trace_list(traces: Iterable[Trace]) -> Segments:
    """Laid out here, since a Table takes seconds for a large run."""
    rows = [
        (
            t.id,
            t.seed_id,
            plain(t.label.agent).plain,
            str(t.label.step),
            str(len(t.transcript.steps)),
            t.label.mode,
        )
        for t in traces
    ]
    rows.insert(0, ("Trace", "Seed", "Agent", "Step", "Steps", "Mode"))
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = ["  " + "   ".join(map(set_cell_size, row, widths)).rstrip() for row in rows]
    lines.insert(1, " " + "─" * (sum(widths) + 3 * len(widths) - 1))
    return Segments(map(Segment, lines), new_lines=True)


def mode_list(modes: Iterable[Mode]) -> Table:
    rows = [(mode.code, mode.family, mode.name, mode.description) for mode in modes]
    return _table(("Code", "Family", "Name", "Meaning"), rows)


def _table(headers: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> Table:
    first = Column(headers[0], no_wrap=True)
    table = Table(first, *(Column(h, overflow="fold") for h in headers[1:]), box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(plain, row))
    return table


def _brief(question: str) -> str:
    words = " ".join(question.split())
    return words if len(words) <= 80 else words[:79] + "…"
