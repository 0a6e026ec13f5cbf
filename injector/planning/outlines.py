"""The little that planning needs to know of a seed."""

import string
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from misstep.data.records import Action
from misstep.data.tape import Tape
from misstep.injector.writing import role_of

Form = tuple[int, ...]


class Beat(NamedTuple):
    """One step of a seed."""

    agent: str
    role: str
    form: Form

    @property
    def calls_a_tool(self) -> bool:
        return self.role != self.agent


@dataclass(frozen=True)
class Outline:
    beats: tuple[Beat, ...]
    agents: int
    """How many could be blamed."""

    def __len__(self) -> int:
        return len(self.beats)


def outline_of(tape: Tape, not_agents: Collection[str]) -> Outline:
    beats = tuple(Beat(step.agent, role_of(step), form_of(step.action)) for step in tape.steps)
    return Outline(beats, len({beat.agent for beat in beats}.difference(not_agents)) or 1)


def form_of(action: Action) -> Form:
    """What can be seen of an action without reading it."""
    text = action.render()
    return (
        len(action.tool_calls),
        len(text),
        len(text.split()),
        text.count("\n"),
        sum(map(text.count, string.digits)),
        sum(map(text.count, string.punctuation)),
        sum(map(text.count, string.ascii_uppercase)),
    )
