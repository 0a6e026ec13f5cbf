import asyncio
import json
import sys
import threading

import pytest
from shapes import PROGRAMS
from simulated_model import tasks

import misstep
from misstep import grading
from misstep.data.errors import MisstepError
from misstep.data.records import Task
from misstep.data.settings import Isolation
from misstep.data.transcript import Transcript
from misstep.grading import Ungraded, state
from misstep.injector.options import choose
from misstep.replay import scope
from misstep.replay.environment import Environment
from misstep.replay.functions import locate
from misstep.replay.program import Program

TILLS = f"{PROGRAMS}/tills.py"
SOLVE = f"{TILLS}:solve"


@pytest.fixture
def within(bench, monkeypatch):
    def use(name, isolation=Isolation.ONE_AT_A_TIME):
        monkeypatch.setattr(bench.lab, "_environment", locate(f"{TILLS}:{name}", "environment"))
        bench.lab.workers.isolation = isolation
        bench.lab.remember(environment_tried=not isolation)

    yield use
    bench.lab.remember(isolation=Isolation.SIDE_BY_SIDE)


@pytest.mark.parametrize(
    ("name", "in_file", "isolation"),
    [
        ("own", False, Isolation.SIDE_BY_SIDE),
        ("own_async", False, Isolation.SIDE_BY_SIDE),
        ("shared_global", False, Isolation.ONE_PER_PROCESS),
        ("patched_global", False, Isolation.ONE_PER_PROCESS),
        ("file_removed_afterwards", True, Isolation.ONE_AT_A_TIME),
    ],
)
def test_runs_go_side_by_side_only_once_a_seed_shows_that_they_may(
    bench, within, tmp_path, monkeypatch, name, in_file, isolation
):
    within(name)
    monkeypatch.setattr(bench.lab, "tasks", {})
    bench.seed(SOLVE, **({"file": str(tmp_path / "till")} if in_file else {}))
    assert bench.lab.settings.environment_tried
    assert bench.lab.workers.isolation == isolation


def test_a_seed_that_writes_nothing_shows_nothing(bench, within):
    within("untouched")
    bench.seed(SOLVE)
    assert not bench.lab.settings.environment_tried
    assert bench.lab.workers.isolation == Isolation.ONE_AT_A_TIME


def test_a_failed_tear_down_is_no_label(bench, within, tmp_path):
    within("fragile", Isolation.SIDE_BY_SIDE)
    (switch := tmp_path / "switch").write_text("")
    seed = bench.seed(SOLVE, switch=str(switch))
    assert bench.fork(seed, 0, "7 times 13 is 81.").outcome == "kept"
    for number, part in enumerate(["set-up", "tear-down"]):
        switch.write_text(part)
        fork = bench.fork(seed, 0, f"7 times 13 is {number}.")
        assert fork.outcome == "outage"
        assert f"in its {part}" in fork.detail
        assert "no disk" in fork.detail


def test_a_function_that_is_no_context_manager_stops_the_command(bench, within):
    within("no_manager", Isolation.SIDE_BY_SIDE)
    with pytest.raises(MisstepError, match="returned a dict, not a context manager"):
        bench.record(SOLVE)


def test_a_shared_file_gives_right_labels_with_no_reference_answer(model, tmp_path):
    model.jitter, out = 0.01, tmp_path / "run"
    rows = [
        {"question": row["question"], "expected_state": {"total": row["answer"]}}
        | {"file": str(tmp_path / "till"), "silent": True}
        for row in tasks(6)
    ]
    options = {"tasks": rows, "out": out, "injector": "rules", "traces": 3, "concurrency": 16}
    summary = misstep.generate(SOLVE, environment=f"{TILLS}:shared_file", **options)
    assert summary.traces == 3
    assert set(summary.recordings) <= {"seed", "pending"}
    for trace in misstep.load(out).traces():
        right = trace.task.fields["expected_state"]["total"]
        assert f" {right} " not in trace.transcript.steps[-1].action.text
    with pytest.raises(MisstepError, match="--environment is not the one"):
        misstep.generate(SOLVE, environment=f"{TILLS}:own", **options)


