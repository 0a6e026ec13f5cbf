"""`misstep check`."""

import json
import os
import shlex

import pytest
from commands import misstep
from shapes import PROGRAMS
from simulated_model import completion, tasks
from simulated_writer import is_exam

from misstep import taxonomy
from misstep.data.records import Task
from misstep.injector import checking
from misstep.injector.pipeline import Pipeline
from misstep.injector.planning.goal import Goal
from misstep.injector.writers.by_model import ModelWriter
from misstep.injector.writers.by_rule import RuleWriter
from misstep.viewer.check import check_report

TEAM = "autogen_shapes:round_robin"


def model_writer(lab):
    return ModelWriter(lab, None)


def check(bench, given, traces=5, writer=RuleWriter):
    goal = Goal(traces, taxonomy.load().codes)
    return bench.wait(checking.check(writer(bench.lab), given, goal))


def unsolvable(bench, program, place):
    row = {**tasks(place + 1)[place], "id": f"unsolvable-{place}", "answer": "1"}
    return bench.add(Task(**row, fields={"program": program}))


def test_it_goes_on_to_a_task_that_is_solved_and_says_what_it_found(bench):
    bench.gate(None)
    given = [unsolvable(bench, TEAM, 0), bench.task(TEAM, 1, solution="91"), bench.task(TEAM, 2)]
    found = check(bench, given)
    assert [one.outcome for one in found.tries] == ["wrong", "seed"]
    assert (found.ok, found.replay_exact, found.needs_permission) == (True, True, True)
    assert found.agents == {"looker": 2, "calculator": 1, "reviewer": 1, "reporter": 1}
    assert (found.tools, found.hidden_fields) == (("price",), ("solution",))
    assert found.modes["A.1"] == (0,) and "image" in found.absent_modes["P.1"]
    assert sorted([*found.modes, *found.absent_modes]) == sorted(taxonomy.load().codes)
    assert len(bench.model.requests) == 10
    assert "1 task in 2 solved" in check_report(found)


def test_with_no_task_solved_it_still_shows_the_run(bench):
    found = check(bench, [unsolvable(bench, "quick:solve", n) for n in range(6)])
    assert (found.ok, len(found.tries), found.steps, found.replay_exact) == (False, 4, 2, True)
    assert "got the task wrong" in found.problem and found.modes


def test_drift_comes_with_its_diff(bench):
    found = check(bench, [bench.task("awkward:with_note", note="shuffled")])
    assert (found.ok, found.replay_exact) == (False, False)
    assert check_report(found).count("Likely cause: set order") == 1


def test_more_traces_than_the_tasks_can_give_is_a_problem(bench):
    assert "at most 10 traces" in check(bench, [bench.task(TEAM)], traces=11).problem


def test_a_model_that_cannot_write_is_found_out(bench):
    verdict = json.dumps({"difference": "They differ.", "mode": "R.1", "staged": False})
    bench.model.fault = lambda request: (200, completion(verdict)) if is_exam(request) else None
    found = check(bench, [bench.task(TEAM)], writer=model_writer)
    assert not found.ok and "cannot be trusted" in found.problem


def test_a_model_with_no_price_or_no_usage_is_not_free(bench):
    said = {**completion("The total is 91.", model="homemade"), "usage": None}
    bench.model.fault = lambda request: (200, said)
    found = check(bench, [bench.task("quick:solve")], writer=model_writer)
    assert "not the JSON that was asked for" in found.notes[-1]
    assert found.estimate.dollars is None and found.estimate.input_tokens > 0
    assert "price unknown for homemade" in check_report(found)


@pytest.mark.parametrize("writer", [RuleWriter, model_writer])
def test_generate_spends_about_the_estimate(bench, writer):
    given = [bench.task("quick:solve", place) for place in range(10)]
    estimate = check(bench, given, 8, writer).estimate
    bench.reset()
    before = bench.lab.broker.spend
    pipeline = Pipeline(writer(bench.lab), given, Goal(8, taxonomy.load().codes))
    summary = bench.wait(pipeline.run(lambda _: None))
    assert summary.traces == 8
    for what in ("calls", "input_tokens"):
        spent = getattr(summary.spend, what) - getattr(before, what)
        assert 1 / 2.5 < getattr(estimate, what) / spent < 2.5


def test_the_judges_votes_are_in_the_estimate(bench, monkeypatch):
    alone = check(bench, [bench.task(TEAM)]).estimate
    settings = bench.lab.settings.model_copy(update={"judge_model": "homemade-judge"})
    monkeypatch.setattr(bench.lab, "settings", settings)
    judged = check(bench, [bench.task(TEAM)]).estimate
    assert judged.calls >= alone.calls + 5 * 4 and judged.unpriced_models == ("homemade-judge",)


def test_the_command_leaves_nothing_behind_and_names_the_next(model, tmp_path):
    rows = [f"{task['question']};{task['answer']};corner;worked" for task in tasks(4)]
    (tmp_path / "tasks.csv").write_text("\n".join(["Ask;Sum;Shop;Solution", *rows]))
    (scratch := tmp_path / "scratch").mkdir()
    program = f"{PROGRAMS}/quick.py:sees_fields"
    flags = ["--injector", "rules", "--question-column", "ask", "--answer-column", "sum"]
    command = ["check", program, "--tasks", "tasks.csv", *flags, "--json"]
    done = misstep(*command, cwd=tmp_path, env={**os.environ, "TMPDIR": str(scratch)})
    found = json.loads(done.stdout)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["scratch", "tasks.csv"]
    assert found["spent"]["calls"] == len(model.requests) == 2
    assert found["estimate"]["dollars"] > found["spent"]["dollars"] > 0
    expected = ["generate", program, "--tasks", "tasks.csv", "--out", "run", "--traces", "12"]
    assert shlex.split(found["next"]) == ["misstep", *expected, *flags]


def test_a_failed_check_prints_any_name_in_an_ascii_locale(tmp_path):
    (tmp_path / "team.py").write_text("def solve(question): return 'Zo\\xeb'")
    (tmp_path / "t.csv").write_text("id,question,answer\nZoë,Who?,Ann", "utf-8")
    ascii_only = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = ["check", "team.py:solve", "--tasks", "t.csv"]
    shown = misstep(*command, expect=1, cwd=tmp_path, env=ascii_only).stdout
    assert "Task Zo\\xeb: the program made no model call" in shown
    assert shown.endswith(f"misstep {' '.join(command)}\n")
