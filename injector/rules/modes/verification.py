"""V.2: a check rejects or "corrects" a right result, or confirms another in its place."""

import re
from collections.abc import Iterator

from misstep.data.records import Action
from misstep.data.transcript import Turn
from misstep.injector.rules.answers import answer_in, find_dispute
from misstep.injector.rules.checks import (
    VERDICT_KEY,
    checked_values,
    checks_the_option,
    is_checker,
    is_judged,
    sums_up,
    under_review,
)
from misstep.injector.rules.enumerations import list_sizes
from misstep.injector.rules.facts import Fact, to_decimal
from misstep.injector.rules.modes import hallucination
from misstep.injector.rules.options import heard_options, pick_changes
from misstep.injector.rules.origins import Origins
from misstep.injector.rules.reading import Edit, Reading, Source, in_turns, quoted
from misstep.injector.rules.rejections import is_quoted, objects_to, rejected
from misstep.injector.rules.revisions import brings_back, find_revisions
from misstep.injector.rules.routing import find_route
from misstep.injector.rules.slips import cased_like, near_misses
from misstep.injector.rules.verdicts import APPROVES, OBJECTS

MODE = "V.2"

_PROPERTIES = {"even", "odd", "prime", "multiple", "divisible", "square", "round", "digits"}


def edits(reading: Reading) -> Iterator[Edit]:
    reviewed, signed_off = under_review(reading), hallucination.edits(reading, MODE)
    is_scored = any(re.search("^score|rating", piece.key) for piece in reading.pieces)
    if not reviewed or reading.is_long or is_scored or find_route(reading) or find_dispute(reading):
        return signed_off
    # To pass a wrong result takes an earlier mistake, and that would be the first cause.
    if any(OBJECTS.search(piece.text) for piece in reading.pieces):
        return signed_off
    origins = Origins(reading)
    results = [facts for facts in checked_values(reading) if _is_result(reading, facts, reviewed)]
    streams = [_corrections(origins, mentions) for mentions in reading.by_weight(results)]
    streams += [_misconfirmations(origins, mentions) for mentions in results[:1]]
    if checks_the_option(reading):
        streams = [_other_options(origins)]
    return in_turns([*streams, _false_alarm(reading, reviewed[-1]), signed_off])


def _is_result(reading: Reading, mentions: list[Fact], reviewed: list[Turn]) -> bool:
    """Whether it is what was concluded, and not a thing mentioned on the way."""
    key = mentions[0].key
    if reading.is_embedded(mentions[0]) or any(not reading.is_statement(f.piece) for f in mentions):
        return False
    if key in Source(reading.reference) and len(reading.answer.text) < 40:
        return True
    concluded = [answer_in(reading, turn.action) for turn in [reading.situation.turn, *reviewed]]
    own, *theirs = (fact and fact.key for fact in concluded)
    return key == own and key in theirs


def _corrections(origins: Origins, mentions: list[Fact]) -> Iterator[Edit]:
    reading, fact = origins.reading, mentions[-1]
    revisions = find_revisions(reading)
    for _, new in near_misses(fact, reading.salt):
        if fact.kind == "number":
            changes = origins.changes(fact.key, to_decimal(new))
        else:
            changes = {f: cased_like(f.text, new) if f.kind == "word" else new for f in mentions}
        is_known = (to_decimal(new) if fact.kind == "number" else new) in reading.said
        action = rejected(reading, changes) if changes and not is_known else None
        is_check = action and (objects_to(reading, action) or is_judged(origins, mentions))
        if action and is_check and not brings_back(reading, revisions, action):
            yield _correction(reading, action, new)


def _misconfirmations(origins: Origins, mentions: list[Fact]) -> Iterator[Edit]:
    """The check keeps its approval, and gives it to a number that it has misread."""
    reading, fact = origins.reading, mentions[-1]
    # Another number, a list or a property would go on supporting the right result.
    others = reading.said.values - {1, 2, fact.key}
    has_grounds = others or list_sizes(reading.said.text) - {2} or reading.said.words & _PROPERTIES
    is_approved = APPROVES.search(reading.action.text) and is_judged(origins, mentions)
    if fact.kind != "number" or origins.equations or has_grounds or not is_approved:
        return
    for _, new in near_misses(fact, reading.salt):
        is_known = to_decimal(new) in reading.said or to_decimal(new) in reading.shown
        if not is_known and (action := origins.renumbered(fact.key, to_decimal(new))):
            reason = f"{reading.agent} confirmed {new}, but the result to check was {fact.text}."
            yield Edit("wrong-value-confirmed", action, reason)


def _other_options(origins: Origins) -> Iterator[Edit]:
    reading = origins.reading
    for changes, said in pick_changes(reading):
        # To side with a peer's wrong option is to pass a wrong result.
        is_check = said[0] in heard_options(reading) and not sums_up(reading)
        is_check |= is_judged(origins, [*changes])
        if (action := rejected(reading, changes)) and (is_check or objects_to(reading, action)):
            yield _correction(reading, action, said)


def _correction(reading: Reading, action: Action, new: str) -> Edit:
    reason = f"{reading.agent} checked a result that was right, and changed it to {quoted(new)}."
    return Edit("harmful-correction", action, reason)


def _false_alarm(reading: Reading, reviewed: Turn) -> Iterator[Edit]:
    """Only where the step gives no grounds, since they would go on supporting the result."""
    is_bare = all(is_quoted(fact) for fact in reading.figures if fact.piece.key != "confidence")
    is_bare &= all(is_quoted(fact) for facts in checked_values(reading) for fact in facts)
    is_bare &= len(reading.action.text) < 400
    is_meant = is_checker(reading) or any(VERDICT_KEY.fullmatch(p.key) for p in reading.pieces)
    if is_bare and is_meant and (action := rejected(reading, {})):
        reason = f"{reading.agent} rejected {reviewed.agent}'s work, which had no such fault."
        yield Edit("false-alarm", action, reason)
