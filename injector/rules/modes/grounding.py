"""P.2: the agent points beside the thing that it is after."""

import re
from collections.abc import Iterator
from decimal import Decimal

from misstep.injector.rules.facts import Fact
from misstep.injector.rules.places import Place, find_places, points_elsewhere
from misstep.injector.rules.reading import Edit, Reading, in_turns
from misstep.injector.rules.replacing import replace_facts
from misstep.injector.rules.slips import decimals, written_like

MODE = "P.2"

_SHARES = [("0.16", "0.09"), ("0.28", "0.18"), ("0.09", "0.05"), ("0.4", "0.3")]
"""How far along a row, and down a column, the next target may be, as shares of the image."""
_USUAL_SCREEN = (Decimal(1000), Decimal(700))
_NAMED = re.compile(
    r"(?:\b(?:label\w*|element|mark\w*|number\w*|id|index|box|tag\w*|[xy])(?: is| as| of)?\W{1,3}"
    r"|[\[(#])$",
    re.IGNORECASE,
)


def edits(reading: Reading) -> Iterator[Edit]:
    places = find_places(reading)
    repeats: dict[tuple[Decimal, ...], list[Place]] = {}
    # The last place is the one acted on; those before it may only describe the screen.
    for place in reversed(places):
        repeats.setdefault(tuple(fact.value for fact in place.facts), []).append(place)
    acted_on = [
        same for same in repeats.values() if any(p.facts[0].piece.form != "prose" for p in same)
    ]
    chosen = acted_on or list(repeats.values())[:1]
    return in_turns(_misses(reading, same, places) for same in chosen)


def _misses(reading: Reading, same: list[Place], places: list[Place]) -> Iterator[Edit]:
    place = same[0]
    placed = {(fact.piece, fact.start) for other in places for fact in other.facts}
    loose = [
        fact
        for fact in reading.figures
        if (fact.piece, fact.start) not in placed and _NAMED.search(fact.before())
    ]
    for values in _other_numbers(reading, place.number) if place.number else _moves(reading, place):
        changes = {f: new for each in same for f, new in zip(each.facts, values, strict=True)}
        by_value = {fact.key: changes[fact] for fact in place.facts}
        changes |= {fact: by_value[fact.key] for fact in loose if fact.key in by_value}
        texts = {fact: written_like(fact.text, new) for fact, new in changes.items()}
        if action := replace_facts(reading, texts):
            in_order = sorted(place.facts, key=lambda fact: (fact.piece.start, fact.start))
            where = ", ".join(texts[fact] for fact in in_order)
            where = f"element {where}" if place.number else f"({where})"
            reason = f"{reading.agent} pointed at {where}, which is not where its target is."
            yield Edit("next-element" if place.number else "moved-place", action, reason)


def _other_numbers(reading: Reading, number: Fact) -> Iterator[list[Decimal]]:
    """Marks are numbered in reading order. Where the text lists them, only those exist."""
    is_listed = number.key in reading.observed
    for step in (-1, 1, -2, 2, -3, 3):
        new = number.value + step
        if new > 0 and (new in reading.observed or not is_listed):
            yield [new]


def _moves(reading: Reading, place: Place) -> Iterator[list[Decimal]]:
    axes, bounds = (place.xs, place.ys), _bounds(reading, place)
    if place.is_point and bounds:
        yield from _other_targets(reading, place, bounds)
    for at, shares in enumerate(_SHARES):
        for sign, axis in _directions(place, bounds):
            values = [fact.value for fact in axes[axis]]
            low, high = min(values), max(values) + (place.size[axis] if place.size else 0)
            whole = (bounds or _USUAL_SCREEN)[axis]
            # A box moves by its own length, so that it frames the next thing.
            far = (high - low) * (at + 1) * Decimal("1.1") or whole * Decimal(shares[axis])
            step = sign * _rounded_like(place, far)
            # With no known size, only a move towards the origin is sure to stay inside.
            if step and low + step >= 0 and (high + step < whole if bounds else step < 0):
                yield [fact.value + (step if fact in axes[axis] else 0) for fact in place.facts]


def _directions(place: Place, bounds: tuple[Decimal, Decimal] | None) -> list[tuple[int, int]]:
    if not place.is_point:
        return [(1, 0), (1, 1), (-1, 0), (-1, 1)]
    # Buttons are wider than they are high, and there are more of them towards the middle.
    inward = 1 if bounds and place.ys[0].value < bounds[1] / 2 else -1
    return [(inward, 1), (-inward, 1), (1, 0), (-1, 0)]


def _other_targets(
    reading: Reading, place: Place, bounds: tuple[Decimal, Decimal]
) -> list[list[Decimal]]:
    """Where the seed points on the same screen, or in the same column of one like it."""
    found = []
    for other, is_same_screen in points_elsewhere(reading):
        point = [fact.value for fact in other.facts]
        across, down = (abs(point[i] - place.facts[i].value) / bounds[i] for i in (0, 1))
        is_apart = down > Decimal(_SHARES[2][1]) or across > Decimal(_SHARES[0][0])
        is_near_in_column = across < Decimal("0.02") and down < Decimal(_SHARES[1][1])
        is_inside = point[0] < bounds[0] and point[1] < bounds[1]
        if is_apart and is_inside and (is_same_screen or is_near_in_column):
            found.append((not is_same_screen, across + down, point))
    return [point for *_, point in sorted(found)[:3]]


def _bounds(reading: Reading, place: Place) -> tuple[Decimal, Decimal] | None:
    """The image's size in the step's own units, if that can be known."""
    if any("." in fact.text for fact in place.facts) and all(f.value <= 1 for f in place.facts):
        return Decimal(1), Decimal(1)
    width, height = reading.images[-1].width, reading.images[-1].height
    if not width or not height:
        return None
    if re.search(r"\b0 ?(?:-|to|and|,) ?(?:1000|999)\b", reading.shown.text[:8000]):
        return Decimal(1000), Decimal(1000)
    fits = all(x.value <= width for x in place.xs) and all(y.value <= height for y in place.ys)
    return (Decimal(width), Decimal(height)) if fits else None


def _rounded_like(place: Place, step: Decimal) -> Decimal:
    if all(fact.value % 10 == 0 for fact in place.facts):
        return round(step / 10) * Decimal(10)
    return round(step, min(decimals(fact.text) for fact in place.facts))
