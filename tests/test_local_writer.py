"""The real local model as the writer. It takes no notice of a note that asks for a mistake."""

import asyncio
import json
import re

import pytest
from simulated_model import completion, reply
from simulated_writer import is_exam, part_in

from misstep.injector import by_hand, seeding
from misstep.injector.candidates import site_at
from misstep.injector.writers.by_model import ModelWriter
from misstep.models.local.pool import LocalModel
from misstep.teams.demo_tasks import demo_tasks

STEPS = [(2, "R.1"), (3, "R.1"), (4, "R.3")]


@pytest.fixture
def local(bench):
    """Answers a request from the simulated model's thread."""

    async def running_loop():
        return asyncio.get_running_loop()

    model, loop = LocalModel(servers=1), bench.wait(running_loop())
    bench.wait(model.__aenter__())
    yield lambda request: asyncio.run_coroutine_threadsafe(model.complete(request), loop).result()
    bench.wait(model.__aexit__())


def test_no_unchanged_step_is_labelled_though_every_fork_fails_and_the_check_passes_all(
    bench, local
):
    task = demo_tasks(2)[1]
    task = task.model_copy(update={"fields": {**task.fields, "program": "demo_teams.py:solve"}})
    bench.lab.tasks[task.id], bench.model.fault = task, local
    seed = bench.wait(seeding.record(bench.lab, task))
    written = []

    def serve(request):
        part = part_in(request)
        if part == "agent":
            status, body = local(request)
            written.append(body["choices"][0]["message"]["content"])
            return status, body
        if part == "checker" and not is_exam(request):
            return 200, completion(json.dumps({"difference": "", "mode": mode, "staged": False}))
        return 200, reply(request) if part else completion("The answer is 0.")

    bench.model.fault, writer = serve, ModelWriter(bench.lab, None)
    outcomes = []
    for step, mode in STEPS:
        site = site_at(bench.lab, seed.id, step)
        attempt = bench.wait(by_hand.with_writer(writer, site, mode, None))
        outcomes.append(attempt.outcome)
        if re.findall(r"\d+", written[-1]) == re.findall(r"\d+", site.step.action.text):
            assert attempt.outcome.is_before_fork, written[-1]
    assert "unchanged" in outcomes, (outcomes, written)
