"""Words that say what a question is after, and what each could be misread as."""

import re
from collections.abc import Iterable


def _pairs(text: str) -> list[tuple[str, str]]:
    return [(a, b) for a, _, b in (pair.strip().partition("/") for pair in text.split(","))]


def _both_ways(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """A word's first pair gives its opposite."""
    return dict(reversed([way for a, b in pairs for way in ((a, b), (b, a))]))


def any_of(words: Iterable[str]) -> re.Pattern[str]:
    longest_first = sorted(words, key=lambda word: (-len(word), word))
    return re.compile(rf"\b(?:{'|'.join(longest_first)})\b", re.IGNORECASE)


# The first of each pair picks the lower number.
_SCALES = _pairs(
    "cheapest/most expensive, least expensive/most expensive, lowest/highest, smallest/largest,"
    "smallest/biggest, lowest/greatest, shortest/longest, shortest/tallest, lightest/heaviest,"
    "nearest/farthest, closest/furthest, coldest/warmest, coldest/hottest, earliest/latest,"
    "earliest/most recent, minimum/maximum, fewest/most, least/most, cheaper/more expensive,"
    "lower/higher, smaller/larger, smaller/bigger, shorter/longer, shorter/taller,"
    "lighter/heavier, closer/farther, fewer/more, less/more, lower/greater"
)
# Which end these pick depends on the column: an age or a year, a speed or a time.
_UNSIGNED = _pairs("newest/oldest, youngest/oldest, slowest/fastest, younger/older, slower/faster")
_QUALIFIERS = _pairs(
    "first/last, before/after, odd/even, ascending/descending, above/below, at least/at most,"
    "more than/less than, increase/decrease, including/excluding, northernmost/southernmost,"
    "westernmost/easternmost, west/east, north/south, uppercase/lowercase, positive/negative"
)
_QUANTITIES = _pairs(
    "average/median, area/perimeter, radius/diameter, width/height, revenue/profit,"
    "arrival/departure, imports/exports, gross/net, latitude/longitude, numerator/denominator"
)

LOW = {low for low, _ in _SCALES}
HIGH = {high for _, high in _SCALES}
EXTREMES = _both_ways([*_SCALES, *_UNSIGNED])
OPPOSITES = _both_ways(_QUALIFIERS) | EXTREMES
NEIGHBOURS = _both_ways(_QUANTITIES)

RANKS = any_of(EXTREMES)
COMPARES = re.compile(
    r"\b(?:than|enough|exceeds?|afford|within|better|best|worse|worst|cheaper|cheapest|yes"
    r"|highest|lowest|largest|smallest|correct|matches)\b",
    re.IGNORECASE,
)
"""A verdict in words, which a changed number could make untrue."""
