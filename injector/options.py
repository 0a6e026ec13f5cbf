"""What the user asked for, and how it joins what a run folder already holds."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypedDict, get_args

from misstep import grading
from misstep.data.attempts import Outcome
from misstep.data.errors import MisstepError
from misstep.data.people import ANY_PERSON
from misstep.data.records import Task
from misstep.data.settings import (
    Gate,
    Isolation,
    Limits,
    Protocol,
    Settings,
    Source,
    ToolNames,
    parse_names,
)
from misstep.data.store import Store
from misstep.grading.columns import RUBRIC, default_grader
from misstep.grading.unit_tests import TOOL
from misstep.injector.permission import CodePermissionNeeded
from misstep.models.prices import parse_prices
from misstep.models.replies import TIMEOUT_SECONDS
from misstep.replay.bundles import bundled
from misstep.replay.functions import Function, UserFunction, locate
from misstep.teams.catalogue import TEAMS

Names = str | Iterable[str]


class Options(TypedDict, total=False):
    """The options of every command that runs a program. None means the default."""

    protocol: str | None
    """What it takes for a failed fork to be kept: `certified` or `published`."""
    grader: str | UserFunction | None
    """`match`, `choice`, `tests`, `judge`, `state`, `FILE.py:FUNCTION` or a function."""
    judge_model: str | None
    """The litellm model that the `judge` grader asks."""
    environment: str | UserFunction | None
    """A context manager that sets up and tears down around each run, and yields its state."""
    model: str | None
    """Answer live calls with `local` or a litellm model, not the program's own."""
    run_tools: Names | None
    """The tools that may run in forks and replays: `all`, `none` or names."""
    pure_tools: Names | None
    """Tools that hold no state, and so need not run again in a prefix."""
    not_agents: Names | None
    """Callers that are never injected or blamed."""
    grader_fields: Names | None
    """Task fields that the program must not see."""
    concurrency: int | None
    """Live model calls in flight."""
    workers: int | None
    """Processes that runs share."""
    ray: str | None
    """The address of a Ray cluster to run the program on."""
    ray_files: Names | None
    """Further files or folders that the program needs on the cluster."""
    retries: int | None
    """Further tries of a model call that failed."""
    timeout: float | None
    """Seconds that one run may take."""
    call_timeout: float | None
    """Seconds after which a model call is tried again."""
    budget: float | None
    """The most dollars that the run folder may spend in all. Infinity lifts the limit."""
    max_tokens: int | None
    """The same for live tokens."""
    max_calls: int | None
    """The same for live calls."""
    price: Names | None
    """One or more of `MODEL=INPUT,OUTPUT[,CACHED]`, in dollars for a million tokens."""


@dataclass(frozen=True)
class Choices:
    settings: Settings
    program: Function
    grader: Function | str
    environment: Function | None = None


def choose(
    target: str | UserFunction | None,
    options: Options,
    stored: Settings | None,
    tasks: Sequence[Task] = (),
) -> Choices:
    """Where an option is left out, the run folder's setting holds, or else what suits the tasks."""
    _check(options)
    program = _program(target or stored_name(stored.program if stored else None, "program"))
    usual = "judge" if options.get("judge_model") else default_grader(tasks)
    named = options.get("grader") or (stored_name(stored.grader, "grader") if stored else usual)
    grader = _grader(named)
    environment = _environment(options.get("environment"), stored)
    source = Source(name=grader, fingerprint=grader) if isinstance(grader, str) else grader.source
    base = stored or Settings(program=program.source, grader=source, not_agents=(ANY_PERSON,))
    team = next((team for team in TEAMS.values() if team.program == program.source.name), None)
    model = options.get("model") or base.model
    if team and not model:
        raise MisstepError(
            "A ready-made team has no model of its own. Name one with --model, such as "
            "--model openai/gpt-4o-mini or --model local."
        )
    changes: dict[str, object] = {
        "program": program.source,
        "grader": source,
        "environment": environment.source if environment else None,
        "model": model,
        "judge_model": options.get("judge_model")
        or (base.judge_model if grader == "judge" else None),
        "gate": Gate(
            run=_tools(options.get("run_tools"), base.gate.run, team.run_tools if team else None),
            pure=_tools(
                options.get("pure_tools"),
                stored.gate.pure if stored else None,
                team.pure_tools if team else None,
            )
            or (),
        ),
    }
    limits = {name: most for name, most in options.items() if name in Limits.model_fields and most}
    changes["limits"] = base.limits.model_copy(
        update={name: None if most == math.inf else most for name, most in limits.items()}
    )
    changes["prices"] = base.prices | parse_prices(options.get("price") or ())
    if environment and environment.source.fingerprint != _fingerprint(base.environment):
        changes |= {"isolation": Isolation.ONE_AT_A_TIME, "environment_tried": False}
    if protocol := options.get("protocol"):
        if protocol not in get_args(Protocol):
            raise MisstepError(f"There is no protocol {protocol!r}. Use certified or published.")
        changes["protocol"] = protocol
    if (names := options.get("not_agents")) is not None:
        changes["not_agents"] = parse_names(names)
    names = options.get("grader_fields")
    hidden = base.grader_fields if names is None else parse_names(names)
    changes["grader_fields"] = parse_names([*hidden, *[RUBRIC] * (grader == "judge")])
    settings = base.model_copy(update=changes)
    _check_grader(settings)
    if environment:
        own_grader = {} if isinstance(grader, str) else {grader: named}
        sent = bundled({program: target, environment: options.get("environment"), **own_grader})
        program, environment = sent.get(program, program), sent.get(environment, environment)
        grader = grader if isinstance(grader, str) else sent.get(grader, grader)
    return Choices(settings, program, grader, environment)


