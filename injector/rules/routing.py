"""Find where a step chooses who acts next, and what else it could have chosen."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from misstep.data.records import Action
from misstep.injector.rules import schemas
from misstep.injector.rules.facts import is_intent, sentences, words_in
from misstep.injector.rules.pieces import Piece, cut
from misstep.injector.rules.reading import ASIDE, Reading, plain
from misstep.injector.rules.replacing import occurrences

FINISH = re.compile(
    r"_*(?:finish(?:ed)?|end|done|stop|terminate|complete|exit|none|final(?:_answer)?)_*",
    re.IGNORECASE,
)
_ROUTE_KEY = re.compile(r"(?:next_?)?(?:speaker|agent|worker)|next|goto|(?:route|delegate)_to")
_ORDER_KEY = re.compile(r"(?:instruction|task|question|^request)(?!_(?:id|type|status))")
_ITEM = r"""["'`]?\b[\w-]{1,64}\b["'`]?"""
_SEPARATOR = r"(?:,? (?:or|and) |, ?| ?[|/] ?)"
_LIST = re.compile(rf"{_ITEM}(?:{_SEPARATOR}{_ITEM})+")
_OPENS_LIST = re.compile(r"(?:\b(?:from|one of|between|among|with)|:) ?[\[(]?$|\[$")
_ROLE = re.compile(r"^[-* ]*([\w-]{1,64})\**: (.{0,600})", re.MULTILINE)
REQUEST = re.compile(r"\b(?:please|(?:can|could|would) you)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Route:
    piece: Piece
    chosen: str
    options: tuple[str, ...]
    """The others, among them any word for finishing."""


def find_route(reading: Reading) -> Route | None:
    for piece in reading.pieces[:64]:
        for chosen in _choices(reading, piece):
            options = schemas.listed(reading.schema_of(piece), "enum")
            is_named_so = any(_ROUTE_KEY.fullmatch(str(part).lower()) for part in piece.path)
            if not options and (is_named_so or not reading.is_argument(piece)):
                options = _offered(reading, chosen)
            if options and (is_named_so or any(map(reading.agent_in, options))):
                others = (option for option in options if plain(option) != plain(chosen))
                return Route(piece, chosen, tuple(dict.fromkeys(others)))
    return None


def about_choice(reading: Reading, route: Route) -> list[Piece]:
    """The parts of the step that tell who is called on next. None, if nobody is."""
    # A ledger whose request is satisfied still names a speaker.
    is_over = any("satisfied" in str(p.path) and p.text == "true" for p in reading.pieces)
    if is_over or FINISH.fullmatch(route.chosen):
        return []
    # Its other entries tell of the past, where the name stays true.
    return [
        piece
        for piece in reading.pieces
        if piece.path[:-1] == route.piece.path[:-1] or "instruction" in str(piece.path)
    ]


def is_order(piece: Piece) -> bool:
    """Whether it is the field that tells a teammate what to do."""
    return bool(piece.path and _ORDER_KEY.search(str(piece.path[0]))) and piece.key != "reason"


def request_in(action: Action) -> str:
    """The order in a manager's JSON or call, or a message that does nothing but ask."""
    pieces = cut(action)
    if any(piece.path for piece in pieces):
        return next((p.text for p in pieces if is_order(p) and " " in p.text), "")
    parts = [part for part in sentences(action.text[:1000]) if part.strip()]
    asks = [part for part in parts if is_intent(part)]
    is_plain = len(action.text) < 600 and "```" not in action.text and 2 * len(asks) > len(parts)
    return action.text if is_plain and REQUEST.search(action.text) else ""


def asks_the_same(one: Action, other: Action) -> bool:
    """In much the same words, or with no request in either."""
    a, b = words_in(request_in(one)), words_in(request_in(other))
    return a == b or len(a & b) > 0.75 * min(len(a), len(b))


def described_roles(reading: Reading) -> dict[str, str]:
    """What the prompt says of each name, in lines such as `clerk: Knows the prices.`"""
    return dict(_ROLE.findall(_briefing(reading)))


def _briefing(reading: Reading) -> str:
    return "\n".join([reading.instructions, *(message.text for message in reading.messages[-1:])])


def _choices(reading: Reading, piece: Piece) -> Iterator[str]:
    text = piece.text.strip(" \n.*`'\"")
    if piece.form in ("code", "literal") or ASIDE.match(piece.key):
        return
    if re.fullmatch(r"[^\W\d][\w-]{0,63}", text):
        yield text
    elif piece.form == "prose" and len(text) < 200 and not reading.action.tool_calls:
        # A manager may wrap its choice in a sentence, but only if it was asked to choose.
        named = [agent for agent in reading.situation.agents if occurrences([piece], agent)]
        asked = "\n".join(message.text[-600:] for message in reading.messages[-1:])
        if len(named) == 1 and re.search(r"next (?:role|speaker|agent)|(?:speak|act) next", asked):
            yield named[0]


def _offered(reading: Reading, chosen: str) -> list[str]:
    """The candidates that the prompt names beside the chosen one."""
    text, roles = _briefing(reading), described_roles(reading)
    options: list[str] = []
    for place in occurrences([Piece("prose", text, 0, len(text))], chosen)[:-40:-1]:
        window = place.before(600) + place.text + place.after(600)
        for found in _LIST.finditer(window):
            items = re.split(_SEPARATOR, found[0])
            names = [item.strip("\"'`") for item in items]
            is_introduced = _OPENS_LIST.search(window[max(0, found.start() - 12) : found.start()])
            is_closed = window[found.end() : found.end() + 1] in ".])\n;"
            sure = [
                name
                for item, name in zip(items, names, strict=True)
                if item != name
                or (is_introduced and is_closed)
                or name in roles
                or reading.agent_in(name)
            ]
            if chosen.lower() in map(str.lower, sure) and len(sure) > 1:
                options = sure
        if options:
            break
    if not options and reading.agent_in(chosen) and chosen in roles:
        # With no list, a manager's rule against the same speaker twice is unknown to us.
        previous = [turn.agent for turn in reading.earlier if turn.agent != reading.agent][-1:]
        options = [role for role in roles if reading.agent_in(role) and role not in previous]
    if not options and not reading.agent_in(chosen):
        return []
    return options + _finish_words(reading)


def _finish_words(reading: Reading) -> list[str]:
    own = [turn.action for turn in reading.later if turn.agent == reading.agent][-1:]
    said = [piece.text.strip() for action in own for piece in cut(action)]
    told = re.findall(
        r"(?:with|say|reply|respond|return|answer|or) \W?(FINISH|END)\b", reading.instructions
    )
    return [word for word in [*said, *told] if FINISH.fullmatch(word) and word.lower() != "none"]
