"""The arm with no replay: each run is live from step 0, and gets its wrong action on the way."""

import importlib
import os
import random

import httpx

from misstep import grading
from misstep.data.attempts import Outcome
from misstep.data.records import Task
from misstep.data.store import open_store
from misstep.data.transcript import Transcript

from .arms import RECORDINGS, Result
from .marking import logged_steps, mark, with_action
from .server import Log
from .simulation import Team


async def rerun(team: Team, published: Result, runs: int, log: Log) -> Result:
    """Rerun a sample of the published arm's injections, and charge it their share of the seeds."""
    solve = importlib.import_module(f"{__package__}.{team.folder}.program").solve
    result = Result()
    with open_store(published.summary.folder) as store, httpx.Client(trust_env=False) as client:

        def swap(*steps: object) -> None:
            address = f"{os.environ['OPENAI_BASE_URL']}/swap"
            client.put(address, json=[vars(step) for step in steps]).raise_for_status()

        forks = [a for a in store.attempts() if a.injection and not a.outcome.is_before_fork]
        sample = random.Random(0).sample(forks, min(runs, len(forks)))
        for attempt in sample:
            injection, task = attempt.injection, store.task(attempt.task_id)
            original = logged_steps(store.tape(injection.seed_id), log)[injection.step]
            swap(with_action(original, injection.action))
            answer = await solve(task.question)
            entries = log.catch_up()
            outcome = _outcome(team, task, answer)
            result.tokens[outcome.value] += sum(entry.tokens for entry in entries)
            result.attempts[outcome.value] += 1
            result.calls += len(entries)
            if outcome == Outcome.KEPT:
                labelled = [entry.swapped for entry in entries].index(True)
                steps = [entry.step for entry in entries]
                result.marks[mark(team, task.question, steps, labelled), injection.mode] += 1
        swap()
    share = len(sample) / max(len(forks), 1)
    result.seeds = share * published.seeds
    result.tokens[RECORDINGS] = round(share * published.tokens[RECORDINGS])
    result.attempts[RECORDINGS] = round(share * published.attempts[RECORDINGS])
    return result


def _outcome(team: Team, task: Task, answer: str) -> Outcome:
    try:
        is_right = grading.grade(team.grader, task, answer, Transcript(steps=(), answer=answer))
    except grading.Ungraded:
        return Outcome.UNGRADED
    return Outcome.RECOVERED if is_right else Outcome.KEPT