def adopt(store: Store, settings: Settings, tasks: list[Task]) -> None:
    """Store the settings and tasks, unless that would mix unlike runs in one dataset."""
    stored, known = store.settings(), store.tasks()
    edited = [task.id for task in tasks if known.get(task.id, task) != task]
    tried = {attempt.task_id for attempt in store.each_attempt()} if edited else set()
    changed = _change(stored, settings) if stored else None
    changed = changed or next((f"task {name!r}" for name in edited if name in tried), None)
    if changed:
        if any(store.each_attempt(Outcome.SEED)):
            raise MisstepError(
                f"The {changed} is not the one that the seeds in {store.folder} were made with. "
                "Go back to that one, or choose a new --out folder."
            )
        for attempt in store.attempts():
            store.save_attempt(attempt.ended(Outcome.OUTDATED))
    store.save_tasks(tasks)
    store.save_settings(settings)


def _check(options: Options) -> None:
    if options.get("ray_files") and not options.get("ray"):
        raise MisstepError("--ray-files is for --ray ADDRESS.")
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if isinstance(value, int | float) and not (value > 0 or (value, name) == (0, "retries")):
            raise MisstepError(f"--{name.replace('_', '-')} cannot be {value}.")
    if (options.get("call_timeout") or 0) > TIMEOUT_SECONDS:
        raise MisstepError(f"--call-timeout can be at most {TIMEOUT_SECONDS}.")


def _change(old: Settings, new: Settings) -> str | None:
    differs = {
        f"program ({new.program.name})": old.program.fingerprint != new.program.fingerprint,
        f"grader ({new.grader.name})": old.grader.fingerprint != new.grader.fingerprint,
        "--environment": _fingerprint(old.environment) != _fingerprint(new.environment),
        f"model ({new.model})": old.model != new.model,
        f"judge ({new.judge_model})": old.judge_model != new.judge_model,
        "--not-agents list": old.not_agents != new.not_agents,
        "--grader-fields list": old.grader_fields != new.grader_fields,
    }
    for role in ("program", "grader", "environment"):
        was, now = getattr(old, role), getattr(new, role)
        if was and now and (edited := now.edited_imports(was)):
            differs[f"code of {edited[0]}, which the {role} uses,"] = True
    return next((what for what, changed in differs.items() if changed), None)


def _fingerprint(source: Source | None) -> str | None:
    return source.fingerprint if source else None


def _check_grader(settings: Settings) -> None:
    grader = settings.grader.name
    if grader == "judge" and not settings.judge_model:
        raise MisstepError("The judge needs a model. Name one with --judge-model PROVIDER/MODEL.")
    if grader != "judge" and settings.judge_model:
        raise MisstepError(f"--judge-model is for --grader judge, and the grader is {grader}.")
    if grader == "state" and not settings.environment:
        raise MisstepError("The state grader needs --environment FILE.py:FUNCTION.")
    if grader == "tests" and not settings.gate.allows(TOOL):
        raise CodePermissionNeeded(settings.gate)


def _program(target: str | UserFunction) -> Function:
    if isinstance(target, str) and re.fullmatch(r"[\w-]+", target):
        if target not in TEAMS:
            raise MisstepError(
                f"There is no ready-made team {target!r}. Use {', '.join(TEAMS)}, or name your "
                "own program as FILE.py:FUNCTION."
            )
        target = TEAMS[target].program
    return locate(target, "program")


def _environment(given: str | UserFunction | None, stored: Settings | None) -> Function | None:
    if not given and stored and stored.environment:
        given = stored_name(stored.environment, "environment")
    return locate(given, "environment") if given else None


def _grader(grader: str | UserFunction) -> Function | str:
    if not isinstance(grader, str) or ":" in grader:
        return locate(grader, "grader")
    if grader not in grading.BUILT_IN:
        names = ", ".join(grading.BUILT_IN)
        raise MisstepError(f"There is no grader {grader!r}. Use {names}, or FILE.py:FUNCTION.")
    return grader


def stored_name(source: Source | None, role: str) -> str:
    if not source:
        raise MisstepError("This run folder is empty. Start with `misstep generate` or `record`.")
    if not source.loadable:
        raise MisstepError(
            f"This run's {role} was the function {source.name}, which is in no file. "
            f"Pass it again, as {role}=..."
        )
    return source.name


def _tools(
    names: Names | None, stored: ToolNames | None, teams_own: ToolNames | None
) -> ToolNames | None:
    """Names add to those that a ready-made team brings."""
    if names is None:
        return teams_own if stored is None else stored
    parsed = parse_names(names)
    for word in ("all", "none"):
        if word in (name.lower() for name in parsed):
            if len(parsed) > 1:
                raise MisstepError(f"Give `{word}` or the names of tools, not both.")
            return ("all",) if word == "all" else ()
    return parse_names([*parsed, *(teams_own or ())])
