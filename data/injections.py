"""A wrong action, with where it goes and who wrote it."""

from misstep.data.blobs import digest
from misstep.data.records import Action, Record


class Design(Record):
    """A designer's plan. It may tell the right answer, so no row holds it."""

    flaw: str
    wrong_outcome: str


class Injection(Record):
    seed_id: str
    step: int
    mode: str
    action: Action | None = None
    """None until the writer has written it."""
    writer: str
    reason: str = ""
    draft: str | None = None
    """Tells apart one writer's tries at a step and mode, where it writes only when asked."""
    design: Design | None = None
    role: str = ""
    """The same for like steps of different seeds: the agent, and the tools that it called."""
    size: str = ""
    """How far a rule's action is from the seed's, in a few classes."""

    @property
    def key(self) -> str:
        if self.draft is not None:
            return digest(f"{self.seed_id} {self.step} {self.mode} {self.writer} {self.draft}")
        assert self.action
        return digest(f"{self.seed_id} {self.step} {self.action.render()}")
