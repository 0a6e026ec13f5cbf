import json
import runpy
from contextvars import copy_context
from pathlib import Path

import simulated_support

import misstep
from misstep.data.settings import Isolation
from misstep.data.store import open_store

EXAMPLE = Path(__file__).parents[1] / "examples" / "support"


def test_the_manual_shows_the_examples_own_environment():
    manual = (EXAMPLE.parents[1] / "docs" / "production.md").read_text()
    assert manual.split("```python\n")[1].split("```")[0] in (EXAMPLE / "orders.py").read_text()


def test_the_support_agent_gives_certified_traces_side_by_side(model, tmp_path):
    model.fault, model.jitter = simulated_support.reply, 0.02
    out = tmp_path / "run"
    summary = misstep.generate(
        f"{EXAMPLE}/support.py:solve",
        environment=f"{EXAMPLE}/orders.py:fresh_database",
        tasks=EXAMPLE / "tasks.jsonl",
        out=out,
        traces=6,
        injector="rules",
        run_tools="all",
        concurrency=16,
    )
    assert (summary.traces, summary.uncertified) == (6, 0), summary
    assert set(summary.recordings) <= {"seed", "pending"}
    assert model.peak > 1
    with open_store(out) as store:
        assert store.settings().isolation == Isolation.SIDE_BY_SIDE

    # Tasks share orders. Each run's tools must have given what they give on a database of its own.
    run, orders = misstep.load(out), runpy.run_path(str(EXAMPLE / "orders.py"))

    def alone(transcript):
        with orders["fresh_database"]() as changes:
            for result in (r for turn in transcript.steps for r in turn.results if not r.error):
                assert orders[result.tool](**json.loads(result.arguments)) == result.output
            return json.loads(json.dumps(changes()))

    for seed in run.seeds():
        assert copy_context().run(alone, seed.transcript) == seed.task.fields["expected_state"]
    for trace in run.traces():
        assert copy_context().run(alone, trace.transcript) != trace.task.fields["expected_state"]
        assert trace.label.agent == "support"
        assert trace.transcript.not_agents == ("user",)

    misstep.export(out, to=tmp_path / "export")
    exported = [path.read_text() for path in (tmp_path / "export").iterdir()]
    history = [entry for text in exported for entry in json.loads(text)["history"]]
    assert {entry["role"] for entry in history if entry["name"] == "user"} == {"user"}
    for text in [*exported, (out / "traces.jsonl").read_text(), (out / "seeds.jsonl").read_text()]:
        assert "You are the support agent" in text
        assert "You are a customer" not in text
