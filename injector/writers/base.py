"""What the pipeline asks of a writer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from misstep.data.attempts import Attempt
from misstep.data.injections import Injection
from misstep.data.transcript import Transcript
from misstep.injector import reasons
from misstep.injector.lab import Lab
from misstep.injector.writing import Site
from misstep.taxonomy import Mode


class Writer(ABC):
    name: str
    is_paid = False
    """Each try costs tokens, so a mode that it keeps turning down is not put to it for ever."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab

    @abstractmethod
    def plans(self, site: Site, modes: Sequence[Mode]) -> list[Injection]:
        """What could be tried at a step that has all that these modes need, the best first."""

    async def write(self, attempt: Attempt, site: Site, plan: Injection) -> Injection:
        """Gives an action to a plan that has none. Raises Dropped."""
        raise NotImplementedError

    async def reason(self, attempt: Attempt, site: Site, fork: Transcript) -> str:
        assert attempt.injection
        mode = self.lab.settings.taxonomy.mode(attempt.injection.mode)
        account, grades_state = attempt.injection.reason, self.lab.settings.grades_state
        return reasons.plain(site.situation, mode, fork, account, grades_state=grades_state)

    def passes_over(self, mode: Mode) -> str:
        """Why it had no plan for a mode at steps where the mode could occur."""
        return "the writer found no place for it"

    @property
    def unable(self) -> str | None:
        """Why it can write nothing more, once it has found that out."""
        return None
