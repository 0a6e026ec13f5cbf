"""What someone meets who brings a program and a task file, and reads no manual."""

import pytest
from shapes import PROGRAMS
from simulated_model import completion, tasks, tool_call

import misstep
from misstep import grading, taxonomy
from misstep.data.attempts import Outcome
from misstep.data.people import is_person
from misstep.data.records import Task
from misstep.data.settings import Settings
from misstep.data.tasks import load_tasks
from misstep.injector import checking, options
from misstep.injector.candidates import Candidates, site_at
from misstep.injector.injecting import carry_out
from misstep.injector.pipeline import Pipeline
from misstep.injector.planning.goal import Goal
from misstep.injector.task_fields import copies_of_the_answer, guard_answers
from misstep.injector.writers.by_rule import RuleWriter
from misstep.viewer.check import check_report

QUICK = f"{PROGRAMS}/quick.py"


def generate(bench, given, traces):
    pipeline = Pipeline(RuleWriter(bench.lab), given, Goal(traces, taxonomy.load().codes))
    return bench.wait(pipeline.run(lambda _: None))


def check(bench, task):
    goal = Goal(1, taxonomy.load().codes)
    return bench.wait(checking.check(RuleWriter(bench.lab), [task], goal))


@pytest.fixture
def setting(bench, monkeypatch):
    return lambda **changes: monkeypatch.setattr(
        bench.lab, "settings", bench.lab.settings.model_copy(update=changes)
    )


def test_only_a_name_that_plainly_means_the_person_is_taken_for_one():
    people = "user Customer HUMAN simulated_user sim-user UserSim user_simulator customer_simulator"
    agents = "customer_service customer_support_agent customer_agent user_proxy superuser client"
    assert list(filter(is_person, f"{people} {agents}".split())) == people.split()


def test_a_customer_is_never_blamed_unless_the_user_says_so(bench, setting):
    task = bench.task("front_desk:with_customer")
    found = check(bench, task)
    assert (found.not_agents, list(found.agents)) == ({"Customer": 1}, ["customer_service"])
    assert "never blamed: Customer" in check_report(found)
    assert 0 not in {step for steps in found.modes.values() for step in steps}
    assert any("never blamed: Customer" in note for note in generate(bench, [task], 1).notes)

    setting(
        not_agents=options.choose(f"{QUICK}:solve", {"not_agents": ""}, None).settings.not_agents
    )
    found = check(bench, bench.task("front_desk:with_customer"))
    assert "Customer" in found.agents and "may be blamed: Customer" in check_report(found)


def test_a_folder_keeps_the_callers_that_it_was_made_with():
    new = options.choose(f"{QUICK}:solve", {}, None).settings
    stored = Settings(program=new.program, grader=new.grader)
    assert options.choose(None, {}, stored).settings.not_agents == ("user",) != new.not_agents


@pytest.mark.parametrize(
    ("answers", "cells", "is_copy"),
    [
        (["2", "Paris", "So 4.\n#### 4"], [2.0, " paris", ["4"]], True),
        (["yes", "no"] * 3, ["yes", "no"] * 3, True),
        (["1", "2"], [1, 2], False),
        (["7"] * 9, [7] * 9, False),
        (["1", "2", "3", "4"], [1, 2, 3, 5], False),
    ],
)
def test_a_field_is_a_copy_of_the_answer_only_beyond_chance(answers, cells, is_copy):
    pairs = zip(answers, cells, strict=True)
    given = [Task(id="t", question="?", answer=a, fields={"target": c}) for a, c in pairs]
    assert copies_of_the_answer(given) == ["target"] * is_copy


def test_a_copy_of_the_answer_stops_only_a_program_that_takes_fields(model, tmp_path):
    given = [{**task, "shop": "corner", "answer (cents)": task["answer"]} for task in tasks(3)]
    with pytest.raises(misstep.MisstepError, match=r"--grader-fields 'answer \(cents\)'"):
        misstep.record(f"{QUICK}:sees_fields", tasks=given, out=tmp_path)
    assert not model.requests
    found = misstep.check(f"{QUICK}:solve", tasks=given, injector="rules")
    assert (found.ok, found.given_fields) == (True, ())


