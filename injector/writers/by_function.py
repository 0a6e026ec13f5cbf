"""`--injector FILE.py:FUNCTION`: the user's own `write(situation, mode)`."""

import asyncio
import copy
import inspect
from collections.abc import Sequence

from misstep.data.attempts import Attempt, Outcome
from misstep.data.errors import MisstepError
from misstep.data.injections import Injection
from misstep.data.records import Action
from misstep.data.secrets import Secrets
from misstep.data.settings import Source
from misstep.injector.lab import Lab
from misstep.injector.typed_actions import read_action
from misstep.injector.writers.base import Writer
from misstep.injector.writing import Dropped, Site
from misstep.replay.faults import describe
from misstep.replay.functions import UserFunction
from misstep.taxonomy import Mode


class FunctionWriter(Writer):
    def __init__(self, lab: Lab, function: UserFunction, source: Source) -> None:
        super().__init__(lab)
        self.name = f"function/{source.name.rpartition(':')[2]}"
        self._function = function
        self._version = source.fingerprint

    def plans(self, site: Site, modes: Sequence[Mode]) -> list[Injection]:
        # An edited function is asked again.
        return [site.plan(mode.code, self.name, draft=self._version) for mode in modes]

    async def write(self, attempt: Attempt, site: Site, plan: Injection) -> Injection:
        mode = self.lab.settings.taxonomy.mode(plan.mode)
        try:
            written = await asyncio.to_thread(self._function, copy.deepcopy(site.situation), mode)
            written = await written if inspect.isawaitable(written) else written
            if isinstance(written, str):
                written = read_action(written, site.situation)
        except MisstepError as error:
            raise Dropped(Outcome.UNWRITTEN, str(error)) from None
        except Exception as error:
            crash = describe(error)
            detail = Secrets().hide(f"The function raised {crash} ({crash.place})")
            raise Dropped(Outcome.UNWRITTEN, detail) from None
        if written is None:
            raise Dropped(Outcome.UNFIT, "")
        if not isinstance(written, Action):
            kind = type(written).__name__
            detail = f"The function returned {kind}, and not text, a misstep.Action or None."
            raise Dropped(Outcome.UNWRITTEN, detail)
        hidden = Action.model_validate(Secrets().hide(written.model_dump()))
        return plan.model_copy(update={"action": hidden})
