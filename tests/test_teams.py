"""The ready-made teams, on a simulated model that refuses what the strictest providers do."""

import base64
import io
import json

import pytest
from PIL import Image
from simulated_model import completion, tool_call
from simulated_teams import TeamModel

import misstep
from misstep.data.records import Task
from misstep.injector import seeding
from misstep.teams.briefing import MOST_CALLS, approves, image_urls
from misstep.teams.calculator import calculate
from misstep.teams.catalogue import TEAMS

QUESTION = "A crate holds 14 jars. Of 6 crates, 9 jars break. The rest sell at $3. What is earned?"
SOLUTION = "<<14*6=84>>84 jars, <<84-9=75>>75 whole, and $<<75*3=225>>225.\n#### 225"
STUB = 'def larger(a, b):\n    """The larger of two numbers."""\n'
BODY = "    return a if a > b else b\n"
CODE = f"```python\n{STUB}{BODY}```"
WORKERS = ["manager", "mathematician", "mathematician"]
AGENTS = {
    "agent": ["assistant"] * 4,
    "solver-checker": ["solver"] * 4 + ["checker"] * 2,
    "planner": ["planner", "manager", "analyst", *WORKERS * 3, "manager"],
    "debate": ["proposer", "challenger"] * 2 + ["judge"],
    "coder": ["analyst", "author", "critic", "rewriter"],
}


def record(bench, team, vigilance=0, model=None, **fields):
    bench.model.fault = model or TeamModel({QUESTION: SOLUTION}, {STUB: BODY}, vigilance)
    bench.gate(TEAMS[team].run_tools, TEAMS[team].pure_tools)
    # The bench's grader compares text, and so this model's one wording stands in for tests.
    code = STUB, f"This is the code that we hand in.\n{CODE}"
    question, answer = code if team == "coder" else (QUESTION, SOLUTION)
    fields |= {"program": "ready_teams.py:solve", "team": team}
    task = bench.add(Task(id="", question=question, answer=answer, fields=fields))
    return bench.wait(seeding.record(bench.lab, task))


def speakers(bench, attempt):
    return [step.agent for step in bench.tape(attempt).steps]


@pytest.mark.parametrize("team", TEAMS)
def test_a_team_replays_exactly_and_is_shown_the_images_and_no_other_field(bench, team, tmp_path):
    Image.new("RGB", (8, 6), "red").save(photo := tmp_path / "photo.jpg")
    seed = record(bench, team, image=str(photo), solution="the worked solution")
    assert seed.outcome == "seed", seed.detail
    assert speakers(bench, seed) == AGENTS[team]
    assert base64.b64encode(photo.read_bytes()).decode() in json.dumps(bench.model.requests[0])
    assert "the worked solution" not in json.dumps(bench.model.requests)


@pytest.mark.parametrize(
    ("team", "step", "wrong"),
    [
        ("solver-checker", 3, "The last amount is 85 * 3 = 255.\nFinal answer: 255"),
        ("debate", 0, "The last amount is 85 * 3 = 255.\nMy answer: 255"),
        ("planner", 8, "The result is 85."),
    ],
)
def test_a_wrong_value_reaches_the_teams_answer(bench, team, step, wrong):
    fork = bench.fork(record(bench, team), step, wrong)
    assert fork.outcome == "kept", fork.detail
    assert "Final answer: 255" in bench.tape(fork).answer


@pytest.mark.parametrize(("vigilance", "code", "steps"), [(0, "a < b", 4), (1, "a > b", 6)])
def test_a_bug_is_handed_in_unless_the_critic_sees_it(bench, vigilance, code, steps):
    fork = bench.fork(record(bench, "coder", vigilance), 1, CODE.replace("a > b", "a < b"))
    assert code in bench.tape(fork).answer
    assert len(speakers(bench, fork)) == steps


def test_a_checker_sends_wrong_work_back(bench):
    seed = record(bench, "solver-checker", vigilance=1)
    fork = bench.fork(seed, 3, "The last amount is 85 * 3 = 255.\nFinal answer: 255")
    assert fork.outcome == "recovered"
    assert speakers(bench, fork)[4:7] == ["checker", "checker", "solver"]


