"""A step that picks the highest or lowest of some options, and the same step picking another."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from misstep.data.records import Action
from misstep.injector.rules.facts import Fact, figures_in, is_intent, sentences, words_in
from misstep.injector.rules.limits import Limit, is_bound, only_limit
from misstep.injector.rules.opposites import COMPARES, HIGH, LOW, RANKS
from misstep.injector.rules.pieces import Piece
from misstep.injector.rules.reading import Reading
from misstep.injector.rules.replacing import occurrences, replace_facts
from misstep.injector.rules.slips import written_like

_RECORD = re.compile(r"\{[^{}]{1,600}\}")
_NAME_FIELD = re.compile(r""": ?["']([^\W\d][^"'\n]{0,59})["']""")
_BREAK = re.compile(
    r"""\n|; |[,.] (?:and )?(?=["']?[^\W\d][\w -]{0,40}["']?(?::| costs| has| is) )"""
)
_ROW = re.compile(
    r"""[-*|{"' ]{0,8}(?:\d\d?[.)] \**)?([^\W\d][\w'&. -]{0,59}?)["'*]{0,2}"""
    r"(?::| ?\|| [-\u2013] | \(| costs | has | is |,(?= ?\d))(.{1,300})"
)
_SUMMARY = re.compile(r"total|sum|average|mean", re.IGNORECASE)
_FLAGS = {"yes", "no", "not", "true", "false", "none", "null", "out", "unavailable", "closed"}
_PLAIN = words_in(
    "a an the this that it its s is are was were has have had of in on at to for from by with and"
    " so therefore thus hence overall among all these those them one two three four five than i we"
    " you your which based data results list listed available option options choice answer final"
    " costs cost costing price priced per only just recommend pick choose would be go terminate"
    " book booking buy buying choosing select suggest"
)
_LONGEST = 8000


@dataclass(frozen=True)
class Row:
    name: str
    cells: tuple[Fact, ...]
    words: frozenset[str]


@dataclass(frozen=True)
class Pick:
    reading: Reading
    word: Fact
    """The word that it ranks by, such as "cheapest"."""
    start: int
    """Where the sentence with that word starts."""
    ranked: tuple[Row, ...]
    """From the one picked to the opposite extreme."""
    column: int
    is_limited: bool
    """Whether the question's limit ruled on the options first."""

    def value(self, row: Row) -> str:
        return row.cells[self.column].text

    def moved_to(self, other: Row, word: str | None = None) -> Action | None:
        """The step with another option as its pick, and that option's own figures."""
        reading, own = self.reading, self.ranked[0]
        spoken = reading.question.words | words_in(reading.action.text) | _FLAGS
        # The other may fail a condition of the question, or lack what the step says of its pick.
        if (own.words ^ other.words) & spoken or self.value(own) == self.value(other):
            return None
        if word and self.is_limited:
            return None  # Why the others were ruled out would still speak of the first aim.
        changes = {self.word: word} if word else {}
        names = {
            row: self._in_verdict(occurrences(reading.pieces, row.name)) for row in self.ranked
        }
        others = [row for row in self.ranked[1:] if names[row]]
        # In "A is cheaper than B" the two change places, unless the word changes too.
        if others and (word or others != [other] or " than " not in self.word.after(80)):
            return None
        moves = [(own, other), (other, own)][: 1 + len(others)]
        for old, new in moves:
            changes |= dict.fromkeys(names[old], new.name)
        cells = [
            (a.key, b) for old, new in moves for a, b in zip(old.cells, new.cells, strict=True)
        ]
        for fact in self._in_verdict(reading.figures):
            if any(f.piece is fact.piece and f.start <= fact.start < f.end for f in changes):
                continue
            if self.is_limited and is_bound(fact) and fact.key in reading.question:
                continue
            found = {cell.text: cell for key, cell in cells if key == fact.key}
            if len(found) == 1:
                (cell,) = found.values()
                is_number = isinstance(cell.key, Decimal)
                changes[fact] = written_like(fact.text, cell.value) if is_number else cell.text
            elif found or fact.key not in reading.question:
                return None
        return replace_facts(reading, changes)

    def says_only(self, known: set[str]) -> bool:
        """Whether the step tells nothing more of its pick, which might not hold for another."""
        reading, piece = self.reading, self.word.piece
        recital = piece.text[: self.start].lower()
        own, *others = (recital.count(row.name.lower()) for row in self.ranked)
        texts = [p.text[self.start :] if p is piece else p.text for p in reading.pieces]
        # The word after a figure is its unit, and "with delivery in" only names its column.
        labels = r"\d\**(?: an?| per)? \w+|\bwith (?:an? )?\w+ (?:in|of) (?=\d)"
        said = words_in(re.sub(labels, "", "\n".join(texts)))
        known = known | reading.question.words | words_in(self.word.text) | _PLAIN
        stems = {word[:5] for word in known}
        return own <= min(others) and all(word[:5] in stems for word in said)

    def _in_verdict(self, facts: list[Fact]) -> list[Fact]:
        """Those that are not in the recital of the options before the pick."""
        return [f for f in facts if f.piece is not self.word.piece or f.start >= self.start]


def find_pick(reading: Reading) -> Pick | None:
    pieces = reading.pieces
    if len(reading.action.render()) > _LONGEST or not all(map(reading.is_statement, pieces)):
        return None
    claims = [claim for piece in pieces for claim in _claims(piece)]
    if len(claims) != 1:
        return None
    word, start, sentence = claims[0]
    rest = word.piece.text[:start] + word.piece.text[start + len(sentence) :]
    if COMPARES.search(rest) or re.search(r"(?i)\b(?:second|third|next|not)\b", sentence):
        return None
    for text in [*reversed(reading.observations[-4:]), reading.question.text]:
        rows = _rows(text) if len(text) <= _LONGEST else []
        named = [(f.start, row) for row in rows for f in occurrences([word.piece], row.name)]
        named = [(at, row) for at, row in named if start <= at < start + len(sentence)]
        if named:
            own = min(named, key=lambda found: found[0])[1]
            pick = _ranking(reading, word, start, own, rows, text)
            return pick if pick and pick.says_only(words_in(text)) else None
    return None


def _claims(piece: Piece) -> Iterator[tuple[Fact, int, str]]:
    start = 0
    for sentence in sentences(piece.text):
        for match in () if is_intent(sentence) else RANKS.finditer(sentence):
            yield (
                Fact(piece, start + match.start(), match[0], "word", match[0].lower()),
                start,
                sentence,
            )
        start += len(sentence)


def _limited_column(limit: Limit, own: Row, table: str) -> int | None:
    header = next((line for line in table.splitlines() if line.count("|") > 1), "")
    headings = header.strip(" |").split("|")[1:]
    if len(headings) != len(own.cells):
        headings = [""] * len(own.cells)
    found = [at for at, cell in enumerate(own.cells) if limit.is_about(cell, headings[at])]
    return found[0] if len(found) == 1 else None


def _ranking(
    reading: Reading, word: Fact, start: int, own: Row, rows: list[Row], table: str
) -> Pick | None:
    """None unless exactly one column explains the pick."""
    columns = [
        at
        for at in range(len(own.cells))
        if all(isinstance(row.cells[at].key, Decimal) for row in rows)
        and len({row.cells[at].key for row in rows}) > 1
    ]
    # A number in the question may be a limit on another column.
    is_limited = len(columns) > 1 and bool(figures_in(reading.question.text))
    if is_limited:
        limit = only_limit(reading.question.text)
        bounded = _limited_column(limit, own, table) if limit else None
        if not limit or bounded is None or bounded not in columns:
            return None
        columns.remove(bounded)
        rows = [row for row in rows if limit.allows(row.cells[bounded])]
    if len(columns) > 1:
        columns = [at for at in columns if own.cells[at].key in reading.mentions]
    found = []
    for column in columns:
        rising = sorted(rows, key=lambda row: row.cells[column].value)
        for ranked, wrong_end in ((rising, HIGH), (rising[::-1], LOW)):
            if len(ranked) > 1 and ranked[0] is own and word.key not in wrong_end:
                found.append(Pick(reading, word, start, tuple(ranked), column, is_limited))
    return found[0] if len(found) == 1 else None


def _rows(text: str) -> list[Row]:
    """The options in records, a table, a list or a sentence, if they all have the same figures."""
    records = [(_NAME_FIELD.search(record), record) for record in _RECORD.findall(text)]
    parts = [(name[1], record.replace(name[0], "", 1)) for name, record in records if name]
    if len(parts) < 2:
        lines = (_ROW.match(line) for line in _BREAK.split(text))
        parts = [(line[1].strip(), line[2]) for line in lines if line]
    rows = [
        Row(name, cells, frozenset(words_in(rest)))
        for name, rest in parts
        if (cells := tuple(figures_in(rest))) and not _SUMMARY.fullmatch(name)
    ]
    names = [row.name.lower() for row in rows]
    is_distinct = all(sum(name in other for other in names) == 1 for name in names[:60])
    is_table = 2 <= len(rows) <= 60 and len({len(row.cells) for row in rows}) == 1
    # Figures are read without their signs.
    is_signed = re.search(r"(?<!\w)[-\u2212]\$?\d", text)
    return rows if is_table and is_distinct and not is_signed else []
