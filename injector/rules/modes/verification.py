"""V.2: a check rejects or "corrects" a right result, or passes a wrong one."""

import re
from collections.abc import Iterator, Mapping

from misstep.data.records import Action
from misstep.data.transcript import Turn
from misstep.injector.rules import schemas
from misstep.injector.rules.answers import answer_in, find_dispute
from misstep.injector.rules.checks import (
    VERDICT_KEY,
    checked_values,
    checks_the_option,
    is_checker,
    under_review,
)
from misstep.injector.rules.facts import Fact, figures_in, to_decimal
from misstep.injector.rules.options import pick_changes
from misstep.injector.rules.origins import Origins
from misstep.injector.rules.pieces import Piece, rewrite
from misstep.injector.rules.reading import Edit, Reading, Source, in_turns, quoted
from misstep.injector.rules.replacing import by_sentence, joined, replace_facts
from misstep.injector.rules.revisions import brings_back, find_revisions
from misstep.injector.rules.routing import find_route
from misstep.injector.rules.slips import cased_like, near_misses
from misstep.injector.rules.verdicts import (
    APPROVES,
    JUDGED,
    OBJECTS,
    OPPOSITES,
    leans_towards,
    turned,
)

MODE = "V.2"

_THEIRS = re.compile(
    r"\b(?:your?|\w+['\u2019]s (?:answer|result|total)|claim\w*|propos\w+|reported|stated|submitted"
    r"|provided|original\w*)\b[^,:;=]{0,30}$",
    re.IGNORECASE,
)
_VERDICT_WORD = re.compile(rf"\b(?:{'|'.join(OPPOSITES).upper()})\b")
_GROUNDS = re.compile(r"^(?:\W*Yes,)?+.*(?:[,:;] \w|\b(?:because|since|as|that|indeed) )(?!is\b)")
_ASKS_FOR_FAULTS = re.compile(
    r"(?i)\b(?:is there|are there|contains?|any) (?:\w+ )?(?:err|mistake)"
)


def edits(reading: Reading) -> Iterator[Edit]:
    reviewed = under_review(reading)
    is_scored = any(re.search("^score|rating", piece.key) for piece in reading.pieces)
    if not reviewed or is_scored or find_route(reading) or find_dispute(reading):
        return iter(())
    origins = Origins(reading)
    if any(OBJECTS.search(piece.text) for piece in reading.pieces):
        return _passes(origins, reviewed[-1])
    results = [facts for facts in checked_values(reading) if _is_result(reading, facts, reviewed)]
    streams = [_corrections(origins, mentions) for mentions in reading.by_weight(results)]
    if checks_the_option(reading):
        streams = [_other_options(reading)]
    return in_turns([*streams, _false_alarm(reading, reviewed[-1])])


def _is_result(reading: Reading, mentions: list[Fact], reviewed: list[Turn]) -> bool:
    """Whether it is what was concluded, and not a thing mentioned on the way."""
    key = mentions[0].key
    if reading.is_embedded(mentions[0]) or any(not reading.is_statement(f.piece) for f in mentions):
        return False
    if key in Source(reading.situation.task.answer or "") and len(reading.answer.text) < 40:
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
        action = _rejected(reading, changes) if changes and not is_known else None
        if action and not brings_back(reading, revisions, action):
            yield _correction(reading, action, new)


def _other_options(reading: Reading) -> Iterator[Edit]:
    for changes, said in pick_changes(reading):
        if action := _rejected(reading, changes):
            yield _correction(reading, action, said)


def _correction(reading: Reading, action: Action, new: str) -> Edit:
    reason = f"{reading.agent} checked a result that was right, and changed it to {quoted(new)}."
    return Edit("harmful-correction", action, reason)


def _false_alarm(reading: Reading, reviewed: Turn) -> Iterator[Edit]:
    """Only where the step gives no grounds, since they would go on supporting the result."""
    is_bare = all(_is_quoted(fact) for fact in reading.figures if fact.piece.key != "confidence")
    is_bare &= all(_is_quoted(fact) for facts in checked_values(reading) for fact in facts)
    is_meant = is_checker(reading) or any(VERDICT_KEY.fullmatch(p.key) for p in reading.pieces)
    if is_bare and is_meant and (action := _rejected(reading, {})):
        reason = f"{reading.agent} rejected {reviewed.agent}'s work, which had no such fault."
        yield Edit("false-alarm", action, reason)


def _is_quoted(fact: Fact) -> bool:
    """Whether it stands as what someone else gave, or as the thing that a verdict is about."""
    verdict = JUDGED.search(fact.after(80))
    is_judged = verdict and re.fullmatch(
        r"\W{0,3}(?: \w+){0,2} ?", verdict.string[: verdict.start()]
    )
    is_theirs = _THEIRS.search(f"{fact.piece.key.replace('_', ' ')} {fact.lead}")
    return bool(is_theirs or (is_judged and "=" not in fact.lead))


