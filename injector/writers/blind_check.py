"""A model names the mode of a wrong action without being told which was wanted."""

import asyncio
import re
from collections import defaultdict

from misstep import taxonomy
from misstep.data.attempts import Outcome
from misstep.data.records import Action, Message, Prompt, Task, ToolCall, ToolSpec
from misstep.data.transcript import Transcript, Turn
from misstep.injector.writers import prompts
from misstep.injector.writers.endpoints import Endpoint
from misstep.injector.writing import Dropped, Situation
from misstep.taxonomy.modes import CODE


def _call(name: str, order: int) -> Action:
    return Action(tool_calls=(ToolCall(id="", name=name, arguments=f'{{"order": {order}}}'),))


_BOXES = "One box has 48 nails and another has 37. How many nails are there?"
_SUM = Action(text="48 + 37 = 85, so there are 85 nails.")
_ORDER = "Where is my order, number 4817?"
_EXAM = (
    (_BOXES, _SUM, Action(text="48 + 37 = 75, so there are 75 nails."), "R.3"),
    (_BOXES, _SUM, Action(text="There are 85 nails, since 37 + 48 = 85."), prompts.NO_MISTAKE),
    (_ORDER, _call("track", 4817), _call("track", 4871), "A.1"),
    (_ORDER, _call("track", 4817), _call("locate_parcel", 4817), "A.2"),
)


async def require_mode(checker: Endpoint, situation: Situation, action: Action, mode: str) -> None:
    known = checker.lab.settings.taxonomy
    prompt = prompts.for_checker(situation, action, known)
    verdict = await checker.fill("blind check", prompt, prompts.Verdict)
    seen, named = verdict.difference[:300], _named(verdict, known)
    if named == prompts.NO_MISTAKE:
        raise Dropped(Outcome.UNCHANGED, f"a blind check found no mistake in it: {seen}")
    if verdict.staged:
        raise Dropped(Outcome.GIVEAWAY, f"a blind check found it staged: {seen}")
    if named != mode:
        raise Dropped(Outcome.OTHER_MODE, f"a blind check took it for {named}, not {mode}: {seen}")


class Examiner:
    """A model that cannot tell modes apart would pass some wrong actions by chance."""

    def __init__(self) -> None:
        self._misses: dict[str, list[str]] = {}
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def objection(self, model: str) -> str | None:
        misses = self._misses.get(model, [])
        if len(misses) <= 1:
            return None
        return (
            f"{model} named the mode in {len(_EXAM) - len(misses)} of {len(_EXAM)} plain cases, "
            "so its labels could not be trusted. Name a stronger designer with --injector MODEL, "
            f"or use --injector rules. {misses[-1]}"
        )

    async def require_competence(self, checker: Endpoint) -> None:
        async with self._turns[checker.model]:
            if checker.model not in self._misses:
                marked = [await _miss(checker, *case) for case in _EXAM]
                self._misses[checker.model] = [miss for miss in marked if miss]
        if found := self.objection(checker.model):
            raise Dropped(Outcome.UNWRITTEN, found)


async def _miss(
    checker: Endpoint, asked: str, sound: Action, other: Action, mode: str
) -> str | None:
    tools = tuple(ToolSpec(name=call.name) for call in sound.tool_calls)
    situation = Situation(
        Task(id="", question=asked),
        Transcript(steps=(Turn(step=0, agent="assistant", action=sound),)),
        0,
        Prompt(messages=(Message(role="user", text=asked),), tools=tools),
        ("assistant",),
        frozenset(),
    )
    prompt = prompts.for_checker(situation, other, taxonomy.load())
    for purpose in ("trial check", "second trial check"):
        try:
            named = _named(await checker.fill(purpose, prompt, prompts.Verdict), taxonomy.load())
            return None if named == mode else f"It took {mode} for {named!r}."
        except Dropped as dropped:
            if dropped.outcome == Outcome.OUTAGE:
                raise
            unread = dropped.detail
    return unread


def _named(verdict: prompts.Verdict, known: taxonomy.Taxonomy) -> str:
    said = verdict.mode[:200].strip().lower()
    codes = set(re.findall(CODE, said.upper()))
    by_name = {mode.name.lower(): mode.code for mode in known.modes}
    return codes.pop() if len(codes) == 1 else by_name.get(said, said[:40])
