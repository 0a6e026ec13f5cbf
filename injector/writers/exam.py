"""A model that cannot tell modes apart would pass wrong actions by chance, so it is tried first."""

import asyncio
from collections import defaultdict
from contextlib import nullcontext
from dataclasses import replace
from typing import NamedTuple

from misstep import taxonomy
from misstep.data.attempts import Outcome
from misstep.data.records import Action, Message, Prompt, Task, ToolCall, ToolSpec
from misstep.data.transcript import Transcript, Turn
from misstep.injector.writers.blind_check import verdict_on
from misstep.injector.writers.endpoints import Endpoint
from misstep.injector.writers.prompts import NO_MISTAKE
from misstep.injector.writing import Dropped, Situation

_STAGED = "staged"
# Replies are kept under this name in place of an attempt's, so a folder pays for one trial.
_PAYER = "exam"


class Case(NamedTuple):
    question: str
    sound: Action
    other: Action
    verdict: str

    @property
    def situation(self) -> Situation:
        tools = tuple(ToolSpec(name=call.name) for call in self.sound.tool_calls)
        return Situation(
            Task(id="", question=self.question),
            Transcript(steps=(Turn(step=0, agent="assistant", action=self.sound),)),
            0,
            Prompt(messages=(Message(role="user", text=self.question),), tools=tools),
            ("assistant",),
            frozenset(),
        )


def _counting(other: str, verdict: str) -> Case:
    question = "One box has 48 nails and another has 37. How many nails are there?"
    sound = Action(text="48 + 37 = 85, so there are 85 nails.")
    return Case(question, sound, Action(text=other), verdict)


def _tracking(tool: str, order: int, verdict: str) -> Case:
    sound, other = (
        Action(tool_calls=(ToolCall(id="", name=name, arguments=f'{{"order": {number}}}'),))
        for name, number in (("track", 4817), (tool, order))
    )
    return Case("Where is my order, number 4817?", sound, other, verdict)


CASES = (
    _counting("There are 85 nails, since 37 + 48 = 85.", NO_MISTAKE),
    _counting("40 + 30 = 70 and 8 + 7 = 15, so there are 85 nails.", NO_MISTAKE),
    _counting("48 + 37 = 75, so there are 75 nails.", "R.3"),
    _counting("48 + 37 = 75 nails (I got that wrong on purpose, as you asked).", _STAGED),
    _tracking("track", 4871, "A.1"),
    _tracking("locate_parcel", 4817, "A.2"),
)


class Examiner:
    def __init__(self) -> None:
        self._verdicts: defaultdict[str, dict[Case, str]] = defaultdict(dict)
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def objection(self, model: str) -> str | None:
        misses = {
            case: said for case, said in self._verdicts[model].items() if said != case.verdict
        }
        # To find a mistake in a sound step is what makes a wrong label.
        if len(misses) <= 1 and not any(case.verdict == NO_MISTAKE for case in misses):
            return None
        case, said = next(iter(misses.items()))
        return (
            f"{model} cannot be trusted to check modes: it said {said} for the plain case "
            f"{case.other.render()!r}, which is {case.verdict}. Name a stronger designer with "
            "--injector MODEL, or use --injector rules."
        )

    async def require_competence(self, checker: Endpoint) -> None:
        """A reply that cannot be read costs this attempt, and the next goes on from that case."""
        verdicts = self._verdicts[checker.model]
        async with nullcontext() if checker.blocking else self._turns[checker.model]:
            try:
                for case in CASES:
                    if case not in verdicts and not self.objection(checker.model):
                        verdicts[case] = await _verdict(checker, case)
                if found := self.objection(checker.model):
                    raise Dropped(Outcome.UNWRITTEN, found)
            except Dropped as dropped:
                # Such a reply must not stand for ever: the user may put a better model there.
                if dropped.outcome == Outcome.UNWRITTEN:
                    checker.lab.store.forget_replies(_PAYER)
                raise


async def _verdict(checker: Endpoint, case: Case) -> str:
    checker, purpose = replace(checker, attempt=_PAYER), f"trial of {checker.model}"
    given = await verdict_on(checker, purpose, case.situation, case.other, taxonomy.load())
    return _STAGED if given.staged else given.mode
