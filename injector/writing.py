"""What a writer of wrong actions is given, and what it gives back."""

from dataclasses import dataclass

from misstep.data.attempts import Outcome
from misstep.data.injections import Injection
from misstep.data.records import Action, Prompt, Task
from misstep.data.tape import Step, Tape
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
class Site:
    """A situation, with the seed that it is in."""

    seed_id: str
    tape: Tape
    situation: Situation

    @property
    def step(self) -> Step:
        return self.tape.steps[self.situation.step]

    def plan(self, mode: str, writer: str, **details: object) -> Injection:
        step = self.step
        place = {"seed_id": self.seed_id, "step": step.index, "role": role_of(step)}
        return Injection.model_validate({**place, "mode": mode, "writer": writer, **details})


def role_of(step: Step) -> str:
    return " ".join([step.agent, *sorted({call.name for call in step.action.tool_calls})])


class Dropped(Exception):
    """Ends one attempt, and no other."""

    def __init__(self, outcome: Outcome, detail: str) -> None:
        self.outcome = outcome
        self.detail = detail
        self.rejected: Injection | None = None
        """What had been written, for the user to look at."""


@dataclass(frozen=True)
class WrongAction:
    mode: str
    action: Action
    writer: str
    reason: str
    """What the agent did wrong, in plain words that use only what the trace will show."""
