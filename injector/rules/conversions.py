"""Where a step converts between units, and the wrong factor that it could use."""

import re
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction

from misstep.grading.quantities import UNITS, Unit
from misstep.injector.rules.facts import Fact, figures_in, words_in
from misstep.injector.rules.origins import Origins

_CONFUSED = {10: (100,), 12: (10,), 16: (12, 10), 24: (12,), 60: (100,), 100: (10, 1000)}
_CONFUSED |= {1000: (100, 10000), 3600: (360, 60)}
"""For each factor between two units, those that are taken for it."""


def unit_slips(origins: Origins) -> Iterator[tuple[Fact, Decimal]]:
    """A factor or a converted amount, with what it becomes."""
    reading = origins.reading
    for equation in origins.equations[-20:]:
        line = equation.result.lead + equation.result.after(40).partition("\n")[0]
        units = _units_in(f"{line} {reading.question.text[:2000]}")
        named = [unit for unit in _units_in(line) if unit.measures != "share"]
        # Nobody takes a year for ten months.
        factors = {_factor(a, b) for a in named for b in units if UNITS["year"] not in (a, b)}
        for fact in equation.operands:
            is_factor = re.search(r"[*/x\u00d7]|times|div", fact.before(8) + fact.after(3))
            # To state a wrong factor as a fact would be R.1.
            is_unsaid = len(reading.mentions.get(fact.key, ())) == 1
            is_unsaid &= not _units_in(" ".join(fact.after().split()[:1]))
            is_own = fact.key not in reading.shown and fact.value in factors
            if is_factor and is_unsaid and is_own and not re.match("%| percent", fact.after()):
                yield from ((fact, Decimal(wrong)) for wrong in _CONFUSED.get(int(fact.value), ()))
    if not origins.equations:
        yield from _unshown(origins)


def _unshown(origins: Origins) -> Iterator[tuple[Fact, Decimal]]:
    """As in "1.5 hours is 90 minutes"."""
    reading = origins.reading
    given = [*reading.figures[:40], *figures_in(reading.question.text[:2000])]
    amounts = [(fact, unit) for fact in given if (unit := _unit_of(fact))]
    for fact, unit in amounts:
        for source, other in amounts if fact.key not in reading.shown else ():
            factor = _factor(unit, other)
            is_converted = Fraction(source.value) * other.size == Fraction(fact.value) * unit.size
            if (
                is_converted
                and other != UNITS["year"]
                and source.key in reading.shown
                and source.value != 1
            ):
                for wrong in _CONFUSED.get(factor, ()):
                    new = source.value * wrong if unit.size < other.size else source.value / wrong
                    yield from [(fact, new)] if new == round(new, 4) else ()


def _factor(a: Unit, b: Unit) -> int:
    ratio = max(a.size, b.size) / min(a.size, b.size)
    return int(ratio) if a.measures == b.measures and ratio.denominator == 1 else 0


def _named(word: str) -> Unit | None:
    return None if word == "in" else UNITS.get(word) or UNITS.get(word.removesuffix("s"))


def _units_in(text: str) -> set[Unit]:
    words = {word for word in words_in(text) if len(word) > 1 and word != "second"}
    return {unit for word in words | ({"$"} & set(text)) if (unit := _named(word))}


def _unit_of(fact: Fact) -> Unit | None:
    if fact.kind != "number":
        return None
    noun = re.match(r" ?([A-Za-z]+)\b(?! ?(?:/|per ))", fact.after())
    return UNITS.get("$") if fact.before(1) == "$" else _named(noun[1].lower()) if noun else None