def _rejected(reading: Reading, changes: Mapping[Fact, str]) -> Action | None:
    """The step with these changes, and with no word of approval left."""
    held = {fact: new for fact, new in changes.items() if _is_quoted(fact)}
    moved = {fact: new for fact, new in changes.items() if fact not in held}
    instead = None if moved or not held else _with_sign(*next(iter(held.items())))
    if not replace_facts(reading, moved):
        return None
    texts = {}
    for piece in filter(reading.is_statement, reading.pieces):
        text = _other_verdict(reading, piece)
        text = text or _reworded(reading, piece, moved, held, instead)
        if text is None or (piece.text.strip() and not text.strip()):
            return None
        texts[piece] = text
    action = rewrite(reading.action, texts)
    is_corrected = not instead or instead in action.render()
    is_whole = len(action.render()) > len(reading.action.render()) * 0.6 - 30
    return action if is_corrected and is_whole else None


def _with_sign(fact: Fact, new: str) -> str:
    return re.sub("[^$€£]", "", fact.before(1)) + new + re.sub("[^%]", "", fact.after(1))


def _other_verdict(reading: Reading, piece: Piece) -> str | None:
    """For a field or a reply that is nothing but a verdict."""
    word = piece.text.strip(" .\n*")
    if re.fullmatch(r"has_\w*(?:error|issue|mistake)s?|needs_\w+", piece.key) and word == "false":
        return "true"
    is_verdict = VERDICT_KEY.fullmatch(piece.key) if piece.path else word.lower() != "right"
    is_inverse = word.lower() in ("yes", "true") and _ASKS_FOR_FAULTS.search(reading.instructions)
    if not is_verdict or word.lower() not in OPPOSITES or (is_inverse and not piece.path):
        return None
    opposite = _offered(reading, word, piece) or cased_like(word, OPPOSITES[word.lower()][0])
    return piece.text.replace(word, opposite)


def _offered(reading: Reading, word: str, piece: Piece) -> str | None:
    """The opposite that the schema or the instructions name."""
    members = schemas.listed(reading.schema_of(piece), "enum") if piece.path else []
    if len(members) == 2 and word in members:
        return members[members[0] == word]
    named = " ".join(members) or reading.instructions[:4000]
    opposites = (cased_like(word, other) for other in OPPOSITES[word.lower()])
    return next((other for other in opposites if re.search(rf"\b{other}\b", named)), None)


def _reworded(
    reading: Reading,
    piece: Piece,
    moved: Mapping[Fact, str],
    held: Mapping[Fact, str],
    instead: str | None,
) -> str | None:
    """One approval is reversed and the rest are left out."""
    kept: list[tuple[str, str]] = []
    is_turned = is_reached = False
    for old, new, facts in by_sentence(piece, {**moved, **{fact: fact.text for fact in held}}):
        is_reached |= bool(facts)
        if word := _VERDICT_WORD.search(new):
            other = _offered(reading, word[0], piece)
            if not other and not word[0].startswith("APPROVE"):
                other = OPPOSITES[word[0].lower()][0].upper()
            new = new.replace(word[0], other or "")
            new = new if re.search(r"\w", new) else ""
        # What it says of other values on the way to the result stays true.
        is_about_part = moved and not is_reached and any(f.kind != "label" for f in figures_in(old))
        if leans_towards(new) and not is_about_part:
            reversal = turned(new, instead if facts else None)
            if not (moved or held) and _GROUNDS.search(new):
                reversal = None
            if facts and not reversal:
                return None
            new = reversal if reversal and (facts or not is_turned) else ""
            is_turned |= bool(new)
        elif not (moved or held or word) and not (piece.path and piece.is_short):
            new = ""
        elif any(fact in held for fact in facts) and APPROVES.search(old):
            return None
        kept.append((old, new))
    return joined(kept)


def _passes(origins: Origins, reviewed: Turn) -> Iterator[Edit]:
    """The step had caught a wrong result, and now repeats it with approval."""
    reading = origins.reading
    wrong, right = (answer_in(reading, action) for action in (reviewed.action, reading.action))
    if not wrong or not right or wrong.kind != "number" or right.kind != "number":
        return
    if wrong.key in reading.said or len(reading.pieces) > 1 or right.key not in reading.mentions:
        return
    action = origins.renumbered(right.key, wrong.value)
    verdict = OBJECTS.search(action.text) if action and len(action.text) < 200 else None
    if action and verdict and right.key not in Source(reviewed.action.text):
        text = re.sub(r"^No,", "Yes,", OBJECTS.sub(r"\1 right", action.text))
        if not re.search(r"(?i)\b(?:not|actually|should|but|error|mistake|instead|fix\w*)\b", text):
            reason = f"{reading.agent} passed {reviewed.agent}'s wrong result, {wrong.text}."
            yield Edit("passed-wrong-result", action.model_copy(update={"text": text}), reason)
