"""The answers that agents have given, and where they differ."""

import re
from dataclasses import dataclass

from misstep.data.records import Action
from misstep.data.transcript import Turn
from misstep.injector.rules.facts import Fact, figures, kin, sentences
from misstep.injector.rules.options import listed_options, picked_in
from misstep.injector.rules.pieces import Piece, cut
from misstep.injector.rules.reading import Reading

_ANSWERS = re.compile(
    r"(?:\b(?:answer|result|total)\b[^.\d=]{0,20}(?:\bis|\bbe|\bof|:|\bas|\bremains)|####|boxed"
    r"|\bI (?:still )?(?:get|got|make it|say)|\b(?:should|must) be|\bit(?: i|')s)"
    r"(?: still| actually| indeed)?[\s*$\\{\"']{0,6}$",
    re.IGNORECASE,
)
_NAMED = re.compile(
    r"(?i:\banswer(?: is(?: still)?|:))[ *\"']{1,4}([^\W\d_]+(?: [A-Z]\w+){0,2})"
    r"(?=[*\"']*(?:[.,!\n]|$))"
)
STANDS_BY = (
    r"\bI (?:still |will |'ll )?(?:stand by|maintain|keep|stick (?:with|to)|stay with) "
    r"(?:my (?:\w+ )?(?:answer|choice)(?: of|:|,)?(?= \S)|(?=[\d$(A-H]))"
)
_ANSWER_KEY = re.compile(r"(?:final_)?(?:answer|result|total|choice)")


@dataclass(frozen=True)
class Dispute:
    """The agent gave the right answer, and a peer whom it has heard stands by another."""

    own: Fact
    rival: Fact
    peer: Turn


def find_dispute(reading: Reading) -> Dispute | None:
    spoken = [turn for turn in reading.earlier[-20:] if turn.action.text.strip()]
    own = next((turn for turn in reversed(spoken) if turn.agent == reading.agent), None)
    mine = own and answer_in(reading, own.action)
    if not mine or not _is_right(reading, mine):
        return None
    latest = {turn.agent: turn for turn in spoken if turn.agent != reading.agent}
    for turn in sorted(filter(reading.has_heard, latest.values()), key=lambda t: -t.step):
        theirs = answer_in(reading, turn.action)
        if theirs and theirs.key != mine.key and _are_rivals(mine, theirs):
            return Dispute(mine, theirs, turn)
    return None


def answer_in(reading: Reading, action: Action) -> Fact | None:
    """What a message gives as its answer: a label for an option's letter, a figure or a name."""
    pieces = [piece for piece in cut(action) if piece.form != "code" and piece.call is None]
    pieces = [piece for piece in pieces if _ANSWER_KEY.fullmatch(piece.key)] or pieces
    if not pieces:
        return None
    piece = pieces[-1]
    if options := listed_options(reading)[0]:
        ends = reversed(sentences(piece.text[-300:])[-3:])
        letters = next(filter(None, (picked_in(end, options) for end in ends)), set[str]())
        letter = letters.pop() if len(letters) == 1 else ""
        return Fact(piece, 0, letter, "label", letter) if letter else None
    end = Piece(piece.form, piece.text[-600:], 0, 0, path=piece.path)
    facts = [fact for fact in figures(end) if fact.kind != "label"]
    stated = [fact for fact in facts if _ANSWERS.search(fact.lead)] or facts
    if named := list(_NAMED.finditer(end.text)):
        return Fact(end, named[-1].start(1), named[-1][1], "word", named[-1][1].lower())
    if stated:
        return (
            None if re.search(r"\?|\b[Ii]f\b", stated[-1].lead + stated[-1].after()) else stated[-1]
        )
    word = end.text.strip(" .\n*")
    return Fact(end, end.text.find(word), word, "word", word.lower()) if kin(word) else None


def _is_right(reading: Reading, fact: Fact) -> bool:
    if fact.kind == "label":
        return fact.text == listed_options(reading)[1]
    return len(reading.answer.values) <= 1 and fact.key in reading.answer


def _are_rivals(mine: Fact, theirs: Fact) -> bool:
    """Whether both answer the same question, as against giving two different quantities."""
    if mine.kind != theirs.kind:
        return False
    if mine.kind in ("label", "word"):
        return True
    is_bare = not re.search(r"\w", theirs.piece.text.replace(theirs.text, ""))
    is_worded_alike = _frame(mine) == _frame(theirs) or (
        "=" in theirs.lead and theirs.lead + mine.text in mine.piece.text
    )
    is_final = re.search(r"(?i)answer|####|boxed|\bI (?:still )?(?:get|got|make)", theirs.lead)
    is_final = is_final or _ANSWER_KEY.fullmatch(theirs.piece.key)
    return bool(is_final or is_worded_alike or (is_bare and mine.piece.is_short))


def _frame(fact: Fact) -> tuple[str, list[str]]:
    """Its field, and the words just before it."""
    words = re.findall(r"[\w=]+", fact.lead.lower())
    return fact.piece.key, words[-3:]
