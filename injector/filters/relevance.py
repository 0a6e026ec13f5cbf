"""Whether a step comes too late to matter."""

import re

from misstep.data.records import Action
from misstep.data.transcript import Turn
from misstep.grading import match
from misstep.grading.cleaning import clean, is_blank
from misstep.injector.rules.facts import sentences
from misstep.injector.rules.pieces import cut
from misstep.injector.rules.reading import ASIDE
from misstep.injector.writing import Situation
from misstep.taxonomy import Mode

_PLEASANTRY = re.compile(
    r"(?i)\b(?:thanks?|you(?:'re| are) (?:very )?welcome|glad|happy to|my pleasure|feel free"
    r"|let (?:me|us) know|(?:good|great|nice|excellent) (?:job|work|day|teamwork)|well done"
    r"|(?:good)?bye|take care|good luck|hope (?:this|that)|anything else|reach out|appreciate"
    r"|(?:any|no) (?:other|more|further) |nothing (?:more|else|further)"
    r"|(?:task|job|work|conversation|we) (?:is|are|has been) (?:\w+ )?(?:done"
    r"|complete|finish|over))"
    r"|^\W*(?:great|perfect|excellent|ok(?:ay)?|all done|understood|noted)\W*$"
    r"|谢谢|不客气|再见|ありがとう|gracias|de nada|merci|danke|спасибо"
)
_VERDICT = re.compile(
    r"(?i)\b(?:approved?|correct|right|agreed?|confirm\w*|verif\w+|looks good|lgtm|checks out)\b"
)
_GOES_ON = re.compile(r"(?i)\d|\b(?:but|however|next|now|let's|please (?!feel|let|do))\b")
_CHECKER = re.compile(r"(?i)review|verif|critic|check|judge|audit|validat|debat")
_SECOND_OPINIONS = ("V.2", "C.3")
_LONGEST_CLOSING = 600
_LOOK_BACK = 6


def moot(situation: Situation, mode: Mode) -> str | None:
    turn, seed = situation.turn, situation.transcript
    if not _only_closes(turn) or _names_who_is_next(situation):
        return None
    if mode.code in _SECOND_OPINIONS:
        role = f"{turn.agent} {seed.instructions.get(turn.agent, '')[:2000]}"
        if _VERDICT.search(turn.action.text) or _CHECKER.search(role):
            return None
    earlier = [step for step in seed.steps[: situation.step] if step.action.text.strip()]
    reference = situation.task.answer or seed.answer or ""
    if situation.task.answer is None and _is_closing(reference):
        # The program returns its last words, so only the run's shape says that the work is over.
        is_over = all(map(_only_closes, seed.steps[situation.step :]))
        is_plain = is_over and not all(map(_only_closes, earlier))
    else:
        is_plain = not _gives(turn, reference, situation) and any(
            _gives(step, reference, situation) for step in earlier[-_LOOK_BACK:]
        )
    return "the answer was already given, and this step only closes the run" if is_plain else None


def _only_closes(turn: Turn) -> bool:
    return not (turn.action.tool_calls or turn.results) and _is_closing(turn.action.text)


def _is_closing(text: str) -> bool:
    if len(text) > _LONGEST_CLOSING:
        return False
    said = "\n".join(p.text for p in cut(Action(text=text)) if not ASIDE.match(p.key))
    if "```" in text or _GOES_ON.search(said):
        return False
    parts = sentences(clean(said))
    return all(is_blank(s) or _PLEASANTRY.search(s) or _VERDICT.search(s) for s in parts)


def _names_who_is_next(situation: Situation) -> bool:
    turn = situation.turn
    later = {step.agent for step in situation.transcript.steps[situation.step + 1 :]}
    return any(agent.lower() in turn.action.text.lower() for agent in later - {turn.agent})


def _gives(turn: Turn, reference: str, situation: Situation) -> bool:
    text = turn.action.text[-2000:]
    return bool(match.grade(reference[-2000:], text, situation.task.question[:2000]))
