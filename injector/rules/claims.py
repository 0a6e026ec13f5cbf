"""Quote what a wrong action says with a changed value, for a reason."""

import re

from misstep.data.records import Action
from misstep.injector.rules.facts import Fact, sentences
from misstep.injector.rules.pieces import cut
from misstep.injector.rules.reading import Reading

_CLAUSE_END = re.compile(r"[,;] (?:and |but |while )?| (?:and|but|while) ")
_BEFORE, _AFTER = 45, 20


def claim_with(reading: Reading, action: Action, fact: Fact, new: str) -> str | None:
    """The phrase of `action` in which `new` took the fact's place. None if it stands alone."""
    place = next(at for at, piece in enumerate(reading.pieces) if piece is fact.piece)
    index = len(sentences(fact.piece.text[: fact.start + 1])) - 1
    # A replacement moves no piece and no sentence.
    text = "".join(piece.text for piece in cut(action)[place : place + 1])
    sentence = "".join(sentences(text)[index : index + 1])
    found = re.finditer(rf"(?i)(?<![\w.]){re.escape(new)}(?!\w|[.,]\d)", sentence)
    match = min(found, key=lambda m: abs(m.start() - len(fact.lead)), default=None)
    if not match:
        return None
    before, after = sentence[: match.start()], sentence[match.end() :]
    clause = _CLAUSE_END.split(before[-200:])[-1], _CLAUSE_END.split(after[:200])[0]
    if len(match[0].join(clause).split()) > 2:
        before, after = clause
    before = before[-_BEFORE:].partition(" ")[2] if len(before) > _BEFORE else before
    after = after[:_AFTER].rpartition(" ")[0] if len(after) > _AFTER else after
    phrase = f"{before}{match[0]}{after}".replace("**", "").removeprefix("- ").strip(" \n.,")
    if re.search(r"\w", before + after):
        return phrase
    return f"{fact.piece.key}: {phrase}" if fact.piece.key else None
