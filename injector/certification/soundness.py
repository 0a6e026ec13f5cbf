"""Finds the steps of a seed at which one of its own mistakes was still uncorrected.

A right run may have slipped and been put right. A wrong action in between is not the first cause.
"""

import itertools
import re
from collections.abc import Callable

from misstep.data.attempts import Attempt
from misstep.data.records import Action
from misstep.data.tape import Tape
from misstep.injector.certification.sums import is_worked_out, right_result
from misstep.injector.certification.turns import Turn, numbers, stance, turns, words
from misstep.injector.lab import Lab

_MENDING_TOOL = re.compile(
    r"(?:^|[ _-])(?:undo|void|amend|correct|roll_?back"
    r"|(?:reverse|fix|repair)_?(?:last|entry|line|trans|post|pay))",
    re.IGNORECASE,
)
_MAY_MEND = re.compile(
    r"\b(?:wrong|incorrect|mistake|error|slip|discrepanc|mismatch|instead|actually|correct(?:ing|ed))"
    r"|\bdoes(?: not|n't) (?:match|agree|add up)",
    re.IGNORECASE,
)


async def screen(lab: Lab, seed: Attempt) -> Attempt:
    tape = lab.store.tape(seed.id)
    reading = _Reading(lab.tasks[seed.task_id].question, tape)
    # A step inside a tool is not asked in a replay that answers the tool from the tape.
    others = tape.not_agents(lab.settings.not_agents)
    agents = {
        step.index
        for step in tape.steps
        if step.agent not in others and all(tool.kind != "tool" for tool in tape.enclosing(step))
    }
    spans = reading.plain_mistakes()
    suspects = {at for at in agents - set(_covered(spans)) if reading.is_suspect(at)}
    second = await _ask_again(lab, seed, tape, "second", suspects)
    disputed = {at for at, action in second.items() if reading.differs(at, action)}
    third = await _ask_again(lab, seed, tape, "third", disputed)
    # A step that could not be asked again, as in an outage, has not been cleared.
    if suspects - second.keys() or disputed - third.keys():
        return seed
    for at, action in third.items():
        if reading.substance(action) == reading.substance(second[at]):
            spans[at] = reading.put_right(at, action)
    spans |= reading.unexplained_repairs(set(_covered(spans)))
    return lab.ledger.save(
        seed.model_copy(update={"unsound": _covered(spans), "tokens": lab.store.tokens(seed.id)})
    )


def unsound_steps(lab: Lab, seed_id: str, tape: Tape) -> tuple[int, ...]:
    """For a seed that has not been screened, those that it shows by itself."""
    seed = lab.ledger.attempts[seed_id]
    if lab.settings.protocol != "certified":
        return ()
    if seed.unsound is not None:
        return seed.unsound
    return _covered(_Reading(lab.tasks[seed.task_id].question, tape).plain_mistakes())


def _covered(spans: dict[int, int]) -> tuple[int, ...]:
    return tuple(sorted({step for at, end in spans.items() for step in range(at, end + 1)}))


async def _ask_again(
    lab: Lab, seed: Attempt, tape: Tape, purpose: str, steps: set[int]
) -> dict[int, Action]:
    if not steps:
        return {}
    details = {"ask_again": frozenset(steps), "reroll": True, "replayed_before": True}
    job = lab.job(seed, purpose=f"{purpose} opinion", tape=tape, grade=False, **details)
    return (await lab.run(job)).opinions


