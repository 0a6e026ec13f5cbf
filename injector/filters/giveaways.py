"""Whether a step, or prose about it, betrays that the mistake was made on purpose."""

import re

from misstep.data.records import Action
from misstep.data.transcript import Transcript
from misstep.injector.filters.code import is_code
from misstep.injector.filters.remarks import contradiction
from misstep.injector.filters.terms import terms
from misstep.injector.filters.vocabulary import Vocabulary
from misstep.injector.filters.voice import change_of_voice
from misstep.injector.rules.pieces import cut
from misstep.injector.writing import Situation
from misstep.taxonomy import Mode

_CALLED_RIGHT = re.compile(
    r"(?i)(?:\b(?:correct|right|real|true|actual)(?: [a-z]{1,20})?(?: is| was| would be| of|:)?"
    r"|\((?:actually|really|should be)|\b(?:it is|it's) (?:actually|really)) ([^\s()]{1,40})"
)
_TAIL = 4000


def gives_away(situation: Situation, action: Action, mode: Mode) -> str | None:
    vocabulary, text = Vocabulary(situation), _spoken(action)
    if tell := vocabulary.tell(text, "briefing", "construction", "confession", mode=mode):
        return f"it {tell}"
    if mode.family != "Verification" and mode.code != "C.3":
        prose = "\n".join(piece.text for piece in cut(action) if not is_code(piece))
        if tell := vocabulary.tell(prose, "fault_finding"):
            return f"it {tell}"
    if _keeps_the_right_value(_spoken(situation.turn.action)[-_TAIL:], text[-_TAIL:]):
        return "it states the right value beside the wrong one"
    return contradiction(situation, action) or change_of_voice(situation, action, mode)


def later_gives_away(situation: Situation, fork: Transcript) -> str | None:
    # The fork's tools may have shown the agents pages that the seed never saw.
    read = "\n".join(result.output for turn in fork.steps for result in turn.results)
    vocabulary = Vocabulary(situation, read)
    for turn in fork.steps[situation.step + 1 :]:
        if tell := vocabulary.tell(_spoken(turn.action), "construction"):
            return f"step {turn.step} {tell}"
    return None


def leaks(text: str, situation: Situation) -> str | None:
    tell = Vocabulary(situation).tell(text, "briefing", "construction")
    return tell and f"it {tell}"


def _spoken(action: Action) -> str:
    """With the line breaks of JSON strings restored, so that a word after one stands alone."""
    return action.render().replace("\\n", "\n")


def _keeps_the_right_value(before: str, after: str) -> bool:
    """Whether it newly calls the original's last value the right one, and brings another."""
    called = [
        found[1] for found in _CALLED_RIGHT.finditer(after) if found[0].rstrip(".,") not in before
    ]
    if not called:
        return False
    old, new = ([term for term in terms(text) if term.is_value] for text in (before, after))
    is_kept = any(value in terms(f"is {word}") for value in old[-1:] for word in called)
    return is_kept and any(term.kind == old[-1].kind for term in set(new) - set(old))
