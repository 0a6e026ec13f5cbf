"""How the agents of a program usually write, going by its seeds."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from misstep.injector.planning.outlines import Form, Outline

_FIXED = 0.6
_RARE = 0.1


class Range:
    """The least and the most of each measure, in what has been seen."""

    def __init__(self) -> None:
        self._seen = 0
        self._least: tuple[int, ...] = ()
        self._most: tuple[int, ...] = ()

    def add(self, measures: tuple[int, ...]) -> None:
        self._seen += 1
        self._least = tuple(map(min, self._least or measures, measures))
        self._most = tuple(map(max, self._most or measures, measures))

    def holds(self, measures: tuple[int, ...]) -> bool:
        # A few samples understate the range.
        return all(
            least - (slack := self._slack(least, most)) <= value <= most + slack
            for value, least, most in zip(measures, self._least, self._most, strict=True)
        )

    def _slack(self, least: int, most: int) -> int:
        return most // (8 * self._seen) + 3 * (most - least) // (self._seen + 1)


class _Words:
    def __init__(self) -> None:
        self.steps = 0
        self._having: Counter[str] = Counter()

    def add(self, form: Form) -> None:
        self.steps += 1
        self._having.update(set(form.words))

    def share(self, word: str) -> float:
        return self._having[word] / self.steps


class Habits:
    def __init__(self) -> None:
        self._measures: defaultdict[Hashable, Range] = defaultdict(Range)
        self._words: defaultdict[Hashable, _Words] = defaultdict(_Words)
        """By turn, and by agent."""

    def add_seed(self, outline: Outline) -> None:
        for step, beat in enumerate(outline.beats):
            turn = _turn(outline, step)
            self._measures[turn].add(beat.form.measures)
            self._words[turn].add(beat.form)
            self._words[beat.agent].add(beat.form)

    def is_usual(self, outline: Outline, step: int, form: Form) -> bool:
        is_in_range = self._measures[_turn(outline, step)].holds(form.measures)
        return is_in_range and not self.breaks_a_formula(outline, step, form)

    def formula(self, outline: Outline, step: int) -> set[str]:
        """The fixed words of a step that is mostly made of such words."""
        own, of_turn = outline.beats[step].form.words, self._words[_turn(outline, step)]
        fixed = [word for word in own if of_turn.share(word) > _FIXED]
        return set(fixed) if of_turn.steps > 2 and len(fixed) >= _FIXED * len(own) else set()

    def breaks_a_formula(self, outline: Outline, step: int, form: Form) -> bool:
        """Among words that are always the same, a strange one shows, unless it fills a slot."""
        beat = outline.beats[step]
        own = beat.form.words
        if form.words == own or not (fixed := self.formula(outline, step)):
            return False
        fills_slots = len(form.words) == len(own) and fixed <= set(form.words)
        new = set(form.words).difference(own)
        return not fills_slots and any(self._words[beat.agent].share(w) < _RARE for w in new)


def _turn(outline: Outline, step: int) -> Hashable:
    """An agent writes alike when it does the same thing after the same agent."""
    return outline.beats[step].role, outline.beats[step - 1].agent if step else None