def test_check_lists_the_fields_and_a_folder_with_seeds_is_only_warned(bench, setting, monkeypatch):
    given = [bench.task("quick:solve", n, target=tasks(3)[n]["answer"]) for n in range(3)]
    monkeypatch.setattr(bench.lab, "warnings", [])
    assert "the program gets: program, target\n" in check_report(check(bench, given[0]))
    bench.wait(guard_answers(bench.lab, given))
    setting(grader_fields=("target",))
    bench.wait(guard_answers(bench.lab, given))
    [warning] = bench.lab.warnings
    assert "--grader-fields target, in a new" in warning


def test_an_unmarked_tool_costs_one_recording_and_its_advice_does_not_linger(bench):
    given = [bench.task("front_desk:unmarked", place) for place in range(3)]
    bench.gate(("price",))
    for recordings in (1, 2):
        summary = generate(bench, given, 1)
        assert summary.recordings == {Outcome.SET_ASIDE: recordings}
    advice = summary.examples["recordings", Outcome.SET_ASIDE]
    assert advice.index("@misstep.tool") < advice.index("--run-tools all")

    bench.gate(("all",))
    summary = generate(bench, given, 1)
    assert summary.recordings == {Outcome.SEED: 1, Outcome.UNCHECKED: 1}
    assert "--run-tools" not in str(summary.examples)


def test_a_task_with_no_answer_is_named_by_its_file_and_line(tmp_path):
    (path := tmp_path / "t.csv").write_text("Export;\nFrage;Antwort\nq?;2\nr?;3\n")
    with pytest.raises(misstep.MisstepError, match=r"t\.csv, line 3 has no.*antwort.*--answer-col"):
        grading.check_tasks("match", load_tasks(path, question_column="Frage"))


def test_a_reason_quotes_no_answer_where_a_state_is_graded(bench, setting):
    seed, writer = bench.seed("quick:solve"), RuleWriter(bench.lab)
    plan = Candidates(writer, ["R.3"]).of(seed.id)[0]
    fork = bench.wait(carry_out(writer, plan))
    assert "ended with the answer" in fork.injection.reason
    settings = bench.lab.settings
    setting(environment=settings.program, grader=settings.program)
    site = site_at(bench.lab, seed.id, plan.step)
    reason = bench.wait(
        writer.reason(fork.model_copy(update={"injection": plan}), site, site.situation.transcript)
    )
    assert reason.endswith(" The run failed its task.") and "ended with" not in reason


def test_a_marked_tools_dict_is_shown_as_json(bench):
    stock = bench.tape(bench.seed("front_desk:with_a_record")).tools[0]
    assert stock.output == '{"café": true, "left": null}'


def test_a_new_folder_makes_the_same_choices_under_other_ids(bench):
    given, runs = [bench.task("quick:solve")], []
    for _ in range(2):
        bench.reset()
        generate(bench, given, 2)
        runs.append(bench.lab.store.attempts())
    first, second = (
        [a.injection and (a.injection.step, a.injection.action) for a in r] for r in runs
    )
    assert first == second and len(first) > 2
    assert not {a.id for a in runs[0]} & {a.id for a in runs[1]}


@pytest.mark.parametrize(
    ("protocol", "repeats", "outcome"),
    [("certified", 1, "unproven"), ("certified", 2, "kept"), ("published", 1, "kept")],
)
def test_one_idle_repeat_is_no_loop(bench, setting, protocol, repeats, outcome):
    def clerk(request):
        results = [m["content"] for m in request["messages"] if m["role"] == "tool"]
        if len(results) < 2:
            return 200, completion(calls=[tool_call("price", item=["pear", "fig"][len(results)])])
        if "fig" in results[1]:
            return 200, completion("The total is 91.")
        again = completion(calls=[tool_call("price", item="pear")])
        return 200, again if len(results) <= repeats else completion("The total is 13.")

    setting(protocol=protocol)
    bench.model.fault = clerk
    seed, writer = bench.seed("front_desk:unmarked"), RuleWriter(bench.lab)
    site = site_at(bench.lab, seed.id, 1)
    fork = bench.wait(carry_out(writer, site.plan("A.5", "test", action=site.tape.steps[0].action)))
    assert fork.outcome == outcome, fork.detail
    assert ("no loop" in fork.detail) == (outcome == "unproven")
