"""One use of a tool, as adapters and the engine tell each other of it."""

import json
from dataclasses import dataclass

from pydantic import JsonValue

from misstep.data.inline import image_at, marked_in
from misstep.data.records import Image
from misstep.data.tape import ToolRun
from misstep.replay.scope import Scope
from misstep.replay.waiting import Waiter

CONTROL_TOOLS: set[str] = set()
"""Names that adapters know to be handoffs, agents as tools or structured output."""
CODE_EXECUTOR = "code_executor"


@dataclass(frozen=True)
class ToolUse:
    name: str
    arguments: JsonValue
    call_id: str | None = None
    inert: bool = False
    """The framework will refuse the call by itself, as with a tool that does not exist."""
    reads_state: bool = False
    """The tool is handed the program's state too, so equal arguments do not make an equal call."""
    has_effects: bool = False
    """It stays behind the gate even if an agent takes steps inside it."""
    keeps_state: bool = False
    """It is never pure, whatever the user says: an interpreter must get its variables back."""
    follows_reply: bool = False
    """It carries out the latest reply on its branch, though no tool call there asks for it."""
    carries: tuple[str, ...] = ()
    """Tools that it can run where no adapter sees them, which must be allowed too."""


@dataclass(frozen=True)
class Observation:
    output: str
    error: bool = False
    payload: JsonValue = None
    steers: bool = False
    """The result is a handoff."""
    links: tuple[str, ...] = ()
    """The addresses of images that the result only links to."""

    @property
    def images(self) -> tuple[Image, ...]:
        """Once the data of its images has been taken out."""
        linked = filter(None, map(image_at, dict.fromkeys(self.links)))
        return (*marked_in(self.output + json.dumps(self.payload)), *linked)


@dataclass
class Ticket:
    use: ToolUse
    arguments: str
    scope: Scope
    waiter: Waiter
    agent: str
    step: int | None
    inner_branch: str
    steers: bool
    asked_for: bool
    """A model's tool call, as against one that the program's own code made up."""
    started: int = 0
    execute: bool = True
    recorded: ToolRun | None = None
    """The seed's run of the same call, where this run is bound to repeat it or must borrow it."""
    show_recorded: bool = False
    outage: bool = False
