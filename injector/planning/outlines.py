"""The little that planning needs to know of a seed."""

import re
import string
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from sys import intern
from typing import NamedTuple

from misstep.data.records import Action
from misstep.data.tape import Tape
from misstep.injector.writing import role_of

_WORD = re.compile(r"[^\W\d]+|[^\w\s]")
_LONGEST_FORMULA = 60


class Form(NamedTuple):
    """What can be seen of an action without understanding it."""

    measures: tuple[int, ...]
    words: tuple[str, ...]
    """Its first words and punctuation marks."""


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
    return Outline(beats, len({beat.agent for beat in beats} - tape.not_agents(not_agents)) or 1)


def form_of(action: Action) -> Form:
    text = action.render()
    measures = (
        len(action.tool_calls),
        len(text),
        len(text.split()),
        text.count("\n"),
        sum(map(text.count, string.digits)),
        sum(map(text.count, string.punctuation)),
        sum(map(text.count, string.ascii_uppercase)),
    )
    words = islice(_WORD.finditer(text), _LONGEST_FORMULA)
    return Form(measures, tuple(intern(word[0]) for word in words))
