"""Values that the run has superseded, and constraints that still stand."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from misstep.data.records import Action
from misstep.injector.rules.facts import Fact, kin, sentences, values_and_words, words_in
from misstep.injector.rules.pieces import Piece, cut
from misstep.injector.rules.reading import Reading, Source
from misstep.injector.rules.slips import looks_like_year

REVISES = re.compile(
    r"\b(?:actually|correction|corrected|updated?|revised|changed?|instead|make (?:that|it)|I meant"
    r"|moved|rescheduled|postponed|switch(?:ed)?|no longer|(?:is|are|it's) now"
    r"|now (?:costs?|ha[sv]e?)"
    r"|new (?:price|date|time|total|rate|address|deadline))\b",
    re.IGNORECASE,
)
_MOVES = re.compile(
    r"\b(?:r[ai]+sed|rose|risen|increased|decreased|dropped|fell|fallen|reduced|lowered|cut|gone|went)\b"
)
_MAY_REVISE = re.compile(
    rf"{REVISES.pattern}|{_MOVES.pattern}|\(was\b|previously|formerly| now |, not |rather than",
    re.IGNORECASE,
)
_WAS = re.compile(r"\b(?:was|were|previously|originally|formerly|used to \w+)(?: \w+)? \W?$")
_NOW = re.compile(r"[^.\d]{0,40}\bnow(?: \w+){0,2} \W?")
_REPLACES = re.compile(r"%?(?: \w+){0,2},? \(?(?:was|previously|formerly|(?:up|down) from):? \W?")
_RULES_OUT = re.compile(r"%?(?: \w+){0,2},? \(?(?:instead of|rather than|not)(?: on| at| in)? \W?")
_EMPTY_WORDS = words_in(
    "a an the i we you it s is are was be been has have had to of on at in for that this my our us "
    "so and but please sorry oh wait plan plans need want will now new make meant no longer just "
    "actually correction corrected update updated revised change changed instead moved switch "
    "rescheduled postponed switched same"
)
_MOMENTS = (["word", "time"], ["time", "word"], ["date", "time"])
_MOST = 40


class Revision(NamedTuple):
    old: Fact
    new: Fact


def find_revisions(reading: Reading) -> list[Revision]:
    """A teammate's correction counts once the agent has spoken since. Until then it is C.2's."""
    texts = [m.text[:4000] for m in reading.messages if m.role != "system" and "```" not in m.text]
    said = [sentence for text in texts[-_MOST:] for sentence in sentences(text)][-400:]
    spoken = (turn for turn in reading.earlier if not turn.action.tool_calls)
    own = [turn.step for turn in spoken if turn.agent == reading.agent]
    fresh = "\n".join(turn.action.render() for turn in reading.earlier[own[-1] + 1 if own else 0 :])
    cued = [at for at, text in enumerate(said) if _MAY_REVISE.search(text)]
    found = list(_between_results(reading))
    for at in cued[-12:]:
        if said[at].strip() not in fresh and not re.search(r"\?\W*$|\b[Ii]f\b", said[at]):
            earlier = said[:at]
            found += list(stated_revisions(said[at], earlier)) or _across(said[at], earlier)
    return [revision for revision in found if revision.old.key != revision.new.key]


def brings_back(reading: Reading, revisions: list[Revision], action: Action) -> bool:
    """Whether the action has a superseded value that the step did not have."""
    said = Source("\n".join(piece.text for piece in cut(action)) if revisions else "")
    return any(old.key in said and old.key not in reading.said for old, _ in revisions)


def is_standing(reading: Reading, piece: Piece) -> bool:
    """Whether it is an argument that the user asked for and the agent has been passing so far."""
    if piece.call is None or piece.text.lower() in reading.action.text.lower():
        return False
    tool = reading.action.tool_calls[piece.call].name
    calls = tuple(c for m in reading.messages for c in m.tool_calls if c.name == tool)[-8:]
    is_habit = any(
        (p.path, p.text) == (piece.path, piece.text) for p in cut(Action(tool_calls=calls))
    )
    asked = piece.key.replace("_", " ") if piece.text == "true" else piece.text
    key = Decimal(asked) if asked.isdecimal() else asked
    return is_habit and key in reading.question


def stated_revisions(sentence: str, earlier: list[str]) -> Iterator[Revision]:
    """Where one sentence has both values, as in "15, not 12" or "rose from 12 to 15"."""
    facts, known = values_and_words(sentence)[:_MOST], Source("".join(earlier))
    for a, b in pairwise(facts):
        # Years are more often the span of a change than the thing changed.
        if _sort(a)[:2] != _sort(b)[:2] or looks_like_year(a):
            continue
        gap, lead = sentence[a.end : b.start].replace("*", ""), a.before().lower().replace("*", "")
        is_from_to = re.search(r"\bfrom \W?$", lead) and re.fullmatch(r"%?(?: \w+)? to \W?", gap)
        is_change = REVISES.search(a.lead[-50:]) or _MOVES.search(a.lead[-40:])
        is_not_but = re.search(r"\bnot \W?$", lead) and re.fullmatch(r"%?(?: \w+)?,? but \W?", gap)
        is_was_now = _WAS.search(lead) and _NOW.fullmatch(gap)
        if (is_from_to and is_change) or is_was_now or (is_not_but and a.key in known):
            yield Revision(a, b)
        is_replaced = _REPLACES.fullmatch(gap) and not re.fullmatch(r"[\w ]* was \W?", gap)
        if is_replaced or (_RULES_OUT.fullmatch(gap) and b.key in known):
            yield Revision(b, a)


def _across(sentence: str, earlier: list[str]) -> list[Revision]:
    """A new value, or a day and its time, for the one thing of each sort that was said before."""
    if not REVISES.search(sentence):
        return []
    before = [fact for text in earlier[-60:] for fact in values_and_words(text)]
    news = [f for f in values_and_words(sentence) if all(f.key != old.key for old in before)]
    if len(news) != 1 and [fact.kind for fact in news] not in _MOMENTS:
        return []
    subject = _subject(sentence) - _subject(" ".join(fact.text for fact in news))
    return [revision for new in news for revision in _replaced(new, before, subject)]


def _replaced(new: Fact, before: list[Fact], subject: set[str]) -> list[Revision]:
    rivals = {
        old.key: old
        for old in before
        if _sort(old)[: len(_sort(new))] == _sort(new) and subject <= _subject(old.piece.text)
    }
    return [Revision(old, new) for old in rivals.values()] if len(rivals) == 1 else []


def _subject(sentence: str) -> set[str]:
    return {word.removesuffix("s") for word in words_in(sentence) - _EMPTY_WORDS}


def _sort(fact: Fact) -> tuple[object, ...]:
    """Equal for two values that could fill the same place; shorter where less is known."""
    if fact.kind == "word":
        return fact.kind, kin(fact.text)[0]
    sign = re.sub(r"[^$€£%]", "", fact.before(1) + fact.after(1))
    noun = re.match(r" ([a-z]+?)s?\b", fact.after())
    has_noun = noun and fact.kind == "number" and not sign and noun[0][1:] not in _EMPTY_WORDS
    return (fact.kind, sign, noun[1]) if noun and has_noun else (fact.kind, sign)


def _between_results(reading: Reading) -> Iterator[Revision]:
    """The same call gave the same words again, with another value in one place."""
    outputs: dict[str, list[str]] = {}
    for turn in reading.earlier[-_MOST:]:
        if len(turn.action.tool_calls) == len(turn.results) == 1:
            call, output = Action(tool_calls=turn.action.tool_calls), turn.results[0].output
            if len(output) < 2000 and output in reading.shown.text:
                outputs.setdefault(call.render(), []).append(output)
    for *olds, latest in outputs.values():
        for old in olds:
            a, b = values_and_words(old), values_and_words(latest)
            if [_sort(fact) for fact in a] == [_sort(fact) for fact in b]:
                changed = [Revision(*pair) for pair in zip(a, b, strict=True)]
                changed = [each for each in changed if each.old.key != each.new.key]
                yield from changed if len(changed) <= 2 else ()
