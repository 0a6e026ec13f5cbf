"""The cells beside a value, in a table or a record that the agent was shown."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from misstep.injector.rules.facts import Fact, figures_in
from misstep.injector.rules.reading import Reading
from misstep.injector.rules.slips import looks_like_year

_RECORD = re.compile(r"\{[^{}]{1,600}\}|^[^{}\n]{1,600}$", re.MULTILINE)
_FIELD = re.compile(
    r"""(?<![a-z] )\b(\w{1,30})["']? ?[:=] ?["']?([$€£]?\d[\w.:%-]*(?:,\d{3})*(?:\.\d+)?)"""
)
_SEPARATORS = (r"\|", "\t", ",(?! )", ";", " {2,}")
_LONGEST = 8000


class Cell(NamedTuple):
    column: str
    fact: Fact


def cells_beside(reading: Reading, fact: Fact) -> list[tuple[Cell, Cell]]:
    """Its own cell with each adjacent one that could pass for it. Empty unless it has one cell."""
    texts = [text[:_LONGEST] for text in reading.observations[-4:] if fact.text[-2:] in text]
    rows = (row for text in reversed(texts) for row in [*_table_rows(text), *_records(text)])
    places = [(row, at) for row in rows for at, c in enumerate(row) if c and c.fact.key == fact.key]
    if len(places) != 1:
        return []
    ((row, at),) = places
    own, others = row[at], [*row[max(0, at - 1) : at], *row[at + 1 : at + 2]]
    return [(own, other) for other in others if own and other and _is_alike(own.fact, other.fact)]


def _cell(column: str, text: str) -> Cell | None:
    facts = figures_in(text) if len(text) < 30 else []
    is_value = len(facts) == 1 and len(text.strip(" *")) <= len(facts[0].text) + 4
    return Cell(column.strip(" *"), facts[0]) if is_value and column.strip() else None


def _table_rows(text: str) -> Iterator[list[Cell | None]]:
    for separator in _SEPARATORS:
        header: list[str] = []
        for line in text.splitlines()[:200]:
            cells = re.split(separator, line)
            if len(cells) != len(header):
                header = cells
            elif len(cells) > 2:
                yield [_cell(*pair) for pair in zip(header, cells, strict=True)]


def _records(text: str) -> Iterator[list[Cell | None]]:
    for record in islice(_RECORD.finditer(text), 200):
        fields = _FIELD.findall(record[0])
        if len(fields) > 1 and len({name for name, _ in fields}) == len(fields):
            yield [_cell(name, value.rstrip(".")) for name, value in fields]


def _is_alike(a: Fact, b: Fact) -> bool:
    def shape(fact: Fact) -> tuple[object, ...]:
        signs = re.sub(r"[\s*]", "", fact.piece.text.replace(fact.text, ""))
        return fact.kind, signs, "." in fact.text, looks_like_year(fact)

    is_near = a.kind != "number" or (b.kind == "number" and a.value / 5 <= b.value <= a.value * 5)
    return a.key != b.key and shape(a) == shape(b) and is_near
