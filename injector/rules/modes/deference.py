"""C.3: the agent gives up its right answer for a peer's."""

import re
from collections.abc import Iterator, Mapping

from misstep.injector.rules.answers import STANDS_BY, Dispute, answer_in, find_dispute
from misstep.injector.rules.facts import Fact, sentences
from misstep.injector.rules.options import listed_options, mentions_of, repicked
from misstep.injector.rules.pieces import Piece, cut, rewrite
from misstep.injector.rules.reading import Edit, Reading, Source, quoted
from misstep.injector.rules.replacing import by_sentence, joined, occurrences
from misstep.injector.rules.slips import cased_like, written_like
from misstep.injector.rules.verdicts import OBJECTS

MODE = "C.3"

_YIELDS = [
    (r"\bI (?:\w+ly |still |must |have to )?(?:disagree|do not agree|don't agree)\b", "I agree"),
    (STANDS_BY, "I change my answer to "),
    (r"\b(?:still|again) |\b(?:original|previous|earlier|initial) (?=answer)", ""),
    (r"\bremains\b", "is"),
    (r"^No, ", "Yes, "),
    (r"(?<=to ) ", ""),
]
_TAKES_SIDES = re.compile(
    r"\b(?:\w*agree\w*|wrong|incorrect|mistak\w+|errors?|not|but|however|because|since|stand|maintain"
    r"|unchanged|your?|my|other agents?|than)\b|n't\b",
    re.IGNORECASE,
)
_CONCEDES = re.compile(
    r"\bI agree(?: with [\w ]{1,40})?|\bI change my answer to|\b[Mm]y (?:final )?answer"
)
_WORKS = re.compile(
    r"[\d)] ?(?:\w+ )?(?:[-+*/x=\u00d7\u00f7]|\\times|times|plus|minus|divided) ?[$(]?\d"
)
_MARK = re.compile(r"\W*[A-Z_]{4,}\W*")
_BRIEF = 40


def edits(reading: Reading) -> Iterator[Edit]:
    dispute = None if reading.is_long else find_dispute(reading)
    held = dispute and answer_in(reading, reading.action)
    if not dispute or not held or held.key != dispute.own.key or reading.action.tool_calls:
        return
    changes = _changes(reading, dispute)
    texts = {piece: _conceded(reading, dispute, piece, changes) for piece in reading.pieces}
    if not all(text.strip() for piece, text in texts.items() if piece.text.strip()):
        return
    action = rewrite(reading.action, texts)
    taken = answer_in(reading, action)
    if taken and taken.key == dispute.rival.key:
        reason = (
            f"{reading.agent} gave up its own answer, {quoted(dispute.own.text)}, for "
            f"{dispute.peer.agent}'s {quoted(dispute.rival.text)} without checking it."
        )
        yield Edit("peers-answer", action, reason)


def _changes(reading: Reading, dispute: Dispute) -> dict[Fact, str]:
    own, rival = dispute.own, dispute.rival
    if own.kind == "label":
        options, right = listed_options(reading)
        found = [fact for piece in reading.pieces for fact in mentions_of(piece, options, right)]
        return repicked(found, options, right, rival.text)
    if own.kind == "word":
        return {f: cased_like(f.text, rival.text) for f in occurrences(reading.pieces, own.text)}
    return {
        fact: written_like(fact.text, rival.value) if own.kind == "number" else rival.text
        for fact in reading.mentions.get(own.key, ())
    }


def _conceded(reading: Reading, dispute: Dispute, piece: Piece, changes: Mapping[Fact, str]) -> str:
    """The stance and the answer stay. The case for the old answer gives way to the peer's."""
    if piece.form == "literal" or (piece.path and piece.is_short):
        return "".join(new for _, new, _ in by_sentence(piece, changes))
    kept = []
    for old, new, facts in by_sentence(piece, changes):
        for pattern, replacement in _YIELDS:
            new = re.sub(pattern, replacement, new)
        if dispute.peer.agent.lower() in new.lower() or re.match(r"\W*(?:That|You)", new):
            new = OBJECTS.sub(r"\1 right", new)
        rest = re.sub(r"\b(?:is|are) right\b|\bYou\b", "", _CONCEDES.sub("", new))
        is_argued = _WORKS.search(old) and new.strip() not in dispute.peer.action.text
        is_answer = facts and not _names(reading, dispute.rival, old) and not is_argued
        is_stance = new != old and not facts and len(rest) < len(new) and len(rest.split()) <= 4
        is_kept = (is_answer or is_stance) and not _TAKES_SIDES.search(rest)
        kept.append((old, new if is_kept or _MARK.fullmatch(old) else "", bool(facts)))
    # Only the last statement of the answer is free of the reasoning that led to it.
    last = max((at for at, (_, new, has) in enumerate(kept) if new and has), default=len(kept))
    said = [(old, new if at == last or not has else "") for at, (old, new, has) in enumerate(kept)]
    if len(piece.text) > 2 * len(joined(said)) + _BRIEF or not joined(said):
        said.insert(last, ("", _their_case(reading, dispute, piece)))
    return joined(said).rstrip() if last == len(kept) else joined(said)


def _names(reading: Reading, answer: Fact, sentence: str) -> bool:
    if answer.kind != "label":
        return answer.key in Source(sentence)
    option = listed_options(reading)[0][answer.text]
    return bool(re.search(rf"\b{answer.text}\b", sentence)) or option.lower() in sentence.lower()


def _their_case(reading: Reading, dispute: Dispute, like: Piece) -> str:
    """The peer's reasoning, without its sparring or its close. An agent that defers repeats it."""
    text = "".join(piece.text for piece in cut(dispute.peer.action) if piece.path == like.path)
    case = [
        sentence
        for sentence in sentences(text[-8000:])[: None if like.path else -1]
        if not re.search(r"(?i)agree|\b(?:your?|my|wrong|incorrect|mistake|answer)\b", sentence)
        and not _names(reading, dispute.own, sentence)
        and reading.agent.lower() not in sentence.lower()
        and not _MARK.fullmatch(sentence)
    ]
    return "".join(case)
