"""Kills `misstep generate` at random moments, and runs the same command again."""

import json
import random
import sqlite3
import string
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import misstep
from misstep.data.attempts import Attempt

from . import shop
from .server import Server, serving

_PROGRAM = f"{Path(__file__).with_name('coded.py')}:solve"
CONCURRENCY = 4
_CALL_SECONDS = 0.05


def run(quick: bool) -> Iterator[str]:
    chance = random.Random(0)
    with serving(delay=_CALL_SECONDS) as server:
        for injector, traces in [("rules", 160), ("model", 60)]:
            with TemporaryDirectory() as folder:
                sizes = (2, traces // 5) if quick else (10, traces)
                yield from _killed(server, chance, Path(folder), injector, *sizes)


def coded_tasks(count: int) -> Iterator[dict[str, str]]:
    for task, digits in zip(shop.tasks(count), cycle(["kbcdfghjlm", string.digits])):
        answer = task["answer"].translate(str.maketrans(string.digits, digits))
        yield {**task, "answer": answer, "digits": digits}


def command(folder: Path, traces: int, injector: str) -> list[str]:
    """For the run folder `run` in `folder`."""
    tasks = folder / "tasks.jsonl"
    tasks.write_text("".join(json.dumps(task) + "\n" for task in coded_tasks(100)))
    flags = {"tasks": tasks, "out": folder / "run", "traces": traces, "injector": injector}
    flags |= {"modes": "R.1,R.3", "concurrency": CONCURRENCY, "workers": 1}
    words = [f"--{flag}={value}" for flag, value in flags.items()]
    return [str(Path(sys.executable).with_name("misstep")), "generate", _PROGRAM, *words]


def paid(db: sqlite3.Connection) -> Counter[tuple[str, str]]:
    """How often each call was paid for, by its task or injection and its place in the run."""
    attempts = db.execute("select id, json from attempts")
    subjects = {key: Attempt.model_validate_json(text).subject for key, text in attempts}
    calls = db.execute("select attempt, key from calls")
    return Counter((subjects.get(attempt, attempt), key) for attempt, key in calls)


def paid_in(run: Path) -> Counter[tuple[str, str]]:
    # An early kill leaves no database, or one with no tables.
    address = f"{run.as_uri()}/run.db?mode=ro"
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(address, uri=True)) as db:
        return paid(db)
    return Counter()


def _killed(
    server: Server, chance: random.Random, folder: Path, injector: str, kills: int, traces: int
) -> Iterator[str]:
    words, out = command(folder, traces, injector), folder / "run"
    before, landed, lost = len(server.calls()), 0, [0]
    for _ in range(kills):
        # Some kills come while it starts. Every trace takes a call or more, so none comes too late.
        moment = len(server.calls()) + max(0, chance.randint(-2, 3 * traces // (2 * kills)))
        with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as life:
            while len(server.calls()) < moment and life.poll() is None:
                time.sleep(0.01)
            time.sleep(chance.uniform(0, 4 * _CALL_SECONDS))
            landed += life.poll() is None
            life.kill()
        time.sleep(4 * _CALL_SECONDS)
        lost.append(len(server.calls()) - before - paid_in(out).total() - sum(lost))
    subprocess.run(words, check=True, capture_output=True)

    calls, answered = paid_in(out), len(server.calls()) - before
    ids = [json.loads(line)["id"] for line in (out / "traces.jsonl").read_text().splitlines()]
    problems = misstep.verify(out).problems
    yield (
        f"--injector {injector}, {landed} kills: {len(ids)} of {traces} traces, "
        f"{len(ids) - len(set(ids))} doubled, {len(problems)} problems in verify"
    )
    yield (
        f"  The server answered {answered} calls. {answered - calls.total()} never reached the "
        f"folder: at most {max(lost)} at one kill, with {CONCURRENCY} in flight. "
        f"{calls.total() - len(calls)} that did reach it were paid for again."
    )
