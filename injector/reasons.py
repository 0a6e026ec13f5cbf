"""A trace's reason with no model: what the step did, and what the fork shows to have followed."""

import re

from misstep.data.transcript import Transcript, Turn
from misstep.injector.writing import Situation
from misstep.taxonomy import Mode

_VALUE = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]{3,}")
_LONGEST_QUOTE = 160
FAILED = "The run failed its task."
"""All that is said of the ending where a state was graded, and so perhaps not the answer."""


def plain(
    situation: Situation, mode: Mode, fork: Transcript, account: str = "", *, grades_state: bool
) -> str:
    turn = fork.steps[situation.step]
    account = account or f"{mode.name}: {turn.agent} gave {_quoted(turn.action.render())}."
    ending = _ending(fork, situation.step, grades_state)
    return " ".join(filter(None, [account, _spread(situation, fork), ending]))


def _spread(situation: Situation, fork: Transcript) -> str:
    """Which teammates repeated a value that first appears at the wrong step."""
    at = situation.step
    known = _values(situation.task.question).union(
        *map(_said, [*fork.steps[:at], situation.turn]),
        *(_values(message.text) for message in situation.prompt.messages),
    )
    new = [v for v in _VALUE.findall(fork.steps[at].action.render()) if v not in known]
    later = [(t, _said(t)) for t in fork.steps[at + 1 :] if t.agent != situation.turn.agent]
    # In a step that was written afresh, a new word is just a word.
    for value in reversed([v for v in new if v[0].isdigit() or len(set(new)) == 1][-20:]):
        if repeats := [turn for turn, said in later if value in said]:
            agents = list(dict.fromkeys(turn.agent for turn in repeats))[:3]
            return f'Later, {" and ".join(agents)} went on with "{value}".'
    return ""


def _ending(fork: Transcript, at: int, grades_state: bool) -> str:
    if fork.error:
        headline = fork.error.strip().splitlines()[0][:_LONGEST_QUOTE]
        return f"The program stopped with {_quoted(headline)}."
    if grades_state:
        return FAILED
    if not (fork.answer or "").strip():
        return "The run ended with no answer."
    if fork.answer == fork.steps[at].action.text:
        return "That was the run's answer."
    return f"The run ended with the answer {_quoted(fork.answer or '')}."


def _said(turn: Turn) -> set[str]:
    return _values(turn.action.render())


def _values(text: str) -> set[str]:
    return set(_VALUE.findall(text))


def _quoted(text: str) -> str:
    """The end of a long text, which is where its conclusion is."""
    line = " ".join(text.split()).removesuffix(".")
    if len(line) > _LONGEST_QUOTE:
        line = "... " + line[-_LONGEST_QUOTE:].split(" ", 1)[-1]
    return f'"{line}"'
