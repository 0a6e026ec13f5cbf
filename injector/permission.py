"""Stops before the first fork if the user has not said which tools may run."""

from typing import TYPE_CHECKING

from misstep.data.errors import MisstepError
from misstep.data.settings import Gate
from misstep.grading.unit_tests import TOOL
from misstep.replay.unwatched import unwatched_advice

if TYPE_CHECKING:
    from misstep.injector.lab import Lab


class ToolPermissionNeeded(MisstepError):
    def __init__(self, tools: list[str], unwatched: list[str]) -> None:
        self.tools = sorted({*tools, *unwatched})
        self.question = (
            f"The program uses tools: {', '.join(self.tools)}. Forks would call them with wrong "
            "actions, and replays would call them again."
        )
        if unwatched:
            self.question += f" {unwatched_advice(unwatched)}"
        how = (
            "\nSay which may run, with --run-tools all, --run-tools none or "
            f"--run-tools {','.join(self.tools)}. The recordings made so far are kept."
        )
        super().__init__(self.question + how * (not unwatched))


class CodePermissionNeeded(ToolPermissionNeeded):
    def __init__(self, gate: Gate) -> None:
        self.tools = sorted({*(gate.run or ()), TOOL})
        self.question = (
            "The tests grader runs code that a model wrote, with your rights and your network. "
            f"It counts as a tool named {TOOL}."
        )
        MisstepError.__init__(
            self, f"{self.question}\nAllow it with --run-tools {','.join(self.tools)}."
        )


def lacks_permission(lab: "Lab") -> bool:
    return lab.gate.run is None and lab.ledger.needs_permission


def require_permission(lab: "Lab") -> None:
    if lacks_permission(lab):
        raise ToolPermissionNeeded(sorted(lab.ledger.tools), sorted(lab.ledger.unwatched))
