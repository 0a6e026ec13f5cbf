"""Looks up an attempt, and what came of it."""

from dataclasses import dataclass

from misstep.data.attempts import Attempt, Outcome
from misstep.data.errors import MisstepError
from misstep.data.injections import Injection
from misstep.data.records import Task
from misstep.data.rows import Label
from misstep.data.store import Store
from misstep.data.tape import Tape
from misstep.data.transcript import Transcript, transcribe
from misstep.taxonomy import Mode


@dataclass(frozen=True)
class Fork:
    """What came of an injection. Only a fork whose outcome is `kept` is in the dataset."""

    id: str
    outcome: Outcome
    detail: str
    task: Task
    label: Label
    mode: Mode
    seed: Transcript
    transcript: Transcript


def find_attempt(store: Store, name: str) -> Attempt:
    """By its id; a task's id gives that task's latest recording."""
    if found := store.attempt(name):
        return found
    attempts = store.attempts()
    named = [attempt for attempt in attempts if name == attempt.task_id and not attempt.injection]
    if not named:
        seeds = [attempt.id for attempt in attempts if attempt.outcome == Outcome.SEED]
        hint = f" Among the seeds: {', '.join(seeds[:5])}." if seeds else ""
        raise MisstepError(f"There is no seed, trace or recorded task {name!r}.{hint}")
    return named[-1]


def describe_fork(store: Store, attempt: Attempt) -> Fork:
    if not attempt.injection:
        raise MisstepError(f"{attempt.id} is a recording, not a fork.")
    seed, settings = store.tape(attempt.injection.seed_id), store.settings()
    assert settings, "they are stored before the first attempt"
    return Fork(
        id=attempt.id,
        outcome=attempt.outcome,
        detail=attempt.detail,
        task=store.task(attempt.task_id),
        label=label_of(attempt.injection, seed),
        mode=settings.taxonomy.mode(attempt.injection.mode),
        seed=transcribe(seed, settings.not_agents),
        transcript=transcribe(store.tape(attempt.id), settings.not_agents),
    )


def label_of(injection: Injection, seed: Tape) -> Label:
    agent = seed.steps[injection.step].agent
    return Label(agent=agent, step=injection.step, mode=injection.mode, reason=injection.reason)
