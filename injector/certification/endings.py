"""How a failed run ended, put so that two runs that failed alike compare equal."""

import re

from misstep.data.tape import Tape
from misstep.injector.certification.turns import numbers, options, stance, words
from misstep.replay.jobs import Result

_TWO_WAY = re.compile(r"\W*(?:(?:final )?answer\W*(?:is )?)?(?:yes|no|true|false)\b", re.IGNORECASE)
_LONGEST_CYCLE = 6
_LAPS = 3


def ending(result: Result, question: str, reference: str | None = None) -> str | None:
    """None for a run that got the task right."""
    tape = result.tape
    if result.right:
        return None
    if cycle := _cycle(tape):
        return f"a loop of {cycle}"
    if tape.crash:
        return f"{tape.crash.type} at {tape.crash.place}"
    if result.how_wrong:
        return f"graded {result.how_wrong}"
    answer = " ".join((tape.answer or "").casefold().split())
    if picked := stance(tape.answer or "", question):
        return f"option {picked}"
    values = numbers(answer) if reference is None or is_numeric(reference) else ()
    return f"the number {values[-1]}" if values else f"the words {answer.strip('.!')[-200:]}"


def is_numeric(reference: str) -> bool:
    """A number with at most its unit, or a worked solution that ends in one."""
    last_line = reference.strip().rpartition("\n")[2]
    return len(numbers(last_line)) == 1 and len(words(last_line)) <= 2


def is_closed(question: str, right_answer: str | None) -> bool:
    """With so few wrong answers to be had, two failures agree whatever their causes."""
    named = words(right_answer or "")
    is_offered = bool(named) and named <= words(question) and " or " in question
    return is_offered or bool(options(question) or _TWO_WAY.match(right_answer or ""))


def _cycle(tape: Tape) -> list[str]:
    acts = [f"{step.agent} {step.action.render()[:100]}" for step in tape.steps]
    for length in range(1, _LONGEST_CYCLE + 1):
        lap = acts[-length:]
        if acts[-length * _LAPS :] == lap * _LAPS:
            # A limit on turns may cut the same loop at any point.
            return sorted(lap)
    return []
