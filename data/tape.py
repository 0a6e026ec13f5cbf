"""The steps of one run, with all that is needed to replay them."""

from collections.abc import Collection
from typing import Literal

from pydantic import Field, JsonValue

from misstep.data.blobs import Blobs
from misstep.data.people import ANY_PERSON, is_person
from misstep.data.records import Action, Image, Record, Usage


class Event(Record):
    agent: str
    branch: str
    """Where in the program it happened. Parallel work has distinct branches."""
    started: int
    finished: int
    """Ticks of one counter for the whole run. They give order, not time."""
    inside: int | None = None
    """The `started` tick of the tool run that it happened in."""
    lane: int = 0
    """Tells apart the tasks and threads of one branch, by the order in which they were made."""


class Step(Event):
    """One model call by one agent. Steps are numbered in the order of their replies."""

    index: int
    parent: int | None = None
    """The step whose tool call it happened in."""
    origin: Literal["live", "replayed", "injected"]
    action: Action
    model: str
    usage: Usage
    cut_off: bool = False
    wire: str
    request: str
    reply: str
    """Keys of the raw bodies in the tape's blobs. Only the `wire` format's codec reads them."""
    images: tuple[Image, ...] = ()
    """Those in its prompt that its agent had not been sent before."""
    environment: bool = False
    """Its caller is no agent, but part of the agents' world, as a guardrail is."""


class ToolRun(Event):
    name: str
    arguments: str
    call_id: str | None = None
    step: int | None = None
    """The step that caused it; none for a tool that ran before the first step."""
    kind: Literal["tool", "control", "unwatched"] = "tool"
    """Control only steers the program. An unwatched result was read from a later request."""
    output: str
    error: bool = False
    payload: JsonValue = None
    """What the adapter rebuilds the result from; none where it cannot."""
    images: tuple[Image, ...] = ()


class Crash(Record):
    type: str
    message: str
    place: str = ""

    def __str__(self) -> str:
        return f"{self.type}: {self.message}"


class Tape(Record):
    steps: tuple[Step, ...] = ()
    tools: tuple[ToolRun, ...] = ()
    blobs: Blobs = {}
    instructions: dict[str, str] = {}
    """Each agent's first system prompt."""
    frameworks: tuple[str, ...] = ()
    control: tuple[str, ...] = ()
    """Tool names that only steer the program: handoffs, agents as tools, structured output."""
    unwatched: tuple[str, ...] = ()
    """Tools that a model called and that no adapter saw run, so that none can be held back."""
    answer: str | None = None
    crash: Crash | None = None
    task_images: tuple[Image, ...] = ()
    """Those that the program was given."""
    media: tuple[str, ...] = ()
    """The files in `media/` that a replay depends on."""
    clock: tuple[tuple[float, float], ...] = ()
    """The periods, in epoch seconds, that its readings of the clock are from; none if unknown."""
    waits: tuple[str, ...] = ()
    """Where it asked for a person, and found none."""
    unsaved: dict[str, bytes] = Field(default={}, exclude=True, repr=False)
    """The content of those that are not there yet. The store empties it."""

    @property
    def gated(self) -> set[str]:
        return {run.name for run in self.tools if run.kind == "tool"}

    def not_agents(self, named: Collection[str]) -> set[str]:
        """The callers that the user named as environment, and those that an adapter knew to be."""
        people = filter(is_person, {step.agent for step in self.steps if ANY_PERSON in named})
        return {*named, *people, *(step.agent for step in self.steps if step.environment)}

    def enclosing(self, event: Event) -> list[ToolRun]:
        """The tool runs that an event happened in, innermost first."""
        if event.inside is None:
            return []
        runs = [run for run in self.tools if run.started == event.inside]
        return runs + [outer for run in runs for outer in self.enclosing(run)]
