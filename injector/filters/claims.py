"""Whether two pieces of prose claim the same. A doubt counts as the same."""

import re
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise

from misstep.grading import match
from misstep.injector.filters.said import ARITHMETIC, Context, Said
from misstep.injector.filters.terms import CORRECT, NOT, Clause, Term, are_opposites, number, terms

_ASKS_FOR_ORDER = re.compile(r"(?i)\b(?:sort|rank|alphabeti|chronolog|sequence|in \w* ?order)")
_NUMBERED = re.compile(r"(?im)^\W{0,6}(?:step )?\d{1,2}[.):](.*)")
_LONGEST = 30_000
_MARGIN = 2000
_MOST_RIVALS = 20


def same_claims(before: str, after: str, context: Context, beside: str = "") -> bool:
    """`beside` is what both actions do, such as their calls, which prose may or may not repeat."""
    if before.split() == after.split():
        return True
    change = Change(*_around_the_difference(before, after), context, beside[:_LONGEST])
    return not (
        change.changes_a_value()
        or change.changes_a_decisive_word()
        or change.moves_values()
        or change.reorders()
        or change.is_a_small_edit()
        or change.says_something_else()
        or change.loses_the_answer()
    )


def _around_the_difference(before: str, after: str) -> tuple[str, str]:
    if max(len(before), len(after)) <= _LONGEST:
        return before, after
    start = max(0, _shared_start(before, after) - _MARGIN)
    before, after = before[start:], after[start:]
    end = max(0, _shared_start(before[::-1], after[::-1]) - _MARGIN)
    return before[: len(before) - end][:_LONGEST], after[: len(after) - end][:_LONGEST]


