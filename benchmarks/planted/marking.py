"""Says whether a failed run's label is right, from what the model logged."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

from misstep.data import blobs
from misstep.data.records import Action
from misstep.data.tape import Tape

from .server import Log
from .simulation import Step, Team, last_number


class Mark(StrEnum):
    RIGHT = "right"
    FURTHER_SLIP = "right, with a further slip"
    EARLIER_SLIP = "an earlier slip stood"
    OWN_SLIP = "the action kept the step's own slip"
    HARMLESS = "the action did no harm"
    CORRECTED = "the error was corrected"
    BYPASSED = "the answer came from another error"

    @property
    def is_right(self) -> bool:
        return self in (Mark.RIGHT, Mark.FURTHER_SLIP)


def mark(team: Team, question: str, steps: Sequence[Step], labelled: int) -> Mark:
    standing = [frozenset[int](), *team.standing(question, steps)]
    before, after = standing[labelled], standing[labelled + 1 :]
    if before:
        return Mark.EARLIER_SLIP
    if steps[labelled].slip and labelled < len(steps) - 1:
        return Mark.OWN_SLIP
    if labelled not in after[0]:
        return Mark.HARMLESS
    if any(labelled not in errors for errors in after[:-1]):
        return Mark.CORRECTED
    if labelled not in after[-1]:
        return Mark.BYPASSED
    return Mark.FURTHER_SLIP if any(step.slip for step in steps[labelled + 1 :]) else Mark.RIGHT


def logged_steps(tape: Tape, log: Log) -> list[Step]:
    """An injected step has the id of the reply that it replaced, so only its place is the log's."""
    steps = []
    for step in tape.steps:
        logged = log.entries[blobs.get(tape.blobs, step.reply)["id"]].step
        steps.append(with_action(logged, step.action) if step.origin == "injected" else logged)
    return steps


def with_action(step: Step, action: Action) -> Step:
    """The step with another action. Its slip lives on if the action ends on the same number."""
    call = next(((made.name, made.arguments) for made in action.tool_calls), None)
    old, new = last_number(step.call[1] if step.call else step.text), last_number(action.render())
    slip = step.slip and old is not None and old == new
    return replace(step, text=action.text, call=call, slip=slip, recovery=False)
