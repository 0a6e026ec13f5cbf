"""Each mode, from a program on a real framework to a failed trace, and on to the manual."""

import difflib
import json
import os
import re
from pathlib import Path

import pytest
import yaml
from scenarios import scenarios
from simulated_model import completion, tool_call
from simulated_writer import is_exam, part_in

from misstep import taxonomy
from misstep.injector import by_hand, rules
from misstep.injector.candidates import site_at
from misstep.injector.writers.by_model import ModelWriter

GALLERY = Path(__file__).parents[1] / "docs" / "gallery.md"
REPLIES = yaml.safe_load((Path(__file__).parent / "scenarios/model_written.yaml").read_bytes())
SCENARIOS = {scenario.mode: scenario for scenario in scenarios()}


def by_model(bench, scenario):
    """The writer's calls get the replies that a strong model once gave them."""
    seed, replies = bench.seed_of(scenario), REPLIES[scenario.mode]
    program_model = bench.model.fault

    def serve(request):
        if not (part := part_in(request)):
            return program_model and program_model(request)
        if is_exam(request):
            return None
        said = replies[part]
        if part != "agent":
            return 200, completion(json.dumps(said))
        calls = [tool_call(c["name"], **json.loads(c["arguments"])) for c in said["tool_calls"]]
        return 200, completion(said["content"], calls)

    bench.model.fault = serve
    site = site_at(bench.lab, seed.id, replies["step"])
    attempt = bench.wait(
        by_hand.with_writer(ModelWriter(bench.lab, None), site, scenario.mode, None)
    )
    assert attempt.outcome == replies["outcome"], attempt.detail
    trace = next((t for t in bench.lab.store.traces() if t.id == attempt.id), None)
    assert not trace or trace.label.reason == replies["narrator"]["reason"]
    return trace


def section(scenario, trace):
    mode, wrong = trace.mode, trace.transcript.steps[trace.label.step].action
    writers = "rules and the model writer" if mode.code in rules.MODES else "the model writer"
    before, after = (action.render().splitlines() for action in (trace.original_action, wrong))
    diff = [line for line in difflib.ndiff(before, after) if not line.startswith("?")]
    return "\n".join(
        [
            f"## {mode.code} {mode.name}\n",
            f"Covered by {writers}. {scenario.setting} The task: *{scenario.question}*\n",
            f"Step {trace.label.step}, {trace.label.agent}, written by `{trace.writer}`:\n",
            "~~~diff\n" + "\n".join(diff) + "\n~~~\n",
            f"> {trace.label.reason}\n",
        ]
    )


@pytest.mark.parametrize("code", taxonomy.load().codes)
def test_a_program_fails_in_the_mode_as_the_manual_shows(bench, code):
    scenario = SCENARIOS[code]
    trace = bench.trace_of(scenario) if code in rules.MODES else by_model(bench, scenario)
    assert trace.label.mode == code
    assert set(trace.frameworks) & {"autogen", "langgraph"}
    scenario.check(trace)

    page, made = GALLERY.read_text(encoding="utf-8"), section(scenario, trace)
    if os.environ.get("WRITE_GALLERY"):
        others = re.sub(rf"\n## {re.escape(code)} .*?(?=\n## |\Z)", "", page, flags=re.DOTALL)
        GALLERY.write_text(page := f"{others}\n{made}", encoding="utf-8")
    assert made in page, "Run `make gallery`."


@pytest.mark.parametrize("code", rules.MODES)
def test_what_a_strong_model_wrote_for_the_mode_passes_the_filters_and_lands(bench, code):
    by_model(bench, SCENARIOS[code])
