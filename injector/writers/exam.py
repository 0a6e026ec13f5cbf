"""A model that cannot tell modes apart would pass wrong actions by chance, so it is tried first."""

import asyncio
from collections import defaultdict
from contextlib import nullcontext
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
        self._misses: dict[str, dict[Case, str]] = {}
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def objection(self, model: str) -> str | None:
        misses = self._misses.get(model, {})
        # To find a mistake in a sound step is what makes a wrong label.
        if len(misses) <= 1 and not any(case.verdict == NO_MISTAKE for case in misses):
            return None
        return (
            f"{model} judged {len(CASES) - len(misses)} of {len(CASES)} plain cases rightly, so "
            "its labels could not be trusted. Name a stronger designer with --injector MODEL, "
            f"or use --injector rules. {next(iter(misses.values()))}"
        )

    async def require_competence(self, checker: Endpoint) -> None:
        async with nullcontext() if checker.blocking else self._turns[checker.model]:
            if checker.model not in self._misses:
                marked = {case: await _miss(checker, case) for case in CASES}
                self._misses[checker.model] = {case: miss for case, miss in marked.items() if miss}
        if found := self.objection(checker.model):
            raise Dropped(Outcome.UNWRITTEN, found)


async def _miss(checker: Endpoint, case: Case) -> str | None:
    for purpose in ("trial check", "second trial check"):
        try:
            given = await verdict_on(checker, purpose, case.situation, case.other, taxonomy.load())
        except Dropped as dropped:
            if dropped.outcome == Outcome.OUTAGE:
                raise
            unread = dropped.detail
            continue
        named = _STAGED if given.staged else given.mode
        return None if named == case.verdict else f"It said {named} for {case.other.render()!r}."
    return unread
