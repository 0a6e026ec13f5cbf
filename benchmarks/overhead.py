"""How close `generate` comes to the time that a simulated model needs. Run it with no arguments."""

import itertools
import os
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"
sys.path[:0] = [str(TESTS), str(TESTS / "programs")]

from simulated_model import SimulatedModel, tasks  # noqa: E402

import misstep  # noqa: E402

PROGRAMS = ["autogen_shapes:round_robin", "langgraph_shapes:unnamed_agent"]
CONCURRENCY = 16


def measure(program: str, injector: str, traces: int, model: SimulatedModel) -> str:
    model.requests.clear()
    with tempfile.TemporaryDirectory() as out:
        began = time.monotonic()
        summary = misstep.generate(
            program,
            tasks=tasks(900),
            out=out,
            traces=traces,
            injector=injector,
            run_tools="all",
            concurrency=CONCURRENCY,
        )
        took = time.monotonic() - began
    floor = len(model.requests) * model.delay / CONCURRENCY
    tokens = (summary.spend.input_tokens + summary.spend.output_tokens) / summary.traces
    return (
        f"{program}, --injector {injector}, {summary.traces} traces: {took:.1f} s, "
        f"{took / floor:.2f}x the floor, {summary.spend.calls / summary.traces:.1f} calls "
        f"and {tokens:,.0f} tokens a trace"
    )


if __name__ == "__main__":
    with SimulatedModel(delay=0.5) as served:
        os.environ.update(OPENAI_BASE_URL=served.url, OPENAI_API_KEY="unused")
        for name, writer, count in itertools.product(PROGRAMS, ("rules", "model"), (20, 600)):
            print(measure(name, writer, count, served), flush=True)
