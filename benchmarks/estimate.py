"""Compares the estimate of `misstep check` with what `generate` spends, on simulated models."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import misstep

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

from simulated_model import SimulatedModel, tasks  # noqa: E402

from benchmarks.planted.server import serving  # noqa: E402
from benchmarks.planted.teams import TEAMS  # noqa: E402

TRACES = 40


def compare(program: str, **options) -> None:
    options |= {"traces": TRACES, "run_tools": "all"}
    guess = misstep.check(f"{ROOT / program}", **options).estimate
    with TemporaryDirectory() as out:
        made = misstep.generate(f"{ROOT / program}", out=out, **options)
    print(f"{program}, {options['injector']}, {made.traces} traces")
    for name, spend in (("estimated", guess), ("spent", made.spend)):
        tokens = spend.input_tokens + spend.output_tokens
        print(f"  {name}: {spend.calls:,} calls, {tokens:,} tokens", flush=True)


if __name__ == "__main__":
    os.environ["OPENAI_API_KEY"] = "unused"
    with SimulatedModel() as model:
        os.environ["OPENAI_BASE_URL"] = model.url
        for shape in ("autogen_shapes.py:round_robin", "langgraph_shapes.py:supervisor"):
            for injector in ("rules", "model"):
                compare(f"tests/programs/{shape}", tasks=tasks(100), injector=injector)
    with TemporaryDirectory() as folder, serving(Path(folder, "log.jsonl"), 0.03) as address:
        os.environ["OPENAI_BASE_URL"] = address
        for team in (TEAMS["relay"], TEAMS["debate"]):
            program = f"benchmarks/planted/{team.name}/program.py:solve"
            compare(program, tasks=team.tasks(100), injector="rules", grader=team.grader)
