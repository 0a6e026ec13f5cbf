"""Find where a step points in an image: a point, a box or a numbered element."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice

from misstep.injector.rules.facts import Fact
from misstep.injector.rules.pieces import Path, Piece
from misstep.injector.rules.reading import Reading

POINTING = re.compile(
    r"click|(?<![a-z])(?:tap|press|touch|hover|drag|swipe|crop|zoom|point(?:er)?|mouse|cursor)"
    r"(?![a-z])|move_?to|drag_?to|coord|bbox|bounding|_box|<box|pixel|button|\bicon",
    re.IGNORECASE,
)
_N = r"\d{1,5}(?:\.\d{1,8})?"
_NAME = r"""(?:[a-z_]{0,6}[xy]\d?["']? ?[=:] ?)?"""
_PAIR = rf"{_NAME}({_N}), ?{_NAME}({_N})"
_NUMBERS = re.compile(
    rf"[(\[] ?{_PAIR}(?:(?:, ?|\), ?\(){_PAIR})?(?= ?[)\]]|, ?[a-z'\"])"
    rf"""|\bx\d? ?[=:] ?["']?({_N})["']?(?:,? |,| and )y\d? ?[=:] ?["']?({_N})"""
    rf"|<(?:point|b?box)> ?({_N}),? ({_N})(?:,? ({_N}),? ({_N}))?",
    re.IGNORECASE,
)
_ELEMENT = re.compile(
    r"""\b(?:click|tap|hover|type|select|press)(?: on)?(?: the)? ?"""
    r"""(?:(?:element|mark|label|box)(?: number| id)? ?[\[(#]?|\[|\((?:\w{2,12}=)?["']?)"""
    r"(\d{1,4})(?![\w]|[.,] ?(?:y ?= ?)?\d)",
    re.IGNORECASE,
)
_LIST_KEY = re.compile(r"coord|point|position|location|box|region|crop|rect|cent(?:er|re)|^pos$")
_AXIS_KEY = re.compile(r"(?:(\w+)_)?([xy])(?:_?(?:[012]|min|max)|_(\w+))?|(left|right|top|bottom)")
_ELEMENT_KEY = re.compile(r"(?:element|mark|som|box)(?:_?(?:id|number|index|no))?")
_TARGET_KEY = re.compile(r"(?:\w+_)?(?:id|index|label|number|ref|target)|bid")
_MOST = 40


@dataclass(frozen=True)
class Place:
    """A point has one x and one y, a box up to two of each, and an element only its number."""

    xs: tuple[Fact, ...] = ()
    ys: tuple[Fact, ...] = ()
    number: Fact | None = None
    size: tuple[Decimal, Decimal] | None = None
    """The width and height of a box that is given by one corner."""

    @property
    def is_point(self) -> bool:
        return len(self.xs) == 1 and not self.size

    @property
    def facts(self) -> list[Fact]:
        corners = [fact for corner in zip(self.xs, self.ys, strict=True) for fact in corner]
        return [self.number] if self.number else corners


def find_places(reading: Reading) -> list[Place]:
    if not reading.images:
        return []
    said = reading.action.render()[:8000]
    is_pointing = bool(POINTING.search(f"{said} {reading.question.text[:2000]}"))
    places = list(_in_fields(reading, is_pointing))
    for piece in reading.pieces if is_pointing else ():
        places += islice(written_places(piece), _MOST)
    return places[:_MOST]


def points_elsewhere(reading: Reading) -> Iterator[tuple[Place, bool]]:
    """The points of nearby steps, each with whether its screen was the same as this step's."""
    seed, step = reading.situation.transcript, reading.situation.step
    screens, latest = [], [image.source for image in seed.images]
    for turn in seed.steps:
        latest += [image.source for image in turn.images]
        screens.append(latest[-1:])
        for result in turn.results:
            latest += [*result.repeats, *(image.source for image in result.images)]
    for turn in sorted(seed.steps, key=lambda turn: abs(turn.step - step))[1:13]:
        for place in find_places(Reading(replace(reading.situation, step=turn.step))):
            if place.is_point:
                yield place, screens[turn.step] == screens[step]


def written_places(piece: Piece) -> Iterator[Place]:
    for match in _NUMBERS.finditer(piece.text):
        facts = [_fact(piece, *match.span(at)) for at, n in enumerate(match.groups(), 1) if n]
        yield from _grouped(facts, piece.text[max(0, match.start() - 16) : match.start()])
    for match in _ELEMENT.finditer(piece.text):
        yield Place(number=_fact(piece, *match.span(1)))


def _fact(piece: Piece, start: int, end: int) -> Fact:
    return Fact(piece, start, piece.text[start:end], "label", Decimal(piece.text[start:end]))


def _grouped(facts: list[Fact], name: str) -> list[Place]:
    xs, ys = tuple(facts[::2]), tuple(facts[1::2])
    if "box_2d" in name:
        xs, ys = ys, xs  # Gemini's order.
    if len(facts) == 2 or re.search("(?i)drag|swipe", name):
        return [Place((x,), (y,)) for x, y in zip(xs, ys, strict=True)]
    if xs[1].value > xs[0].value and ys[1].value > ys[0].value:
        return [Place(xs, ys)]
    return [Place(xs[:1], ys[:1], size=(xs[1].value, ys[1].value))]


def _in_fields(reading: Reading, is_pointing: bool) -> Iterator[Place]:
    siblings: dict[tuple[int | None, Path], list[Fact]] = {}
    for piece in reading.pieces[:400]:
        if piece.path and re.fullmatch(_N, piece.text):
            fact = _fact(piece, 0, len(piece.text))
            siblings.setdefault((piece.call, piece.path[:-1]), []).append(fact)
    for (call, _), facts in siblings.items():
        tool = "" if call is None else reading.action.tool_calls[call].name
        key = facts[0].piece.key.lower()
        if isinstance(facts[0].piece.path[-1], int):
            is_named_so = _LIST_KEY.search(key) or (is_pointing and not key)
            if len(facts) in (2, 4) and is_named_so and key != "data_points":
                yield from _grouped(facts, key)
            continue
        if is_pointing or _LIST_KEY.search(str(facts[0].piece.path)):
            yield from _by_axis(facts, is_drag=bool(re.search("drag|swipe", tool)))
        beside = " ".join(p.text for p in reading.pieces[:40] if p.call == call and p.is_short)
        is_aimed = POINTING.search(f"{tool} {beside}")
        for fact in facts:
            key = fact.piece.key.lower()
            is_element = _ELEMENT_KEY.fullmatch(key) or (is_aimed and _TARGET_KEY.fullmatch(key))
            if is_element and fact.text.isdigit():
                yield Place(number=fact)


def _by_axis(facts: list[Fact], is_drag: bool) -> Iterator[Place]:
    named = {fact.piece.key.lower(): fact for fact in facts}
    groups: dict[str, tuple[list[Fact], list[Fact]]] = {}
    for key, fact in named.items():
        if (match := _AXIS_KEY.fullmatch(key)) and not re.search("scroll|delta|offset", key):
            is_x = (match[2] or match[4]) in ("x", "left", "right")
            groups.setdefault(match[1] or match[3] or "", ([], []))[not is_x].append(fact)
    width, height = (named.get(key) or named.get(key[0]) for key in ("width", "height"))
    for xs, ys in groups.values():
        if len(xs) != len(ys):
            continue
        if is_drag:
            yield from (Place((x,), (y,)) for x, y in zip(xs, ys, strict=True))
        else:
            size = (width.value, height.value) if width and height else None
            yield Place(tuple(xs), tuple(ys), size=size)
