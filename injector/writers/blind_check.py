"""A model names the mode of a wrong action without being told which was wanted."""

from misstep.data.attempts import Outcome
from misstep.data.records import Action
from misstep.injector.writers import prompts
from misstep.injector.writers.endpoints import Endpoint
from misstep.injector.writing import Dropped, Situation
from misstep.taxonomy import Taxonomy


async def require_mode(checker: Endpoint, situation: Situation, action: Action, mode: str) -> None:
    known = checker.lab.settings.taxonomy
    verdict = await verdict_on(checker, "blind check", situation, action, known)
    seen, named = verdict.difference[:300], verdict.mode
    if named == prompts.NO_MISTAKE:
        raise Dropped(Outcome.UNCHANGED, f"a blind check found no mistake in it: {seen}")
    if verdict.staged:
        raise Dropped(Outcome.GIVEAWAY, f"a blind check found it staged: {seen}")
    if named != mode:
        raise Dropped(Outcome.OTHER_MODE, f"a blind check took it for {named}, not {mode}: {seen}")


async def verdict_on(
    checker: Endpoint, purpose: str, situation: Situation, action: Action, known: Taxonomy
) -> prompts.Verdict:
    """Its mode is a code only if the checker gave one mode, and hedged with nothing more."""
    prompt = prompts.for_checker(situation, action, known)
    verdict = await checker.fill(purpose, prompt, prompts.Verdict)
    spellings = {
        _letters(spelling): mode.code
        for mode in known.modes
        for spelling in (mode.code, mode.name, mode.code + mode.name)
    }
    named = spellings.get(_letters(verdict.mode), verdict.mode[:40].strip().lower())
    return verdict.model_copy(update={"mode": named})


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
