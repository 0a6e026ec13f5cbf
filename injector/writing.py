"""What a writer of wrong actions is given, and what it gives back."""

from dataclasses import dataclass

from misstep.data.records import Action, Prompt, Task
from misstep.data.transcript import Transcript, Turn


@dataclass(frozen=True)
class Situation:
    """One step of a seed."""

    task: Task
    transcript: Transcript
    """The whole seed, with the steps after this one."""
    step: int
    prompt: Prompt
    """What the agent was asked at this step."""
    agents: tuple[str, ...]
    """Every agent that has spoken in a seed of this program."""
    control: frozenset[str]
    """Tool names that only steer the program: handoffs, agents as tools, structured output."""

    @property
    def turn(self) -> Turn:
        return self.transcript.steps[self.step]


@dataclass(frozen=True)
class WrongAction:
    mode: str
    action: Action
    writer: str
    reason: str
    """What the agent did wrong, in plain words that use only what the trace will show."""
