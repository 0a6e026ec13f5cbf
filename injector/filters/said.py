"""A piece of prose as terms, and what its words are weighed against."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import pairwise

from misstep.grading.prose import marked_answers
from misstep.injector.filters.terms import CORRECT, NOT, Clause, Term, clauses, terms
from misstep.injector.writing import Situation
from misstep.taxonomy import Mode

ARITHMETIC = ("plus", "minus", "times", "divide")
_CONTEXT = 20_000


class Context:
    def __init__(self, situation: Situation, mode: Mode) -> None:
        self.situation = situation
        self.must_assert = mode.family in ("Perception", "Reasoning")
        """Whether the mode is a wrong claim, which saying less of what is known cannot be."""
        self.is_about_figures = bool({"number", "location"} & set(mode.needs))

    @cached_property
    def asked(self) -> set[Term]:
        return set(terms(self.situation.task.question[:_CONTEXT]))

    @cached_property
    def observed(self) -> set[Term]:
        """What the agent learnt in the run, beyond the question."""
        messages = self.situation.prompt.messages
        texts = [message.text[:_CONTEXT] for message in messages if message.role != "system"]
        return set(terms("\n".join(texts)[-_CONTEXT:])) - self.asked


class Said:
    def __init__(self, text: str, measures: Mapping[str, Term] | None = None) -> None:
        """`measures` has the terms to use for amounts that another text gives in other units."""
        self.text = text
        self.clauses = [
            tuple((measures or {}).get(term.measure, term) for term in clause)
            for clause in clauses(text)
        ]
        self.terms = [term for clause in self.clauses for term in clause]
        self.weighty = {term for term in self.terms if term.has_weight}
        self.values = [term for term in self.terms if term.is_value]
        self.measures = {term.measure: term for term in self.terms if term.measure}

    @cached_property
    def statements(self) -> Counter[Clause]:
        """Clauses, cut again at each "and" that joins two, with sums and lists in one order."""
        return Counter(_settled(part) for clause in self.clauses for part in _parts(clause))

    @cached_property
    def conclusion(self) -> set[Term]:
        marks = marked_answers(self.text[-2000:])
        return {t for t in terms(marks[-1].main_clause().text) if t.is_value} if marks else set()

    @cached_property
    def operations(self) -> set[tuple[Term, Term, Term]]:
        row = [term for term in self.terms if term.key != "by"]
        return {
            (left, sign, right)
            for left, sign, right in zip(row, row[1:], row[2:], strict=False)
            if sign.key in ARITHMETIC and left.kind == right.kind == "number"
        }

    @cached_property
    def listed(self) -> set[Term]:
        """Values that stand in a row with another of their kind."""
        row = [term for term in self.terms if term.key not in ("and", "or")]
        return {t for a, b in pairwise(row) if a.is_value and a.kind == b.kind for t in (a, b)}

    @cached_property
    def denials(self) -> int:
        """How many clauses deny something. "No, that is wrong: it is not prime" denies once."""
        denying = [
            {term for term in clause if term.has_weight}
            for clause in self.statements
            if clause.count(NOT) % 2
        ]
        return sum(not found <= {NOT, CORRECT} for found in denying) or min(1, len(denying))


def _parts(clause: Clause) -> Iterator[Clause]:
    start = 0
    for at, term in enumerate(clause):
        if term.key in ("and", "but", "while") and at - start > 1 and len(clause) - at > 2:
            yield clause[start:at]
            start = at + 1
    yield clause[start:]


def _settled(clause: Clause) -> Clause:
    row = list(clause)
    start = 0
    while start < len(row):
        end = start
        while end + 2 < len(row) and row[end + 1].key in ("and", "or", "plus", "times"):
            if row[end + 1] != row[start + 1]:
                break
            end += 2
        row[start : end + 1 : 2] = sorted(row[start : end + 1 : 2], key=lambda term: term.key)
        start = end + 1
    return tuple(row)
