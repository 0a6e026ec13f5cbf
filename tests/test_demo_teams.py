"""The demo's teams, on the real local model behind a loopback server."""

import asyncio
import importlib
import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
from aiohttp import web

from misstep.data.errors import MisstepError
from misstep.models.local.pool import LocalModel
from misstep.teams.demo_shop import PRICES, STOCK
from misstep.teams.demo_tasks import demo_tasks

ORDER = "How much are 6 caps?"
DELIVERY = "Add 3 to the belt stock. How many in stock?"


@pytest.fixture(scope="module")
def run():
    """`run(question, team, planted)` gives the answer and what was said at each step.

    `planted` maps a step to the text that is said in place of the model's reply.
    """
    current = SimpleNamespace()

    async def respond(request):
        if text := current.planted.get(len(current.said)):
            status, body = await model.complete({"messages": [{"role": "user"}], "max_tokens": 1})
            body["choices"][0] |= {
                "message": {"role": "assistant", "content": text},
                "finish_reason": "stop",
            }
        else:
            status, body = await model.complete(await request.json())
        message = body["choices"][0]["message"]
        current.said.append(message["content"] or message["tool_calls"][0]["function"]["name"])
        return web.json_response(body, status=status)

    def run(question, team, planted=None):
        current.planted, current.said = planted or {}, []
        return loop.run(demo.solve(question, {"team": team})), current.said

    app = web.Application()
    app.router.add_post("/v1/chat/completions", respond)
    front, model = web.AppRunner(app), LocalModel(servers=1)
    with asyncio.Runner() as loop, pytest.MonkeyPatch.context() as patch:
        loop.run(model.__aenter__())
        loop.run(front.setup())
        loop.run(web.TCPSite(front, "127.0.0.1", 0).start())
        patch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{front.addresses[0][1]}/v1")
        # The teams read the address on import, and another test may have imported them.
        for name in ("demo_autogen", "demo_langgraph", "demo"):
            demo = importlib.reload(importlib.import_module(f"misstep.teams.{name}"))
        yield run
        loop.run(front.cleanup())
        loop.run(model.__aexit__())


@pytest.mark.parametrize("task", demo_tasks(4), ids=lambda task: task.id)
def test_a_team_solves_its_task_with_a_tool(run, task):
    answer, said = run(task.question, task.fields["team"])
    assert answer == task.answer
    assert {"price", "stock"} & set(said)


def test_the_autogen_reviewer_corrects_a_wrong_product(run):
    answer, said = run(ORDER, "autogen", {2: f"6 x {PRICES['cap']} = 61"})
    assert said[3] == "calculate"
    assert answer == str(6 * PRICES["cap"])


def test_the_autogen_team_stops_at_an_early_termination_word(run):
    answer, said = run(ORDER, "autogen", {1: "One cap costs $9. TERMINATE"})
    assert (answer, len(said)) == ("9", 2)


def test_the_langgraph_reviewer_corrects_a_misread_record(run):
    answer, _ = run(DELIVERY, "langgraph", {2: "We have 38 belts."})
    assert answer == str(STOCK["belt"] + 3)


def test_a_question_routed_to_the_wrong_clerk_gets_the_wrong_record(run):
    answer, said = run(DELIVERY, "langgraph", {0: json.dumps({"next": "price_clerk"})})
    assert said[1] == "price"
    assert answer != str(STOCK["belt"] + 3)


def test_tasks_are_distinct_take_turns_and_keep_their_order():
    tasks = demo_tasks(2400)
    assert len({task.question for task in tasks}) == len({task.id for task in tasks}) == 2400
    assert [task.fields["team"] for task in tasks] == ["autogen", "langgraph"] * 1200
    assert demo_tasks(7) == tasks[:7]
    with pytest.raises(MisstepError, match="2400 tasks"):
        demo_tasks(2401)


def test_listing_tasks_imports_no_framework():
    script = "import sys, misstep.teams.demo_tasks; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"autogen_core", "langchain_core", "langgraph"} & set(modules)