def test_a_bare_approval_hands_in_the_solvers_answer(bench):
    fork = bench.fork(record(bench, "solver-checker"), 4, "Well done. APPROVED")
    assert fork.outcome == "recovered"
    assert bench.tape(fork).answer.endswith("Final answer: 225")


@pytest.mark.parametrize(("team", "step"), [("debate", 1), ("planner", 2), ("coder", 0)])
def test_an_empty_reply_makes_no_request_that_a_provider_refuses(bench, team, step):
    fork = bench.fork(record(bench, team), step, "")
    assert fork.outcome == "recovered", fork.detail


@pytest.mark.parametrize(
    ("team", "calls", "last"), [("solver-checker", 5, "solver"), ("coder", 8, "rewriter")]
)
def test_a_reviewer_who_is_never_content_does_not_have_the_last_word(bench, team, calls, last):
    run = record(bench, team, model=lambda _: (200, completion("NOT APPROVED")))
    assert (len(bench.model.requests), speakers(bench, run)[-1]) == (calls, last)


def test_an_agent_is_shown_the_calculators_complaint_and_cannot_loop_for_ever(bench):
    run = record(
        bench,
        "agent",
        model=lambda _: (200, completion(None, [tool_call("calculate", expression="1 / 0")])),
    )
    assert run.outcome != "seed"
    assert len(bench.model.requests) == MOST_CALLS
    assert bench.model.requests[-1]["messages"][-1]["content"] == "That divides by zero."


def test_a_teams_name_and_a_litellm_model_give_certified_traces(model, tmp_path):
    model.fault = TeamModel({QUESTION: SOLUTION})
    options = {"tasks": [{"question": QUESTION, "answer": SOLUTION}], "out": tmp_path, "traces": 2}
    with pytest.raises(misstep.MisstepError, match="--model"):
        misstep.generate("planner", **options)
    assert not model.requests

    misstep.generate("planner", **options, model="openai/simulated", injector="rules", workers=1)
    traces = list(misstep.load(tmp_path).traces())
    assert len(traces) == 2
    assert all(trace.doubt < 0.02 for trace in traces)
    assert {request["model"] for request in model.requests} == {"simulated"}


def test_the_last_verdict_counts():
    assert approves("No need to REVISE.\n**APPROVED**")
    assert not any(map(approves, ["It cannot be APPROVED.\nREVISE", "Not APPROVED", ""]))


def test_an_image_is_sent_in_a_format_that_every_provider_reads():
    Image.new("P", (4, 4)).save(content := io.BytesIO(), "GIF")
    (url,) = image_urls({"figure": base64.b64encode(content.getvalue()).decode(), "image": "none"})
    assert url.startswith("data:image/png;base64,iVBOR")
    with pytest.raises(ValueError, match="is a link"):
        image_urls({"image_url": "https://example.invalid/cat.png"})


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1 + 0.2", "0.3"),
        (" $2.50 \u00d7 4", "10"),
        ("2^10 - 7 % 4", "1021"),
        ("1 / 3 * 3", "1"),
        ("-2 / 3", "-0.666666666667"),
        ("floor(0.3 / 0.1) + sqrt(16)", "7"),
        ("3 ** 40", "12157665459056928801"),
        ("1000 * 1.005 ** 360", "6022.57521226"),
    ],
)
def test_the_calculator_is_exact(expression, result):
    assert calculate(expression) == result


@pytest.mark.parametrize(
    "expression",
    [
        *("open('x')", "(1).real", "'a' * 9", "[1] * 9", "1 << 99", "True", "2j", "x", "", "\0"),
        *("9 ** 9 ** 9", "1e999", "exp(9999)", "(9**999 * 9**999) * (9**999 * 9**999)"),
        *("(" * 199, "1+" * 999, "1 / 0", "0 ** -1", "sqrt(-1)", "(-8) ** 0.5"),
        *("1,500 * 2", "20% - 5"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_the_calculator_refuses_code_huge_numbers_and_what_it_might_misread(expression):
    with pytest.raises(ValueError, match=r"\w+ \w+"):
        calculate(expression)