class _Reading:
    def __init__(self, question: str, tape: Tape) -> None:
        self._question = question
        self._turns = turns(tape)
        self._answer = tape.answer or ""
        self._right = stance(self._answer, question)
        self._control = set(tape.control)
        self._last = len(self._turns) - 1
        self._repairs = [
            at
            for at, turn in enumerate(self._turns)
            if turn.mends or _MENDING_TOOL.search(" ".join(turn.tools))
        ]
        hints = (at for at, turn in enumerate(self._turns) if _MAY_MEND.search(turn.text[:4000]))
        self._last_hint = max([*self._repairs, *hints], default=0)

    def plain_mistakes(self) -> dict[int, int]:
        ends = {at: self._plain_mistake(at) for at in range(len(self._turns))}
        return {at: end for at, end in ends.items() if end is not None}

    def _plain_mistake(self, at: int) -> int | None:
        """The step that put this one right, if the seed itself shows that it was wrong."""
        turn = self._turns[at]
        if turn.failed:
            tries = self._later(at, lambda t: t.agent == turn.agent and not t.failed)
            return next(iter(tries), self._last)
        if self._right and stance(turn.text, self._question) not in (None, self._right):
            return self._recanted(at)
        if (right := right_result(turn.action.text)) is not None:
            return self.put_right(at, Action(text=f"{right:.15g}"))
        own, invented = set(turn.said) - self._known_before(at), self._invented(at)
        for repair in (step for step in self._repairs if step > at):
            said, dropped = set(self._turns[repair].said), own - self._used_after(repair)
            is_named = dropped & said and said - self._known_before(repair)
            # Prose has small numbers that come from nowhere, as in a list.
            if is_named or (said and any(turn.tools or abs(n) > 12 for n in dropped & invented)):
                return repair
        return None

    def unexplained_repairs(self, covered: set[int]) -> dict[int, int]:
        """A habit survives being asked again, but a tool call that mends it still shows it."""
        spans: dict[int, int] = {}
        for start, repair in itertools.pairwise([0, *self._repairs]):
            turn = self._turns[repair]
            values = {value for value in turn.said if abs(value) > 12}
            mended = [at for at in range(repair) if values.intersection(self._turns[at].said)]
            if _MENDING_TOOL.search(" ".join(turn.tools)) and repair not in covered:
                spans[mended[-1] if mended else start] = repair
        return spans

    def is_suspect(self, at: int) -> bool:
        """Whether nothing in the seed vouches for the step, so that it must be asked again."""
        turn = self._turns[at]
        if at == self._last or (self._right and stance(turn.text, self._question)):
            return False
        if turn.has_no_arguments:
            return not self._control.isdisjoint(turn.tools)
        if at < self._last_hint or not turn.said or self._invented(at):
            return True
        known = self._known_before(at)
        own = [value for value in turn.said if value not in known]
        return bool(own) and not turn.tools and own[-1] not in self._used_after(at)

    def _invented(self, at: int) -> set[float]:
        """Its numbers that were neither given nor worked out rightly."""
        said, known = self._turns[at].said[-100:], self._known_before(at)
        near = [*self._turns[at - 1].said[-4:], *self._turns[at - 1].got[-4:]] if at else []
        return {
            value
            for place, value in enumerate(said)
            if value not in known and not is_worked_out(value, [*near, *said[:place]])
        }

    def substance(self, action: Action) -> object:
        """What a step decides, without its wording."""
        if action.tool_calls:
            return [(call.name, call.parsed_arguments()) for call in action.tool_calls]
        text = action.text
        short = words(text) if len(text) <= 60 else None
        return stance(text, self._question) or numbers(text)[-1:] or short

    def differs(self, at: int, action: Action) -> bool:
        return self.substance(action) != self.substance(self._turns[at].action)

    def put_right(self, at: int, better: Action) -> int:
        """The step that came to what this one should have said. Until then the mistake may live."""
        turn = self._turns[at]
        right, decided = set(numbers(better.render())), self.substance(better)
        missing = right - set(turn.said)
        wrong = set(turn.said) - right - self._known_before(at)
        ends = self._later(
            at, lambda t: not missing.isdisjoint(t.said) or self.substance(t.action) == decided
        )
        repairs = [step for step in self._repairs if step > at]
        carriers = self._later(at, lambda t: not wrong.isdisjoint(t.said))
        # With no value at stake and no repair, it was only another way to go on.
        end = next(iter(ends or repairs), self._last if missing or wrong else at - 1)
        return max([end, *carriers])

    def _recanted(self, at: int) -> int:
        """The step from which nobody holds a wrong option any more."""
        holders = {self._turns[at].agent}
        for step in range(at + 1, len(self._turns)):
            turn = self._turns[step]
            if picked := stance(turn.text, self._question):
                holders = (
                    holders - {turn.agent} if picked == self._right else holders | {turn.agent}
                )
            if not holders:
                return step
        return self._last

    def _later(self, at: int, fits: Callable[[Turn], bool]) -> list[int]:
        return [step for step in range(at + 1, len(self._turns)) if fits(self._turns[step])]

    def _known_before(self, at: int) -> set[float]:
        earlier = (n for turn in self._turns[:at] for n in (*turn.said, *turn.got))
        return {*numbers(self._question), *earlier}

    def _used_after(self, at: int) -> set[float]:
        later = (n for turn in self._turns[at + 1 :] for n in turn.said)
        return {*later, *numbers(self._answer)}
