"""From `--injector` and `--modes` to a writer and the modes that it is to write."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from misstep import taxonomy
from misstep.data.attempts import Outcome
from misstep.data.errors import MisstepError
from misstep.data.secrets import Secrets
from misstep.data.settings import Settings, Source, parse_names
from misstep.injector import rules
from misstep.injector.lab import Lab
from misstep.injector.options import Names, stored_name
from misstep.injector.writers.base import Writer
from misstep.injector.writers.by_function import FunctionWriter
from misstep.injector.writers.by_model import ModelWriter
from misstep.injector.writers.by_rule import RuleWriter
from misstep.models.reroute import open_route
from misstep.replay.functions import UserFunction, locate, require_parameters, source_of
from misstep.taxonomy import Mode, Taxonomy

RULES, OWN_MODEL = "rules", "model"


@dataclass(frozen=True)
class WriterChoice:
    source: Source
    function: UserFunction | None = None
    claimed: tuple[str, ...] | None = None
    """For a function that only the run folder names, the modes that the user gave it before."""


def choose_writer(injector: str | UserFunction | None, stored: Settings | None) -> WriterChoice:
    if injector is None and stored and stored.injector:
        choice = choose_writer(stored_name(stored.injector, "injector"), None)
        return replace(choice, claimed=stored.injector_modes if choice.function else None)
    if injector is None or isinstance(injector, str):
        name = OWN_MODEL if injector is None else injector.strip()
        # A model's name may hold a colon too.
        if ".py:" not in name and not name.endswith(".py"):
            name = name.lower() if name.lower() in (RULES, OWN_MODEL) else name
            return WriterChoice(Source(name=name, fingerprint=name))
        located = locate(name, "injector")
        try:
            choice = WriterChoice(located.source, located.load())
        except MisstepError:
            raise
        except Exception as error:
            raise MisstepError(Secrets().hide(f"{name} could not be loaded: {error!r}")) from None
    else:
        choice = WriterChoice(source_of(injector), injector)
    assert choice.function
    require_parameters(choice.function, "injector", "situation", "mode")
    return choice


def select(known: Taxonomy, names: Names) -> tuple[str, ...]:
    try:
        return known.select(parse_names(names) or [""])
    except ValueError as error:
        raise MisstepError(str(error)) from None


def choose_modes(
    choice: WriterChoice, names: Names | None, own: tuple[Mode, ...]
) -> tuple[str, ...]:
    known = taxonomy.load().with_modes(own)
    if choice.claimed is not None:
        chosen = select(known, choice.claimed if names is None else names)
        if others := [code for code in chosen if code not in choice.claimed]:
            raise MisstepError(
                f"This folder's writer is {choice.source.name}, which was given for "
                f"{', '.join(choice.claimed)}. Say with --injector who is to write {others[0]}."
            )
        return chosen
    if names is None and choice.function:
        # A function that ignores its `mode` would have its actions labelled as any of the 18.
        if not own:
            raise MisstepError("Say with --modes which modes your function writes.")
        return tuple(mode.code for mode in own)
    if names is None:
        return known.codes
    if choice.source.name == RULES:
        for name in parse_names(names):
            if not set(select(known, name)) & set(rules.MODES):
                raise MisstepError(
                    f"No rule writes {name}. Rules cover {', '.join(rules.MODES)}; "
                    "--injector model covers every mode."
                )
    return select(known, names)


def adopt_modes(lab: Lab, own: tuple[Mode, ...]) -> None:
    """What was tried under an earlier definition of a mode says nothing of the new one."""
    now = {mode.code: mode for mode in own}
    edited = {mode.code: mode for mode in lab.settings.user_modes if mode != now[mode.code]}
    outdated = []
    for attempt in lab.store.each_attempt() if edited else ():
        if not (attempt.injection and (old := edited.get(attempt.injection.mode))):
            continue
        if attempt.outcome not in (Outcome.KEPT, Outcome.SPARE):
            outdated.append(attempt)
        elif (old.name, old.description) != (now[old.code].name, now[old.code].description):
            raise MisstepError(
                f"{lab.store.folder} has traces of {old.code} under another name or description. "
                "Give the new mode a code of its own, or choose a new --out folder."
            )
    for attempt in outdated:
        lab.ledger.save(attempt.ended(Outcome.OUTDATED))
    lab.remember(user_modes=own)


@asynccontextmanager
async def open_writer(lab: Lab, choice: WriterChoice) -> AsyncIterator[Writer]:
    name, rerouted = choice.source.name, lab.broker.route
    if choice.function:
        yield FunctionWriter(lab, choice.function, choice.source)
    elif name == RULES:
        yield RuleWriter(lab)
    elif name == OWN_MODEL or (rerouted and name == rerouted.model):
        yield ModelWriter(lab, None)
    else:
        lab.broker.budget.require_price(name)
        async with open_route(name, otherwise="`model`, `rules` or FILE.py:FUNCTION") as designer:
            yield ModelWriter(lab, designer)
