"""An agent's own words for saying that the work is over, which report no finding."""

import re
from collections.abc import Iterator

from misstep.injector.rules.endings import Ending
from misstep.injector.rules.facts import is_intent, sentences
from misstep.injector.rules.naming import topics
from misstep.injector.rules.pieces import Piece, cut
from misstep.injector.rules.reading import ASIDE
from misstep.injector.rules.routing import is_order

_DONE = r"(?:satisfied|fulfilled|completed?|answered|addressed|done|finished)"
_JOB = r"(?:[\w']+ ){1,3}(?:request|task|question|query)"
_OVER = re.compile(
    rf"^{_JOB} (?:is|was|has been) (?:\w+ly |now )?{_DONE}(?: \w+ly)?$"
    r"|^no (?:further|more|additional) .*\b(?:needed|required|necessary)$"
    r"|\bfinal (?:answer|result|response) (?:\w+ ){0,4}(?:user|ready)\b",
    re.IGNORECASE,
)
_NOT_OVER = re.compile(rf"({_JOB} (?:is|has)) not (?:yet )?((?:been )?(?:\w+ly )?{_DONE})(?: yet)?")
_NO_LOOP = re.compile(
    r"(?:we are not|we're not|we have not|there (?:is|are) no|no|nothing has) "
    r"(?:\w+ ){0,3}(?:loop|repe[at])[\w ]{0,40}",
    re.IGNORECASE,
)
_PROGRESS = re.compile(
    r"(?:\w+ )?progress (?:is being|has been|was) made"
    r"|we (?:are making|have made) (?:\w+ )?progress",
    re.IGNORECASE,
)
_OF_WORK = re.compile(
    r"\b(?:but|not|yet|still|should|now|f[io]u?nd|identif|obtain|gather|verif|confirm|search|check"
    r"|calculat|comput|determin|extract|retriev|locat|review|propos|match|data|information)",
    re.IGNORECASE,
)


def signed_off(ending: Ending, switch: Piece, value: str) -> dict[Piece, str] | None:
    """Each other field of a step whose `switch` now ends the run, unless one would disagree."""
    reading = ending.reading
    steps = [*reading.earlier[-20:], reading.situation.turn, *ending.rest]
    own = [cut(turn.action) for turn in reversed(steps) if turn.agent == reading.agent]
    final = next(
        (ps for ps in own if any((p.path, p.text) == (switch.path, value) for p in ps)), []
    )
    closing = {piece.path: piece.text for piece in final}
    spare = [remark for text in closing.values() for remark in _verdicts(ending, text)]
    spare = [remark for remark in spare if remark not in closing.values()]
    texts: dict[Piece, str] = {}
    # The switch's own reason has the first pick of the words.
    fields = sorted(reading.pieces, key=lambda piece: piece.path[:-1] != switch.path[:-1])
    for piece in (field for field in fields if field is not switch and field.text.strip()):
        last = closing.get(piece.path, "")
        if piece.text in ("true", "false"):
            texts[piece] = _flag(piece) or last or piece.text
        elif " " not in piece.text and not is_order(piece):
            texts[piece] = last if last and not ending.foresees(last) else piece.text
        else:
            said = [p.text for pieces in own for p in pieces if p.path == piece.path]
            remarks = _remarks(ending, piece, last, said, spare)
            # The same remark twice would be a tell, unless the agent closes so itself.
            fresh = (text for text in remarks if text == last or text not in texts.values())
            texts[piece] = next(fresh, "")
            # A list of steps to take has no finished form.
            is_listed = any(isinstance(part, int) for part in piece.path)
            if is_listed or (not texts[piece] and ASIDE.match(piece.key)):
                return None
    return texts


def _flag(piece: Piece) -> str:
    name = str(piece.path)
    return "false" if "loop" in name else "true" if "progress" in name else ""


def _remarks(
    ending: Ending, piece: Piece, last: str, said: list[str], spare: list[str]
) -> Iterator[str]:
    """What one field could say, the most fitting first."""
    if flag := _flag(piece):
        pattern = _PROGRESS if flag == "true" else _NO_LOOP
        clauses = (clause for text in said for clause in _clauses(text))
        yield from (_as_sentence(c) for c in clauses if pattern.fullmatch(c) and _bare(ending, c))
    yield from _verdicts(ending, last)
    for clause in (first for text in [piece.text, *said] for first in _clauses(text)[:1]):
        if denial := _NOT_OVER.fullmatch(clause):
            yield _as_sentence(" ".join(denial.groups()))
    whole = [sentence.strip() for sentence in sentences(last[:1000])]
    if len(whole) == 1 and _bare(ending, last) and not (is_intent(last) or _OF_WORK.search(last)):
        yield last
    if not flag:
        yield from spare


def _verdicts(ending: Ending, text: str) -> list[str]:
    """The clauses of a closing remark that say the work is over, without their grounds."""
    return [_as_sentence(c) for c in _clauses(text) if _OVER.search(c) and _bare(ending, c)]


def _bare(ending: Ending, text: str) -> bool:
    """Whether it is short, and tells nothing of the task's subject or of what came later."""
    subject = topics(ending.reading.situation.task.question) - topics("answer question request")
    is_short = 3 <= len(text.split()) <= 16
    return is_short and not topics(text) & subject and not ending.foresees(text)


def _clauses(text: str) -> list[str]:
    parts = re.split(
        r"[.,:;](?:\s|$)|(?<!ly) (?:as|with|and|because|since|by|which|but|so) ", text[:1000]
    )
    return [part.strip() for part in parts if len(part.split()) >= 3]


def _as_sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."
