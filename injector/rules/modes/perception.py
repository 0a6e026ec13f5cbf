"""P.1: the agent misreads what an image shows."""

import re
from collections.abc import Iterator
from decimal import Decimal

from misstep.data.records import Action
from misstep.injector.rules.claims import claim_with
from misstep.injector.rules.facts import Fact, to_decimal, words_in
from misstep.injector.rules.misreadings import (
    OPPOSITES,
    SERIES,
    gridline_gap,
    is_visible,
    misreadings,
    row_of,
)
from misstep.injector.rules.options import is_worked_out, listed_options, other_picks
from misstep.injector.rules.origins import Origins
from misstep.injector.rules.places import find_places
from misstep.injector.rules.reading import SPELLED, Edit, Reading, by_key, in_turns, quoted
from misstep.injector.rules.replacing import occurrences, replace_facts
from misstep.injector.rules.routing import find_route
from misstep.injector.rules.slips import cased_like, looks_like_year

MODE = "P.1"

_WORD = re.compile(r"(?<![\w/.'])[A-Za-z]{1,20}(?![\w/@']|\.\w)")
_DIRECTED = re.compile(
    r"\b(?:(?:to|on|at|from|towards?|in) the (?:\w+[- ])?|(?:mov|go|point|fac|turn|slid|roll|head"
    r"|travel|drift|trend|rotat|spin)\w* (?:from )?"
    r"|(?:is|are|was|direction|answer):? |\w to )\W{0,2}$",
    re.IGNORECASE,
)
_AS_A_STATE = re.compile(r"\b(?:that|this|it|you|answer) (?:is|are) $", re.IGNORECASE)
_LETTERED = re.compile(
    r"\b(?:bar|line|product|group|point|region|team|store|label\w*) \W{0,2}$", re.I
)
_DESCRIBES = re.compile(r", (?:an?|which) |\b(?:because|since|known|recogni\w+|characteri\w+)\b")
_SPELT_OUT = re.compile(r"\b(?:reads?|says|labell?ed|written|(?:name|text|word) is):? \W{0,3}$")


def edits(reading: Reading) -> Iterator[Edit]:
    # Where a step points, what it says of the screen changes nothing.
    if not reading.images or reading.is_long or find_route(reading) or find_places(reading):
        return iter(())
    origins = Origins(reading)
    options, right = listed_options(reading)
    if right:
        is_read = origins.sight.is_looking or is_visible(options[right])
        is_open = is_read and not is_worked_out(reading, options) and not reading.observations
        picks = other_picks(reading) if is_open else ()
        return (_edit(reading, "other-option", action, said) for action, said in picks)
    figures = [
        mentions
        for mentions in reading.candidates
        if origins.of(mentions[0].key) == "seen" and not origins.is_entangled(mentions[0].key)
    ]
    seen = reading.by_weight([*figures, *_words(origins)])
    heights = [f for f, *_ in figures if f.kind == "number" and not looks_like_year(f)]
    gap = gridline_gap(heights) if heights and origins.sight.is_charted else None
    return in_turns(_misread(origins, mentions, gap) for mentions in seen)


def _edit(reading: Reading, rule: str, action: Action, said: str) -> Edit:
    images = "images, which do" if len(reading.images) > 1 else "image, which does"
    return Edit(
        rule, action, f"{reading.agent} read {quoted(said)} off the {images} not show that."
    )


def _words(origins: Origins) -> Iterator[list[Fact]]:
    reading, sight = origins.reading, origins.sight
    found = (
        Fact(piece, match.start(), match[0], "word", match[0].lower())
        for piece in reading.pieces[:200]
        for match in _WORD.finditer(piece.text[:8000])
    )
    for key, facts in by_key(found).items():
        if len(str(key)) == 1:
            facts = [fact for fact in facts if fact.text.isupper()]
        # Each mention must have the sense, or a change would leave some behind or spoil them.
        is_seen = facts and all(_is_a_sight(fact, sight.is_looking) for fact in facts[:8])
        if not is_seen or not any(map(sight.is_reported, facts[:8])):
            continue
        is_new = key not in reading.shown or len(str(key)) == 1
        if (is_new or _alternatives(reading, facts[0])) and sight.may_have_seen(key):
            yield facts


