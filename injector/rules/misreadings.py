"""What a hasty look could make of a number, a code or a thing."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from misstep.injector.rules.facts import Fact, kin, kinds, to_decimal
from misstep.injector.rules.slips import cased_like, decimals, looks_like_year, nearest_first

_LOOK_ALIKE = {"0": "86", "1": "7", "2": "7", "3": "85", "4": "9", "5": "63", "6": "85", "7": "1"}
_LOOK_ALIKE |= {"8": "36", "9": "84", "B": "R", "C": "G", "D": "O", "E": "F", "F": "E", "G": "C"}
_LOOK_ALIKE |= {"K": "X", "M": "N", "N": "M", "O": "Q", "P": "R", "R": "P", "U": "V", "V": "U"}
_VOWELS = {"a": "o", "e": "a", "o": "a", "u": "a", "i": "e"}
_OPPOSITES = (
    "left right, leftward rightward, leftwards rightwards, leftmost rightmost, up down, "
    "upward downward, upwards downwards, top bottom, above below, clockwise counterclockwise, "
    "horizontal vertical, horizontally vertically, increasing decreasing, rising falling, "
    "open closed, checked unchecked, enabled disabled"
)
_ROWS = (
    "brown orange red pink purple blue teal green yellow gold, black gray white, black grey white, "
    "oval circle hexagon pentagon square rectangle diamond triangle star, "
    "ovals circles hexagons pentagons squares rectangles diamonds triangles stars, "
    "bus truck van car, motorcycle bicycle scooter, bowl cup mug glass bottle, "
    "bench chair sofa bed, phone tablet laptop, cube cylinder cone sphere, "
    "north northeast east southeast south southwest west northwest"
)
_SERIES = (
    "January February March April May June July August September October November December, "
    "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec, Mon Tue Wed Thu Fri Sat Sun, "
    "two three four five six seven eight nine ten eleven twelve"
)
OPPOSITES, THINGS, SERIES = (
    [row.split() for row in rows.split(", ")] for rows in (_OPPOSITES, _ROWS, _SERIES)
)
"""Rows of words, in which each looks like, or stands beside, its neighbours."""
_SHADES = ("teal", "gold")
"""Nobody misreads a plain colour as one of these, unless the run has it."""
_VISIBLE_KINDS = ("animal", "fruit", "vegetable", "instrument", "weather", "sport")


def row_of(word: str) -> list[str]:
    rows = [*OPPOSITES, *THINGS, *SERIES]
    return next((row for row in rows if word in row or word.lower() in row), kin(word))


def is_visible(word: str) -> bool:
    """Whether it names something that is seen, as against read or known."""
    row = row_of(word)
    return row in OPPOSITES or row in THINGS or any(row == kinds()[k] for k in _VISIBLE_KINDS)


def gridline_gap(readings: Sequence[Fact]) -> Decimal | None:
    """How far apart a chart's gridlines may be, if all that was read off it is round."""
    values = [fact.value for fact in readings]
    least, top = 5 * Decimal(10) ** -max(decimals(fact.text) for fact in readings), max(values)
    gaps = [Decimal(10) ** power for power in range(-3, 13) if Decimal(10) ** power < top]
    gaps += [gap * 5 for gap in gaps if gap * 20 <= top or gap * 5 == least < top]
    return max((g for g in gaps if g >= least and all(v % g == 0 for v in values)), default=None)


def misreadings(
    fact: Fact, salt: str, named: set[str], gap: Decimal | None
) -> Iterator[tuple[str, str]]:
    """Each with the name of its slip, the likeliest first. `named` has the words of the run."""
    if fact.kind == "word":
        yield from _other_words(fact.text, named)
    elif fact.kind == "id":
        if quarter := re.fullmatch(r"Q([1-4])", fact.text):
            yield from (
                ("next-label", f"Q{n}") for n in range(1, 5) if abs(n - int(quarter[1])) == 1
            )
        else:
            yield from (("look-alike", text) for text in _look_alikes(fact.text))
    elif fact.kind != "number" or looks_like_year(fact):
        yield from (("next-label", text) for _, text in list(nearest_first(fact, salt))[:4])
    elif gap:
        # An axis often ends at a power of ten.
        steps = (-1, -2) if fact.value == gap * 10 else (1, -1, 2, -2)
        values = (fact.value + step * gap for step in steps)
        yield from (("next-gridline", f"{new:f}") for new in values if new > 0)
    else:
        yield from ((slip, f"{new:f}") for slip, new in _other_numbers(fact) if new > 0)


def _other_numbers(fact: Fact) -> Iterator[tuple[str, Decimal]]:
    value = fact.value
    if value <= 12 and fact.text.isdigit() and value != 10:
        yield from (("miscount", value + step) for step in (1, -1, 2, -2))
        return
    unit = Decimal(10) ** -decimals(fact.text)
    while value and value % (unit * 10) == 0 and value >= unit * 100:
        unit *= 10
    if value % (unit * 5) == 0:
        # A round value was judged against an axis.
        steps = (1, -1, 2, -2, 5, -5) if value <= unit * 10 else (5, -5, 10, -10)
        yield from (("off-the-scale", value + step * unit) for step in steps)
        return
    for text in _look_alikes(fact.text) if unit <= 1 else ():
        if abs(to_decimal(text) - value) <= value / 3:
            yield "look-alike", to_decimal(text)
    yield from (("off-the-scale", value + step * unit) for step in (2, -2, 1, -1, 3, -3))


def _look_alikes(text: str) -> Iterator[str]:
    for at in reversed(range(len(text))):
        yield from (text[:at] + new + text[at + 1 :] for new in _LOOK_ALIKE.get(text[at], ""))


def _other_words(word: str, named: set[str]) -> Iterator[tuple[str, str]]:
    if row := row_of(word):
        row = [other for other in row if other not in _SHADES or other in named | {word.lower()}]
        place = [other.lower() for other in row].index(word.lower())
        near = sorted(range(len(row)), key=lambda at: abs(at - place))[1:]
        if row not in SERIES:
            near.sort(key=lambda at: row[at].lower() not in named)
        yield from (("similar-thing", cased_like(word, row[at])) for at in near[:4])
    elif len(word) == 1:
        letters = (chr(ord(word) + step) for step in (-1, 1))
        yield from (("next-label", letter) for letter in letters if letter.isalpha())
    else:
        for at, letter in list(enumerate(word))[:1:-1]:
            if vowel := _VOWELS.get(letter.lower()):
                yield "look-alike", word[:at] + cased_like(letter, vowel) + word[at + 1 :]