def sells(question, environment):
    environment.execute("insert into sales values (91)")


async def sells_async(question, env):
    sells(question, env)


async def async_grader(task, result, transcript, state):
    return state.execute("select total from sales").fetchall() == [(91,)]


@pytest.mark.parametrize(
    ("program", "name", "grader"),
    [
        (sells, "in_memory", lambda task, result, transcript, database: database.total_changes),
        (sells, "in_memory", "state"),
        (sells, "in_memory", async_grader),
        (sells_async, "in_memory", "state"),
        (sells_async, "in_a_task_group", async_grader),
        (sells_async, "in_memory", lambda task, result, transcript, strict=1: strict),
    ],
)
def test_the_program_and_the_grader_can_use_what_is_yielded(monkeypatch, program, name, grader):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    monkeypatch.setenv("OPENAI_BASE_URL", "unused")
    monkeypatch.setattr("sys.path", list(sys.path))
    task = Task(id="t", question="?", fields={"expected_state": {"sales": [{"total": 91}]}})
    loop = asyncio.new_event_loop()
    (thread := threading.Thread(target=loop.run_forever)).start()
    try:
        running = Program(program, loop)
        environment = Environment(loop, running.is_async)
        environment.set_up(locate(f"{TILLS}:{name}", "environment"), task)
        ending, _ = running.start(scope.Scope(), "?", {}, environment)
        assert ending.result().error is None
        assert grading.assess(grader, task, None, Transcript(steps=()), environment) == (True, "")
        environment.tear_down()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def test_the_state_grader_says_how_a_state_differs():
    expected = {"refunds": {"7": 0.3}, "cancelled": [1, 2]}
    task = Task(id="t", question="?", fields={"expected_state": json.dumps(expected)})

    def grade(**changes):
        return state.grade(task, json.dumps(expected | changes))

    assert grade(refunds={"7": 0.1 + 0.2}, log=["not named"]) == (True, "")
    assert grade(refunds={"7": 3}) == (False, "refunds.7 is 3, not 0.3")
    assert grade(refunds={"7": 0.3, "8": 1}, cancelled=[1]) == (
        False,
        "cancelled.1 is absent, not 2; refunds.8 is 1, not absent",
    )
    with pytest.raises(Ungraded, match="only in the order"):
        grade(cancelled=[2, 1])
    with pytest.raises(Ungraded, match="yields a dict"):
        state.grade(task, None)


@pytest.mark.parametrize(
    ("program", "options", "message"),
    [
        (SOLVE, {"grader": "state"}, "needs --environment"),
        (SOLVE, {"grader": "judge"}, "needs a model"),
        (SOLVE, {"grader": "match", "judge_model": "openai/gpt-4o"}, "is for --grader judge"),
        (SOLVE, {"grader": "tests", "run_tools": "price"}, "--run-tools price,python"),
        ("agent", {}, "no model of its own"),
        ("agnet", {}, "Use agent, solver-checker"),
    ],
)
def test_options_that_cannot_work_are_refused_at_once(program, options, message):
    with pytest.raises(MisstepError, match=message):
        choose(program, options, None)


def test_a_notebooks_program_and_environment_share_their_globals():
    notebook = {"__name__": "__main__"}
    exec("DB = {}\ndef solve(question): DB['sold'] = 1\ndef fresh(): yield DB", notebook)
    choices = choose(notebook["solve"], {"environment": notebook["fresh"]}, None)
    choices.program.load()("?")
    assert next(choices.environment.load()()) == {"sold": 1}
    assert notebook["DB"] == {}


def test_named_tools_add_to_those_of_a_ready_made_team():
    first = choose("agent", {"model": "local"}, None).settings
    later = choose(None, {"run_tools": "python"}, first).settings
    assert (first.gate.run, later.gate.run) == (("calculate",), ("calculate", "python"))
    assert choose(None, {"run_tools": "none"}, later).settings.gate.run == ()
