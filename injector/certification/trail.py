"""The trail of a wrong number: which of a fork's later numbers it explains, step by step."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from misstep.injector.certification.sums import Shift, is_passed_on, is_worked_out
from misstep.injector.certification.turns import Turn

_MOST_SHIFTS = 24
_MOST_VALUES = 12
_MOST_TERMS = 60


class Trail:
    """The numbers that differ between seed and fork, as far as the wrong action explains them."""

    def __init__(
        self,
        given: set[float],
        in_seed: set[float],
        slipped: list[Turn],
        stateful: frozenset[str],
        seed: list[Turn],
        now: Turn,
    ) -> None:
        """`seed` is from the injected step on, and `now` is the fork's turn there."""
        was, *self._to_come = seed
        self._given, self._in_seed, self._stateful = given, in_seed, stateful
        self._slipped = slipped
        injected = _replaced(was.said, now.said)
        self.shifts = injected + _replaced(was.got, now.got)
        self._first = {old for old, _ in injected}
        self.is_taken_up = was.got != now.got
        self.is_clean = True
        """No later step has done anything of its own that others went on with."""
        self._strays: set[float] = set()
        self._in_state = self._stores(was, now)
        self._may_be_repaired = False
        """Until some call could have mended the state, results like the seed's say nothing."""
        self._returns = 0
        self.has_wavered = False
        """A tool's state has looked right again, so a later difference may be a fresh slip."""

    @property
    def is_back(self) -> bool:
        return self._returns >= 2

    def has_strayed(self, turn: Turn) -> bool:
        """Whether the turn ends on a number that nothing explains."""
        return bool(turn.said) and turn.said[-1] in self._strays

    def take(self, theirs: Turn | None, ours: Turn) -> None:
        self.is_clean &= self._strays.isdisjoint(ours.said)
        self.is_taken_up |= any(new in ours.said for _, new in self.shifts)
        self.is_clean &= not ours.mends or bool(theirs and theirs.mends)
        if not theirs:
            self._take_extra(ours)
            return
        self._pass_over_until(theirs)
        # A step that shows its working, with no wrong value in it, has made a slip of its own.
        is_linked = len(ours.said) < 3 or any(new in ours.said for _, new in self.shifts)
        if is_sounder := self._avoids_a_slip(theirs, ours):
            carried, strays = [] if ours.tools else [(theirs.said[-1], ours.said[-1])], set[float]()
            self.shifts += carried
        else:
            is_a_guide = ours.tools or not self._is_slipped(theirs)
            beside = ours.said if is_linked and is_a_guide else None
            carried, strays = self._account_for(theirs.said, ours.said, beside)
        if ours.tools or ours.results:
            is_seeds = is_sounder or theirs.action.same_as(ours.action)
            self.is_clean &= not strays and (bool(carried) or is_seeds)
            if not carried and not is_seeds:
                self._note_write(ours)
            self._in_state |= self._stores(theirs, ours)
            # Tools answer alike to like calls, so with no other change theirs follow from ours.
            if self.is_clean and not self.is_back:
                carried += _replaced(theirs.got, ours.got)
                self.shifts += carried
            else:
                carried += self._account_for(theirs.got, ours.got, ours.said + ours.got)[0]
        self._strays |= strays - self._in_seed
        self.is_taken_up |= bool(carried)
        self._note_return(theirs, ours, bool(carried))

    def explains(self, theirs: Sequence[float], ours: Sequence[float]) -> bool:
        known = set(self.shifts)
        carried, strays = self._account_for(theirs, ours, ())
        self.is_clean &= not known.isdisjoint(carried)
        return bool(carried) and not strays

    def _take_extra(self, ours: Turn) -> None:
        wrong = {new for _, new in self.shifts}
        self.is_clean &= not self._may_write(ours) and not (ours.tools and ours.said)
        self._strays |= set(ours.said) - self._in_seed - wrong
        self._note_write(ours)
        # A further call with the seed's own value is a repair, though no result may show it.
        if self._may_write(ours) and self._first & set(ours.said) and wrong.isdisjoint(ours.said):
            self._returns = 2

    def _note_write(self, ours: Turn) -> None:
        self._may_be_repaired |= self._in_state and self.is_taken_up and self._may_write(ours)

    def _pass_over_until(self, theirs: Turn) -> None:
        """A call that the fork leaves out is a slip of its own."""
        while self._to_come and (skipped := self._to_come.pop(0)) is not theirs:
            self.is_clean &= not self._may_write(skipped) or self._is_slipped(skipped)

    def _may_write(self, turn: Turn) -> bool:
        return not self._stateful.isdisjoint(turn.tools) and not turn.is_a_look

    def _is_slipped(self, theirs: Turn) -> bool:
        return any(turn is theirs for turn in self._slipped)

    def _avoids_a_slip(self, theirs: Turn, ours: Turn) -> bool:
        """Whether the seed's step is no guide, and the fork's is right by its own lights."""
        place = next((at for at, turn in enumerate(self._slipped) if turn is theirs), None)
        if place is None or not theirs.said or not ours.said:
            return False
        if ours.tools:
            repairs = self._slipped[place + 1 :]
            return any(t.tools != ours.tools and set(ours.said) <= set(t.said) for t in repairs)
        wrong, result = {new for _, new in self.shifts} - self._in_seed, ours.said[-1]
        terms = ours.said[: ours.said.index(result)]
        is_worked_on = not wrong.isdisjoint(terms) and is_worked_out(result, terms)
        return result not in self._in_seed and (result in wrong or is_worked_on)

    def _account_for(
        self, theirs: Sequence[float], ours: Sequence[float], beside: Sequence[float] | None
    ) -> tuple[list[Shift], set[float]]:
        """The shifts among these numbers that follow from earlier ones, and the numbers left."""
        gone = list(Counter(theirs) - Counter(ours))[-_MOST_VALUES:]
        carried, strays = [], set()
        for new in list(Counter(ours) - Counter(theirs))[-_MOST_VALUES:]:
            # A step that gives the wrong value beside the right one is correcting it.
            olds = (old for old in gone if old not in ours or self._is_aside(old, theirs, ours))
            shift = next((s for old in olds if self._follows(s := (old, new), beside)), None)
            if shift:
                carried.append(shift)
                self.shifts.append(shift)
            elif all(new != known for _, known in self.shifts):
                strays.add(new)
        return carried, strays

    def _is_aside(self, old: float, theirs: Sequence[float], ours: Sequence[float]) -> bool:
        return old in self._given and theirs[-1] != ours[-1]

    def _follows(self, shift: Shift, factors: Sequence[float] | None) -> bool:
        """Whether the same sum, on a shifted value, would move its result just so."""
        old = shift[0]
        # A value that is only repeated comes of no sum, and a fresh slip may move it as far.
        is_repeated = old in self._given or any(old == before for before, _ in self.shifts)
        if factors is None or self.is_back or (is_repeated and len(factors) < 3):
            return shift in self.shifts
        known = {*factors, *list(self._given)[:_MOST_TERMS]}
        recent = {*self.shifts[:4], *self.shifts[-_MOST_SHIFTS:]}
        return any(is_passed_on(earlier, shift, factors, known) for earlier in recent)

    def _note_return(self, theirs: Turn, ours: Turn, is_carrying: bool) -> None:
        # What a tool keeps is put right only when a tool says so.
        seen, was = (ours.got, theirs.got) if self._in_state else (ours.said, theirs.said)
        back = {old for old, _ in self.shifts}.intersection(seen, was)
        if is_carrying:
            self._returns = 0
        elif back:
            self.is_clean &= back <= self._given
            # A value that the run had been given may turn up by chance, so once is not enough.
            self._returns += 1 if back <= self._given else 2
        elif seen and seen == was and (self._returns or self._may_be_repaired):
            self._returns += 1
        self.has_wavered |= self._in_state and self._returns > 0

    def _stores(self, theirs: Turn, ours: Turn) -> bool:
        is_stateful = not self._stateful.isdisjoint([*ours.tools, *theirs.tools])
        return is_stateful and not theirs.action.same_as(ours.action)


def _replaced(theirs: Sequence[float], ours: Sequence[float]) -> list[Shift]:
    blocks = SequenceMatcher(None, theirs[-200:], ours[-200:], autojunk=False).get_opcodes()
    return [
        (old, new)
        for change, a, b, c, d in blocks
        if change == "replace"
        for old, new in zip(theirs[-200:][a:b][::-1], ours[-200:][c:d][::-1], strict=False)
        if old != new
    ][::-1]
