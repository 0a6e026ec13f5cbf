"""Whether two pieces of prose claim the same. A doubt counts as the same."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from misstep.grading.prose import marked_answers
from misstep.injector.filters.terms import Clause, Term, clauses, terms
from misstep.injector.writing import Situation
from misstep.taxonomy import Mode

_ARITHMETIC = {"plus", "minus", "times", "divide"}
_ASKS_FOR_ORDER = re.compile(r"(?i)\b(?:sort|rank|alphabeti|chronolog|sequence|in \w* ?order)")
_NUMBERED = re.compile(r"(?im)^\W{0,6}(?:step )?\d{1,2}[.):](.*)")
_CONTEXT = 20_000


class Context:
    """What the words of a step are weighed against."""

    def __init__(self, situation: Situation, mode: Mode) -> None:
        self.situation = situation
        self.must_assert = mode.family in ("Perception", "Reasoning")
        """Whether the mode is a wrong claim, which saying less of the known cannot be."""

    @cached_property
    def asked(self) -> set[Term]:
        return set(terms(self.situation.task.question[:_CONTEXT]))

    @cached_property
    def observed(self) -> set[Term]:
        """What the agent learnt in the run, and the answer."""
        task, messages = self.situation.task, self.situation.prompt.messages
        texts = [message.text[:_CONTEXT] for message in messages if message.role != "system"]
        learnt = set(terms("\n".join(texts)[-_CONTEXT:])) - self.asked
        return learnt | set(terms((task.answer or "")[:200]))


class Said:
    def __init__(self, text: str) -> None:
        self.text = text
        self.clauses = clauses(text)
        self.terms = [term for clause in self.clauses for term in clause]
        self.weighty = {term for term in self.terms if term.kind != "light"}
        self.firm = {term for term in self.terms if term.is_firm}

    @property
    def conclusion(self) -> list[Term]:
        marks = marked_answers(self.text[-2000:])
        said = terms(marks[-1].main_clause().text) if marks else []
        return [term for term in said if term.is_firm]


def same_claims(before: str, after: str, context: Context, beside: str = "") -> bool:
    """`beside` is what both actions do, such as their calls, which prose may or may not repeat."""
    if before.split() == after.split():
        return True
    old, new, spare = Said(before), Said(after), set(terms(beside[:_CONTEXT]))
    return not (
        _firm_terms_differ(old, new, context, spare)
        or _units_differ(old, new)
        or _values_moved(old, new)
        or _order_differs(old, new, context)
        or _words_differ(old, new, context, spare)
    )


def _firm_terms_differ(old: Said, new: Said, context: Context, spare: set[Term]) -> bool:
    lost, gained = old.firm - new.weighty, new.firm - old.weighty
    if _denials(old) != _denials(new):
        return True
    if {term.kind for term in lost} & {term.kind for term in gained}:
        return True
    lost, gained = lost - spare, gained - spare
    if context.must_assert:
        lost -= _restated(old, new, context)
    gained -= _restated(new, old, context)
    return bool(lost or gained)


def _denials(said: Said) -> int:
    """Those of a verdict count once, since "No, that is wrong" denies one thing."""
    keys = [term.key for term in said.terms if term.kind != "light"]
    pairs = [pair for pair in pairwise([*keys, ""]) if pair[0] == "not" and pair[1] != "not"]
    doubled = any(
        [term.key for term in clause].count("not") == 2 and clause[-1].key == "correct"
        for clause in said.clauses
    )
    return len(set(pairs)) - doubled


def _restated(said: Said, other: Said, context: Context) -> set[Term]:
    """What only repeats the question, or shows the working, for a result that both give."""
    values = [term for term in said.terms if term.kind in ("number", "name")]
    if not other.weighty or not values:
        return set()
    repeated = {term for term in values if term in context.asked} - _listed(said)
    if values[-1] in other.firm and not any(term.key in _ARITHMETIC for term in other.firm):
        known = context.asked | context.observed
        for left, sign, right in _operations(said):
            repeated |= {sign, left, right} if {left, right} <= known else set()
    # The one value of a sentence is what it says, wherever it came from.
    return repeated if (said.weighty & other.weighty) - context.asked or other.firm else set()


def _listed(said: Said) -> set[Term]:
    """Values that stand in a row with another of their kind."""
    row = [term for term in said.terms if term.key not in ("and", "or")]
    return {t for a, b in pairwise(row) if a.is_firm and a.kind == b.kind for t in (a, b)}


def _operations(said: Said) -> list[tuple[Term, Term, Term]]:
    row = [term for term in said.terms if term.key != "by"]
    return [
        (left, sign, right)
        for left, sign, right in zip(row, row[1:], row[2:], strict=False)
        if sign.key in _ARITHMETIC and left.kind == right.kind == "number"
    ]


def _units_differ(old: Said, new: Said) -> bool:
    ours, theirs = ({(t, t.unit) for t in said.terms if t.unit} for said in (old, new))
    replaced = {term for term, _ in ours - theirs} & {term for term, _ in theirs - ours}
    return bool(replaced) or bool({unit for _, unit in ours} and not theirs and _is_cut(old, new))


def _is_cut(old: Said, new: Said) -> bool:
    """Whether a unit other than the usual dollar sign was all that went."""
    return old.terms == new.terms and any(t.unit not in ("", "1 dollars") for t in old.terms)


def _values_moved(old: Said, new: Said) -> bool:
    """Whether the same values now stand in each other's places."""
    if old.conclusion and new.conclusion and not set(old.conclusion) & set(new.conclusion):
        return True
    turned = {(b, sign, a) for a, sign, b in _operations(old) if sign.key in ("minus", "divide")}
    if (turned - set(_operations(old))) & set(_operations(new)):
        return True
    ours, theirs = (Counter(map(_settled, _statements(said))) for said in (old, new))
    gone, come = ours - theirs, theirs - ours
    frames = {_frame(clause) for clause in gone}
    return any(_frame(clause) in frames for clause in come if len(clause) > 1)