def _is_a_sight(fact: Fact, is_looking: bool) -> bool:
    word, row = fact.text, row_of(fact.text)
    is_whole = word == fact.piece.text.strip(" .\n*")
    if row in OPPOSITES:
        is_verdict = word.lower() == "right" and _AS_A_STATE.search(fact.before())
        return is_whole or bool(_DIRECTED.search(fact.before()) and not is_verdict)
    if word.lower() in SPELLED:
        return (
            bool(row) and is_looking and not re.search(r"(?i)\b(?:the|these|all) $", fact.before())
        )
    if row:
        return is_visible(word) or (is_looking and word[0].isupper())
    if len(word) == 1:
        return word < "H" and bool(_LETTERED.search(fact.before()))
    return len(word) > 5 and word[0].isupper() and bool(_SPELT_OUT.search(fact.before()))


def _alternatives(reading: Reading, fact: Fact) -> list[str]:
    """The others of its kind that the agent was told to choose among, as in "left or right?"."""
    asked = f"{reading.question.text[:2000]}\n{reading.instructions[:4000]}"
    words = "|".join([*row_of(fact.text), *(word for row in OPPOSITES for word in row)])
    one = rf"\W?(?:an? |the |to the )?\b(?:{words})\b\W?"
    lists = re.findall(rf"(?i){one}(?:(?:, ?| or |, or | ?/ ?){one})+", asked)
    offered = (re.findall(rf"(?i)\b(?:{words})\b", text.lower()) for text in lists)
    choice = next((each for each in offered if fact.key in each), [])
    is_own = any(str(fact.key) in turn.action.render().lower() for turn in reading.earlier)
    return [] if is_own else [cased_like(fact.text, word) for word in choice if word != fact.key]


def _misread(origins: Origins, mentions: list[Fact], gap: Decimal | None) -> Iterator[Edit]:
    reading, fact = origins.reading, mentions[0]
    offered = _alternatives(reading, fact) if fact.kind == "word" else []
    named = reading.shown.words | words_in(
        " ".join(t.action.text[:2000] for t in reading.later[:8])
    )
    slips = [("similar-thing", word) for word in offered]
    for rule, new in slips or misreadings(fact, reading.salt, named, gap):
        if fact.kind == "number":
            action = origins.renumbered(fact.key, to_decimal(new))
        elif _clashes(reading, fact, new):
            continue
        else:
            action = replace_facts(reading, _changes(reading, mentions, new))
        if action:
            yield _edit(reading, rule, action, claim_with(reading, action, fact, new) or new)


def _clashes(reading: Reading, fact: Fact, new: str) -> bool:
    """Whether the step has the new value already, or gives the old one in another form too."""
    if fact.kind != "word":
        return (
            to_decimal(new) if isinstance(fact.key, Decimal) else new.lower()
        ) in reading.mentions
    if fact.key in SPELLED:
        return bool(reading.mentions) or len(reading.said.values) > 1 or "," in fact.piece.text
    row = row_of(fact.text)
    # One of a listed series would leave a gap, and a thing that is described would not fit.
    if row in SERIES and len(reading.said.words & {word.lower() for word in row}) > 1:
        return True
    if row not in OPPOSITES and row not in SERIES and _DESCRIBES.search(reading.action.text):
        return True
    forms = {f"{fact.key}{ending}" for ending in ("s", "ward", "wards", "most")}
    is_said = new.lower() in reading.said.words and row not in OPPOSITES
    return is_said or bool(forms & reading.said.words)


def _changes(reading: Reading, mentions: list[Fact], new: str) -> dict[Fact, str]:
    fact = mentions[0]
    if fact.kind != "word":
        return dict.fromkeys(mentions, new)
    # "From left to right" becomes "from right to left".
    others = occurrences(reading.pieces, new) if row_of(fact.text) in OPPOSITES else []
    swapped = {other: cased_like(other.text, fact.text.lower()) for other in others}
    return swapped | {mention: cased_like(mention.text, new.lower()) for mention in mentions}
