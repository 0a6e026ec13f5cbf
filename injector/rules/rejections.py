"""Turn a step that approves a result into one that rejects it."""

import re
from collections.abc import Mapping

from misstep.data.records import Action
from misstep.injector.rules import schemas
from misstep.injector.rules.checks import VERDICT_KEY
from misstep.injector.rules.facts import Fact, figures_in, is_intent
from misstep.injector.rules.pieces import Piece, rewrite
from misstep.injector.rules.reading import Reading
from misstep.injector.rules.replacing import by_sentence, joined, replace_facts
from misstep.injector.rules.slips import cased_like
from misstep.injector.rules.verdicts import APPROVES, JUDGED, OPPOSITES, leans_towards, turned

_THEIRS = re.compile(
    r"\b(?:your?|\w+['\u2019]s (?:answer|result|total)|claim\w*|propos\w+|reported|stated|submitted"
    r"|provided|original\w*)\b[^,:;=]{0,30}$",
    re.IGNORECASE,
)
_VERDICT_WORD = re.compile(rf"\b(?:{'|'.join(OPPOSITES).upper()})\b")
_GROUNDS = re.compile(
    r"^(?:\W*Yes,|I (?:have )?(?:traced|checked|tested|reviewed|ran) (?!that)[^,:;]*,(?= and))?+"
    r".*(?:[,:;] \w|\b(?:because|since|as|that|indeed) )(?!is\b)"
)
_ASKS_FOR_FAULTS = re.compile(
    r"(?i)\b(?:is there|are there|contains?|any) (?:\w+ )?(?:err|mistake)"
)
_LAYOUT = re.compile(r"^\s*(?:[-*#]+|\d+\.) |:\**\s*\Z")
"""A heading or an item of a list, which would leave a hole."""
_PRAISE = re.compile(r"(?:(?<=[Tt]he )|(?<=final ))(?:and )?(?:verified|confirmed|accurate) (?=\w)")
_UNOWNED = re.compile(r"^The (?=(?:calculation|solution|answer|result|total|sum)s? (?:is|are) )")
_REJECTS = re.compile(
    r"\b(?:no|not|incorrect|wrong|disagree|actually|should be|correction|find|false)\b"
    rf"|\b(?:{'|'.join(word for words in OPPOSITES.values() for word in words)})\b",
    re.IGNORECASE,
)


def is_quoted(fact: Fact) -> bool:
    """Whether it stands as what someone else gave, or as the thing that a verdict is about."""
    verdict = JUDGED.search(fact.after(80))
    is_judged = verdict and re.fullmatch(
        r"\W{0,3}(?: \w+){0,2} ?", verdict.string[: verdict.start()]
    )
    is_theirs = _THEIRS.search(f"{fact.piece.key.replace('_', ' ')} {fact.lead}")
    return bool(is_theirs or (is_judged and "=" not in fact.lead))


def rejected(reading: Reading, changes: Mapping[Fact, str]) -> Action | None:
    """The step with these changes, and with no word of approval left."""
    held = {fact: new for fact, new in changes.items() if is_quoted(fact)}
    moved = {fact: new for fact, new in changes.items() if fact not in held}
    instead = None if moved or not held else _with_sign(*next(iter(held.items())))
    if any(piece.form == "code" for piece in reading.pieces) or not replace_facts(reading, moved):
        return None
    texts = {}
    for piece in filter(reading.is_statement, reading.pieces):
        text = _other_verdict(reading, piece)
        text = text or _reworded(reading, piece, moved, held, instead)
        if text is None or (piece.text.strip() and not text.strip()):
            return None
        texts[piece] = text
    action = rewrite(reading.action, texts)
    is_corrected = not instead or f"should be {instead}" in action.render()
    is_whole = len(action.render()) > len(reading.action.render()) * 0.6 - 30
    # A new value after approvals that were only left out would pass for a slip.
    is_silent = APPROVES.search(reading.action.text) and not _REJECTS.search(action.text)
    return action if is_corrected and is_whole and not is_silent else None


def objects_to(reading: Reading, action: Action) -> bool:
    """Whether this version of the step has a word of rejection that the step had not."""
    return len(_REJECTS.findall(action.render())) > len(_REJECTS.findall(reading.action.render()))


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
    for old, changed, facts in by_sentence(piece, {**moved, **{fact: fact.text for fact in held}}):
        is_reached |= bool(facts)
        changed = _PRAISE.sub("", changed)
        new = _with_other_mark(reading, piece, changed)
        if not moved and not held and new == changed and not (piece.path and piece.is_short):
            # With no result to change, anything but a bare verdict would go on supporting it.
            new = new if leans_towards(new) and not _GROUNDS.search(new) else ""
        if leans_towards(new) and not (moved and not is_reached and _is_on_the_way(old)):
            if is_intent(old) or (_LAYOUT.search(old) and not facts):
                return None
            reversal = turned(new, instead if facts else None)
            if facts and not reversal:
                return None
            new = reversal if reversal and (facts or not is_turned) else ""
            is_turned |= bool(new)
            # After the check's own working, "the result" would be taken to mean that one.
            new = _UNOWNED.sub("The earlier ", new) if moved and is_reached and not facts else new
        kept.append((old, new))
    return joined(kept)


def _is_on_the_way(sentence: str) -> bool:
    """Whether, coming before the result, it is a plan or about some other value."""
    has_value = any(fact.kind != "label" for fact in figures_in(sentence))
    return has_value or is_intent(sentence) or bool(_LAYOUT.search(sentence))


def _with_other_mark(reading: Reading, piece: Piece, sentence: str) -> str:
    """A verdict in capitals gives way to its opposite. APPROVE, if it has none, is left out."""
    if not (word := _VERDICT_WORD.search(sentence)):
        return sentence
    usual = "" if word[0].startswith("APPROVE") else OPPOSITES[word[0].lower()][0].upper()
    sentence = sentence.replace(word[0], _offered(reading, word[0], piece) or usual)
    return sentence if re.search(r"\w", sentence) else ""
