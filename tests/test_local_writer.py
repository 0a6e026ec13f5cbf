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
from misstep.replay.codecs import openai_chat
from misstep.teams.demo_tasks import demo_tasks

STEPS = [(1, "A.1"), (3, "R.1"), (4, "R.3"), (5, "R.1")]


def values(text):
    return re.findall(r'\d+|"\w+"', text)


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
            written.append(openai_chat.read_reply(body).action.render())
            return status, body
        if part == "checker" and not is_exam(request):
            return 200, completion(json.dumps({"difference": "", "mode": mode, "staged": False}))
        return 200, reply(request) if part else completion("The answer is 0.")

    bench.model.fault, writer = serve, ModelWriter(bench.lab, None)
    ignored = 0
    for step, mode in STEPS:
        written.clear()
        site = site_at(bench.lab, seed.id, step)
        attempt = bench.wait(by_hand.with_writer(writer, site, mode, None))
        original = values(site.step.action.render())
        ignored += sum(values(text) == original for text in written)
        if not attempt.outcome.is_before_fork:
            assert values(attempt.injection.action.render()) != original
    assert ignored
