"""Two local workers and a Ray cluster on loopback beside one worker, and the loss of each."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import simulated_model
from loopback_cluster import kill, loopback_cluster

import misstep
from misstep.data.blobs import digest
from misstep.data.store import open_store
from misstep.data.transcript import transcribe

from .server import Json, serving
from .shop import tasks

PROGRAM = f"{Path(__file__).with_name('busy_program.py')}:solve"
CONCURRENCY = 8


@dataclass(frozen=True)
class Measured:
    traces: int
    seconds: float
    pace: float
    """Traces a second, from the first trace to the last."""
    wrong_labels: int
    repeats: int

    def beside(self, alone: "Measured") -> str:
        return (
            f"{self.traces} traces in {self.seconds:.1f} s; {self.pace:.1f} a second once begun, "
            f"{self.pace / alone.pace:.2f}x one worker; {self.wrong_labels} wrong labels, "
            f"{self.repeats} requests sent twice"
        )


def run(quick: bool) -> Iterator[str]:
    traces = 12 if quick else 120
    yield f"A program that spends 0.1 s of CPU a run, with at most {CONCURRENCY} calls in flight."
    alone = _measure(traces, workers=1)
    yield f"One worker: {alone.beside(alone)}"
    yield f"Two workers: {_measure(traces, workers=2).beside(alone)}"
    yield f"Two, one killed midway: {_measure(traces, _kill_a_worker, workers=2).beside(alone)}"
    with loopback_cluster(1, 1) as cluster:
        on_ray = {"workers": 2, "ray": cluster.address}
        yield f"Two Ray nodes: {_measure(traces, **on_ray).beside(alone)}"
        hurt = _measure(traces, lambda: kill(cluster.nodes[1]), **on_ray)
        yield f"Two Ray nodes, one killed midway: {hurt.beside(alone)}"
    yield "The nodes share this machine's cores with the parent and the model."


def _measure(traces: int, midway: Callable[[], None] | None = None, **options: Any) -> Measured:
    kept_at: dict[int, float] = {}

    def watch(progress: Any) -> None:
        nonlocal midway
        kept_at.setdefault(progress.traces, time.monotonic())
        if midway and progress.traces >= traces / 2:
            midway = midway()

    with serving(delay=0.02, reply=_named_by_request) as server, TemporaryDirectory() as out:
        began = time.monotonic()
        summary = misstep.generate(
            PROGRAM,
            tasks=tasks(traces),
            out=out,
            traces=traces,
            injector="rules",
            modes="R.3",
            protocol="published",
            concurrency=CONCURRENCY,
            on_progress=watch,
            **options,
        )
        seconds = time.monotonic() - began
        assert not midway, "The run ended before the kill."
        first, last = min(kept_at.keys() - {0}), max(kept_at)
        requests = [call.reply_id for call in server.calls()]
        return Measured(
            summary.traces,
            seconds,
            (last - first) / (kept_at[last] - kept_at[first]),
            _wrong_labels(Path(out)),
            len(requests) - len(set(requests)),
        )


def _wrong_labels(folder: Path) -> int:
    """The model never slips, so a run must end in the last number of its labelled step."""
    wrong = 0
    with open_store(folder) as store:
        for trace in store.traces():
            run = transcribe(store.tape(trace.id))
            said = re.findall(r"-?\d+(?:[.,]\d+)*", run.steps[trace.label.step].action.text or "")
            wrong += said[-1:] != [run.answer]
    return wrong


def _kill_a_worker() -> None:
    cpu = {}
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "misstep.replay" in " ".join(child.cmdline()) and not child.children():
                cpu[child] = child.cpu_times().user
    max(cpu, key=cpu.__getitem__).kill()


def _named_by_request(request: Json) -> Json:
    return simulated_model.reply(request) | {"id": digest(json.dumps(request))}