def _statements(said: Said) -> Iterable[Clause]:
    """Clauses, cut again at each "and" that joins two of them."""
    for clause in said.clauses:
        start = 0
        for at, term in enumerate(clause):
            if term.key == "and" and at - start > 1 and len(clause) - at > 2:
                yield clause[start:at]
                start = at + 1
        yield clause[start:]


def _settled(clause: Clause) -> Clause:
    """With the two sides of each "and", sum and product in one order."""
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


def _frame(clause: Clause) -> tuple[str, ...]:
    return tuple(
        term.key if term.kind == "light" else "#" if term.kind == "number" else "_"
        for term in clause
    )


def _order_differs(old: Said, new: Said, context: Context) -> bool:
    """Order is meaning in numbered stages, and where the task asks for one."""
    stages = [[line.strip() for line in _NUMBERED.findall(said.text)] for said in (old, new)]
    if stages[0] != stages[1] and sorted(stages[0]) == sorted(stages[1]):
        return True
    shared = old.weighty & new.weighty
    ours, theirs = ([t for t in said.terms if t in shared] for said in (old, new))
    is_shuffled = ours != theirs and Counter(old.terms) == Counter(new.terms)
    return is_shuffled and bool(_ASKS_FOR_ORDER.search(context.situation.task.question))


def _words_differ(old: Said, new: Said, context: Context, spare: set[Term]) -> bool:
    """Whether ordinary words were replaced, dropped or added in a way that says something else."""
    lost = old.weighty - new.weighty - old.firm - spare
    gained = new.weighty - old.weighty - new.firm - spare
    if lost and gained:
        kept = len(old.weighty & new.weighty)
        both_known = lost & context.asked and gained & context.asked
        return bool(lost & context.observed or both_known) or len(lost) + len(gained) > 2 * kept
    if lost:
        is_only_cut = not Counter(new.terms) - Counter(old.terms)
        return bool(lost & context.observed) or (is_only_cut and not context.must_assert)
    fresh = gained - context.asked
    return any(len(fresh.intersection(clause)) >= 2 for clause in new.clauses)