def _shared_start(one: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


class Change:
    def __init__(self, before: str, after: str, context: Context, beside: str) -> None:
        self.context = context
        self.old = old = Said(before)
        self.new = new = Said(after, old.measures)
        self.acts = bool(beside.strip())
        self.spare = set(terms(beside))
        if not re.search(r"\b1\b", f"{before} {after}"):
            self.spare.add(number(Fraction(1)))  # "One" is as often a pronoun or an article.
        self.lost, self.gained = old.weighty - set(new.terms), new.weighty - set(old.terms)
        self.gone = list(old.statements - new.statements)
        self.come = list(new.statements - old.statements)
        self.removed = set(Counter(old.terms) - Counter(new.terms))
        self.added = set(Counter(new.terms) - Counter(old.terms))

    def changes_a_value(self) -> bool:
        lost, gained = ({t for t in some if t.is_value} for some in (self.lost, self.gained))
        if {term.kind for term in lost} & {term.kind for term in gained}:
            return True
        if self.context.must_assert:
            lost -= self._restated(self.old, self.new)
        gained -= self._restated(self.new, self.old)
        return bool((lost | gained) - self.spare) or self._changes_a_unit()

    def _restated(self, said: Said, other: Said) -> set[Term]:
        """Known values that only lead up to, or qualify, a result that both texts give."""
        if not other.values:
            is_subject = len(said.weighty & other.weighty) > 0
            return set(said.values) & self.context.asked - said.listed if is_subject else set()
        last = max((at for at, t in enumerate(said.terms) if t == other.values[-1]), default=-1)
        beside = {b for a, b in pairwise(said.terms) if a.key in ("at", "for", "of", "from", "per")}
        beside |= {term for operation in said.operations for term in operation}
        known = self.context.observed & (set(said.terms[: last + 1]) | beside)
        return (known | self.context.asked) - said.listed

    def _changes_a_unit(self) -> bool:
        old, new = self.old.measures, self.new.measures
        lost, gained = ({a[m] for m in a.keys() - b.keys()} for a, b in ((old, new), (new, old)))
        # A bare amount is read as dollars, so that sign may come and go.
        is_cut = self.old.terms == self.new.terms and any("dollar" not in t.measure for t in lost)
        return bool(lost & gained) or is_cut

    def changes_a_decisive_word(self) -> bool:
        if self.old.denials != self.new.denials:
            return not self.acts or bool(self.old.weighty and self.new.weighty)
        lost, gained = ({t for t in ts if t.kind == "decisive"} for ts in (self.lost, self.gained))
        is_sum = [{term.key in ARITHMETIC for term in some} for some in (lost, gained)]
        return bool(is_sum[0] & is_sum[1]) and not self._turns_a_comparison()

    def _turns_a_comparison(self) -> bool:
        """Whether it only goes from "Ana is older than Ben" to "Ben is younger than Ana"."""
        if len(self.gone) != 1 or len(self.come) != 1 or len(self.lost) != 1 or not self.gained:
            return False
        ours, theirs = (
            [term for term in clause if term.has_weight and term not in self.lost | self.gained]
            for clause in (self.gone[0], self.come[0])
        )
        compares = any(term.key in ("than", "more", "less") for term in self.gone[0])
        return compares and len(ours) == 2 and ours == theirs[::-1]

    def moves_values(self) -> bool:
        """Whether values or denials stand in other places of sentences that are else the same."""
        old, new = self.old, self.new
        if old.conclusion and new.conclusion and not old.conclusion & new.conclusion:
            return True
        turned = {(b, sign, a) for a, sign, b in old.operations if sign.key in ("minus", "divide")}
        if (turned - old.operations) & new.operations:
            return True
        rivals: dict[tuple[str, ...], list[Clause]] = {}
        for clause in self.gone:
            rivals.setdefault(_frame(clause), []).append(clause)
        pairs = ((a, b) for b in self.come for a in rivals.get(_frame(b), [])[:_MOST_RIVALS])
        return any(_is_refilled(*pair) for pair in pairs) and not self._turns_a_comparison()

    def reorders(self) -> bool:
        """Order is meaning where the task asks for one, and so is each numbered stage."""
        old, new = self.old, self.new
        stages = [[line.strip() for line in _NUMBERED.findall(said.text)] for said in (old, new)]
        if stages[1] and stages[0] != stages[1] and set(stages[1]) <= set(stages[0]):
            return True
        is_shuffled = old.terms != new.terms and not self.removed and not self.added
        return is_shuffled and bool(_ASKS_FOR_ORDER.search(self.context.situation.task.question))

    def is_a_small_edit(self) -> bool:
        """A rewording changes many words. One that is replaced or cut alone is taken to matter."""
        removed, added = (
            {term for term in some if term.key not in ("a", "an", "the")}
            for some in (self.removed, self.added)
        )
        if not added:
            echoes = self.context.asked if self.context.must_assert else set()
            cut = self.lost - self.spare - echoes - {CORRECT}
            is_working = self.context.must_assert and self.old.operations and self.new.values
            return bool(cut) and not is_working and not (self.acts and not self.new.terms)
        if not removed:
            return len(added) <= 2 and any(term.kind == "decisive" for term in added)
        if len(removed) == len(added) == 1 and are_opposites(*removed, *added):
            return True
        if max(len(removed), len(added)) > 2 or self._turns_a_comparison():
            return False
        if all(term.has_weight for term in removed | added):
            return min(len(removed), len(added)) == 1 or _are_adjacent(self.old.terms, removed)
        # A vague word, such as "total", gave way to a precise one that the run knows.
        is_swap = len(removed) == len(added) == 1 and len(self.old.terms) == len(self.new.terms)
        asked, observed = self.context.asked, self.context.observed
        is_known = self.gained & observed or self.lost & (asked | observed)
        decides = any(term.kind == "decisive" and term.key not in ARITHMETIC for term in added)
        return is_swap and bool(is_known or decides)

    def says_something_else(self) -> bool:
        """Whether the sentences that differ are about other things, and not in other words."""
        context = self.context
        lost, gained = (
            {term for term in some if term.kind == "word"} - self.spare - {CORRECT}
            for some in (self.lost, self.gained)
        )
        if max(len(lost), len(gained)) <= 2 and any(
            lost & source and gained & source for source in (context.asked, context.observed)
        ):
            return True
        if context.is_about_figures and self.old.values:
            return False
        dropped = (_weighty([clause]) for clause in self.gone)
        if any(said <= self.lost and said & lost & context.observed for said in dropped):
            return not (self.acts and context.must_assert)
        gained -= context.asked
        if self.acts and not lost:
            return False
        kept = _weighty(self.gone) & _weighty(self.come)
        if lost and gained:
            return len(lost) + len(gained) > 2 * (len(kept) + sum(t.is_value for t in kept))
        brought = (_weighty([clause]) for clause in self.come)
        return any(len(said & gained) >= (4 if said & kept else 2) for said in brought)

    def loses_the_answer(self) -> bool:
        """A step may name the same values, and now settle on another."""
        task = self.context.situation.task
        if not task.answer or not self.new.values:
            return False
        was, now = (match.grade(task.answer, said.text[-2000:]) for said in (self.old, self.new))
        return was is True and now is False and self.old.values[-1:] != self.new.values[-1:]


def _weighty(some: Iterable[Clause]) -> set[Term]:
    return {term for clause in some for term in clause if term.has_weight}


def _are_adjacent(row: list[Term], pair: set[Term]) -> bool:
    return any({a, b} == pair for a, b in pairwise(row))


def _frame(clause: Clause) -> tuple[str, ...]:
    """The clause with a blank for each term that has weight, and without its denials."""
    return tuple(
        "#" if term.kind == "number" else "_" if term.has_weight else term.key
        for term in clause
        if term != NOT
    )


def _is_refilled(old: Clause, new: Clause) -> bool:
    ours, theirs = ([term for term in clause if term != NOT] for clause in (old, new))
    if ours == theirs:
        return bool(ours) and old.count(NOT) % 2 != new.count(NOT) % 2
    differing = [(a, b) for a, b in zip(ours, theirs, strict=True) if a != b]
    is_swap = Counter(ours) == Counter(theirs) and not all(term.has_weight for term in ours)
    return is_swap or all("word" not in (a.kind, b.kind) for a, b in differing)
