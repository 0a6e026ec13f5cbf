"""What Misstep adds to a program's own time, on a simulated model. Run it with no arguments."""

import asyncio
import importlib
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"
sys.path[:0] = [str(TESTS), str(TESTS / "programs")]

from simulated_model import SimulatedModel, tasks  # noqa: E402

import misstep  # noqa: E402

PROGRAMS = ["autogen_shapes:round_robin", "langgraph_shapes:unnamed_agent"]


def run_bare(program: str, count: int) -> None:
    module, name = program.split(":")
    solve = getattr(importlib.import_module(module), name)

    async def run_all() -> None:
        slots = asyncio.Semaphore(8)

        async def run(question: str) -> None:
            async with slots:
                await solve(question)

        await asyncio.gather(*(run(task["question"]) for task in tasks(count)))

    asyncio.run(run_all())


def cpu_seconds() -> float:
    """Of our children and our main thread, which leaves out the simulated model."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return children.ru_utime + children.ru_stime + time.thread_time()


def cpu_per_task(work) -> float:
    """The slope from a small input to a large one, so that imports do not count."""
    used = []
    for count in (20, 420):
        before = cpu_seconds()
        work(count)
        used.append(cpu_seconds() - before)
    return (used[1] - used[0]) / 400


def compare(program: str, model: SimulatedModel, scratch: Path) -> None:
    def bare(count: int) -> None:
        child = multiprocessing.get_context("spawn").Process(target=run_bare, args=(program, count))
        child.start()
        child.join()

    def record(count: int) -> None:
        misstep.record(program, tasks=tasks(count), out=scratch / f"seeds-{count}")

    ratio = cpu_per_task(record) / cpu_per_task(bare)
    print(f"{program}: making a seed (record, then replay) takes {ratio:.1f}x a bare run's CPU")

    model.delay, concurrency = 0.5, 16
    for traces in (20, 600):
        model.requests.clear()
        began = time.monotonic()
        out = scratch / f"traces-{traces}"
        options = {"run_tools": "all", "concurrency": concurrency}
        misstep.generate(program, tasks=tasks(900), out=out, traces=traces, **options)
        took = time.monotonic() - began
        least = len(model.requests) * model.delay / concurrency
        print(f"  {traces} traces: {took:.1f} s, {took / least:.2f}x the model's own {least:.1f} s")
    model.delay = 0


if __name__ == "__main__":
    with SimulatedModel() as served:
        os.environ.update(OPENAI_BASE_URL=served.url, OPENAI_API_KEY="unused")
        for name in PROGRAMS:
            with tempfile.TemporaryDirectory() as folder:
                compare(name, served, Path(folder))
