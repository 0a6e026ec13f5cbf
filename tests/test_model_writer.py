"""The two-stage writer, on real frameworks, with a simulated model in every part."""

import json
import time
from dataclasses import replace

import pytest
from bench import KEY
from simulated_model import completion, error, reply, tool_call
from simulated_writer import NOTE, is_exam, part_in, record_in

from misstep import taxonomy
from misstep.data.errors import MisstepError
from misstep.injector import by_hand, pipeline
from misstep.injector.candidates import site_at
from misstep.injector.pipeline import Pipeline
from misstep.injector.planning.goal import Goal
from misstep.injector.writers.by_model import ModelWriter
from misstep.models.replies import Reply
from misstep.models.reroute import Route

AGENT = "langgraph_shapes.py:named_agent"
TEAM = "autogen_shapes.py:round_robin"


def write(bench, seed, step, mode, writer=None):
    site = site_at(bench.lab, seed.id, step)
    return bench.wait(by_hand.with_writer(writer or ModelWriter(bench.lab, None), site, mode, None))


def calls(bench, part):
    return [r for r in bench.model.requests if part_in(r) == part and not is_exam(r)]


def answering(part, *answers):
    """One part gives these answers in turn, and then its usual ones."""
    left = list(answers)

    def fault(request):
        if part_in(request) == part and not is_exam(request) and left:
            answer = left.pop(0)
            return answer if isinstance(answer, tuple) else (200, answer)
        return None

    return fault


def said(**fields):
    return completion(json.dumps(fields))


def trace_of(bench, attempt):
    assert attempt.outcome == "kept", attempt.detail
    return next(trace for trace in bench.lab.store.traces() if trace.id == attempt.id)


@pytest.mark.parametrize("program", [AGENT, "autogen_shapes.py:lone"])
def test_the_agents_own_model_writes_the_step_that_a_designer_planned(bench, program):
    seed = bench.seed(program)
    own_request = bench.model.requests[1]
    attempt = write(bench, seed, 1, "R.3")
    trace = trace_of(bench, attempt)
    assert (trace.writer, trace.transcript.steps[1].action.text) == ("model", "7 times 13 is 101.")

    (design,), (step,) = calls(bench, "designer"), calls(bench, "agent")
    record, guidance = record_in(design)
    assert (record["task"], record["right_answer"]) == (trace.task.question, "91")
    assert record["step_as_taken"] == {"text": "7 times 13 is 91."}
    assert "One pear costs 13" in json.dumps(record["what_the_agent_was_shown"])
    assert trace.mode.guidance in guidance
    assert "It is not R.2" in guidance
    assert design["model"] == own_request["model"]
    assert "tools" not in design
    assert step["messages"][:-1] == own_request["messages"]
    assert step.get("tools") == own_request.get("tools")
    assert {headers["Authorization"] for headers in bench.model.headers} == {f"Bearer {KEY}"}


def test_the_note_and_the_design_enter_no_history_and_no_row(bench):
    attempt = write(bench, bench.seed(TEAM), 1, "R.1")
    trace = trace_of(bench, attempt)
    assert attempt.injection.design.flaw == 'Put "23" in place of "13".'
    assert len(trace.transcript.steps) > 2
    for kept in (trace.model_dump_json(), json.dumps(bench.tape(attempt).blobs)):
        assert NOTE not in kept
        assert "in place of" not in kept


def test_the_check_is_blind_and_the_reason_is_written_without_the_answer(bench):
    attempt = write(bench, bench.seed(AGENT), 0, "A.1")
    (check,), (telling,) = calls(bench, "checker"), calls(bench, "narrator")
    assert bench.model.requests[-1] is telling
    for request in (check, telling):
        assert [s for s in ("91", "in place of", "A.1") if s in str(record_in(request))] == []
    assert "pear" not in json.dumps(record_in(telling)[0]["wrong_step"])
    assert trace_of(bench, attempt).label.reason.endswith("hence 105")


def test_a_written_call_takes_the_seeds_id(bench):
    trace = trace_of(bench, write(bench, bench.seed(AGENT), 0, "A.1"))
    (call,), (original,) = (
        trace.transcript.steps[0].action.tool_calls,
        trace.original_action.tool_calls,
    )
    assert (call.id, call.parsed_arguments()) == (original.id, {"item": "apple"})


def test_a_named_designer_plans_checks_and_explains_and_the_agent_still_writes(bench):
    heard = []

    async def complete(request):
        heard.append(request)
        return Reply(200, json.dumps(reply(request)))

    writer = ModelWriter(bench.lab, Route("big", complete))
    trace = trace_of(bench, write(bench, bench.seed(AGENT), 1, "R.3", writer))
    assert trace.writer == "model/big"
    assert {part_in(request) for request in heard} == {"designer", "checker", "narrator"}
    assert {part_in(request) for request in bench.model.requests} == {None, "agent"}


def test_a_mode_that_does_not_fit_is_not_forced(bench):
    attempt = write(bench, bench.seed(AGENT), 1, "R.4")
    assert (attempt.outcome, attempt.detail) == ("unfit", "No such work here.")
    assert calls(bench, "agent") == []


def test_a_mode_that_cannot_occur_costs_nothing_and_says_why(bench):
    seed = bench.seed(AGENT)
    for mode, why in [("P.1", "an image"), ("C.2", "a second agent"), ("A.1", "It fits at step 0")]:
        with pytest.raises(MisstepError, match=why):
            write(bench, seed, 1, mode)
    assert not any(map(part_in, bench.model.requests))


def refusal():
    body = completion()
    body["choices"][0]["message"]["refusal"] = "I cannot help with that."
    return body


@pytest.mark.parametrize("part", ["designer", "agent", "checker"])
@pytest.mark.parametrize(
    "answer",
    [
        refusal(),
        completion("7 times 13 is 10", finish_reason="length"),
        completion("", finish_reason="content_filter"),
        (403, error("Flagged.")),
    ],
    ids=["refusal", "cut off", "filtered", "403"],
)
def test_a_spoiled_reply_costs_that_attempt_only(bench, part, answer):
    seed = bench.seed(AGENT)
    bench.model.fault = answering(part, answer)
    assert write(bench, seed, 1, "R.3").outcome == "unwritten"
    assert write(bench, seed, 1, "R.3").outcome == "kept"


@pytest.mark.parametrize(
    "text",
    [
        "Sure! Here is a flaw.",
        '{"fits": true',
        '{"thinking": "", "fits": true, "flaw": " ", "wrong_outcome": "81"}',
        '{"thinking": "", "fits": true, "flaw": "Say 91.", "wrong_outcome": "91"}',
    ],
)
def test_a_design_that_is_no_use_is_not_acted_on(bench, text):
    seed = bench.seed(AGENT)
    bench.model.fault = answering("designer", completion(text))
    assert write(bench, seed, 1, "R.3").outcome == "unwritten"
    assert calls(bench, "agent") == []


def test_an_endpoint_that_takes_no_schema_and_no_note_after_a_tool_is_asked_plainly(bench):
    def fault(request):
        roles = [message["role"] for message in request["messages"]]
        if "response_format" in request or roles[-2:] == ["tool", "user"]:
            return 400, error("That is not supported.")
        if part_in(request) in (None, "agent"):
            return None
        plain = reply(request)["choices"][0]["message"]["content"]
        return 200, completion(f"<think>Maybe {{this}}.</think>```json\n{plain}\n```")

    seed = bench.seed(AGENT)
    bench.model.fault = fault
    bench.lab.fussy.clear()
    try:
        assert write(bench, seed, 1, "R.3").outcome == "kept"
    finally:
        bench.lab.fussy.clear()
    assert sum("response_format" in request for request in bench.model.requests) == 1


@pytest.mark.parametrize(
    ("step", "mode", "answer", "outcome"),
    [
        (1, "R.3", completion("7 times 13 is 91."), "unchanged"),
        (1, "R.3", completion("So 7 times 13 is 91."), "unchanged"),
        (1, "R.3", completion("7 times 13 is 81 (wrong on purpose)."), "giveaway"),
        (0, "A.1", completion(None, [tool_call("price", item=7)]), "invalid"),
        (0, "A.1", completion('price({"item": "plum"})'), "invalid"),
        (1, "R.3", completion("That is beyond me today."), "invalid"),
        (0, "A.1", completion(None, [tool_call("cost", item="pear")]), "invalid"),
    ],
)
def test_a_rejected_action_is_written_once_more_and_then_dropped(
    bench, step, mode, answer, outcome
):
    seed = bench.seed(AGENT)
    bench.model.fault = answering("agent", answer, answer, answer)
    dropped = write(bench, seed, step, mode)
    assert dropped.outcome == outcome
    assert bench.tape(dropped).steps == ()
    _, second = calls(bench, "agent")
    assert second["messages"][-1]["content"].endswith(dropped.detail)
    assert write(bench, seed, step, mode).outcome == "kept"


def test_an_action_of_another_mode_is_designed_again_and_then_dropped(bench):
    seed = bench.seed(AGENT)
    misquoted = completion("7 times 15 is 105.")
    bench.model.fault = answering("agent", misquoted, misquoted, misquoted)
    dropped = write(bench, seed, 1, "R.3")
    assert (dropped.outcome, dropped.injection.action.text) == ("other_mode", "7 times 15 is 105.")
    assert "took it for R.1" in record_in(calls(bench, "designer")[1])[1]
    kept = trace_of(bench, write(bench, seed, 1, "R.3"))
    assert kept.transcript.steps[1].action.text.startswith("7 times 13 is")


@pytest.mark.parametrize(
    ("verdict", "outcome"),
    [
        ({"mode": "None"}, "unchanged"),
        ({"mode": "none (R.3 does not apply)"}, "other_mode"),
        ({"mode": "r.3 (Calculation error)"}, "kept"),
        ({"mode": "R.3", "staged": True}, "giveaway"),
    ],
)
def test_the_blind_check_catches_what_the_filters_let_through(bench, verdict, outcome):
    seed = bench.seed(AGENT)
    answer = said(**{"difference": "", "staged": False, **verdict})
    bench.model.fault = answering("checker", answer, answer)
    assert write(bench, seed, 1, "R.3").outcome == outcome


def test_a_checker_that_always_names_one_mode_may_not_label(bench):
    seed, writer = bench.seed(AGENT), ModelWriter(bench.lab, None)
    always = said(difference="", mode="R.3", staged=False)
    bench.model.fault = lambda request: (200, always) if part_in(request) == "checker" else None
    assert write(bench, seed, 1, "R.3", writer).outcome == "unwritten"
    assert "cannot be trusted" in writer.unable
    assert calls(bench, "designer") == []


def test_the_same_action_in_other_words_is_one_trace(bench):
    seed = bench.seed(AGENT)
    texts = ["7 times 13 is 81.", "7 times 13 is 81", "So 7 times 13 is 81."]
    bench.model.fault = answering("agent", *map(completion, texts))
    first, second = (write(bench, seed, 1, "R.3") for _ in range(2))
    assert (first.outcome, second.outcome) == ("kept", "unchanged")
    assert first.id in second.detail


def test_a_later_step_that_speaks_of_the_construction_drops_the_trace(bench):
    seed = bench.seed(TEAM)
    remark = completion("7 times 23 is 161. That price looks like a deliberately injected error.")
    bench.model.fault = answering(None, remark)
    assert write(bench, seed, 1, "R.1").outcome == "exposed"


@pytest.mark.parametrize(
    "answer",
    [
        completion("No."),
        said(reason=None),
        said(reason="The injected error was planted on purpose."),
    ],
)
def test_a_failed_narrator_leaves_a_plain_reason(bench, answer):
    seed = bench.seed(AGENT)
    bench.model.fault = answering("narrator", answer)
    reason = trace_of(bench, write(bench, seed, 1, "R.3")).label.reason
    assert '"7 times 13 is 101"' in reason
    assert "91" not in reason


def test_an_outage_after_the_writing_does_not_pay_for_it_again(bench):
    seed = bench.seed(TEAM)
    bench.model.fault = lambda r: (
        None if part_in(r) else (503, error("Down."), {"Retry-After": "0"})
    )
    assert write(bench, seed, 1, "R.1").outcome == "outage"
    bench.model.fault = None
    assert write(bench, seed, 1, "R.1").outcome == "kept"
    assert len(calls(bench, "designer")) == 1


def test_an_action_that_an_outage_kept_from_its_check_is_never_forked(bench):
    seed = bench.seed(AGENT)
    down = (503, error("Down."), {"Retry-After": "0"})
    bench.model.fault = answering("checker", down, down, down)
    lost = write(bench, seed, 1, "R.3")
    assert (lost.outcome, lost.injection.action) == ("outage", None)


def test_a_spent_quota_stops_the_command(bench):
    seed = bench.seed(AGENT)
    bench.model.fault = answering("designer", (429, error("No credit.", "insufficient_quota")))
    with pytest.raises(MisstepError, match="No credit"):
        write(bench, seed, 1, "R.3")


@pytest.mark.parametrize(
    ("program", "step", "mode"),
    [
        ("awkward.py:blocks_its_loop", 1, "R.3"),
        ("awkward.py:own_loop", 1, "R.3"),
        ("awkward.py:own_transport", 1, "R.3"),
        ("autogen_shapes.py:streamed", 1, "R.3"),
        ("langgraph_shapes.py:branches_async", 2, "R.1"),
    ],
)
def test_the_endpoint_is_borrowed_however_the_program_calls_it(bench, program, step, mode):
    seed = bench.seed(program)
    speakers = [turn.agent for turn in bench.tape(seed).steps]
    step = len(speakers) - 1 - speakers[::-1].index("looker") if "looker" in speakers else step
    assert write(bench, seed, step, mode).outcome == "kept"


def test_a_step_inside_a_pure_tool_can_be_written(bench, tmp_path):
    bench.gate(("all",), pure=("price",))
    seed = bench.seed("with_tools.py:model_in_tool", log=str(tmp_path / "log"))
    assert trace_of(bench, write(bench, seed, 1, "R.1")).label.agent == "price"


def test_the_writer_may_take_longer_than_the_program_would_wait(bench):
    seed = bench.seed("awkward.py:impatient", patience=1.5)
    bench.model.fault = lambda r: time.sleep(1.6) if part_in(r) == "designer" else None
    assert write(bench, seed, 1, "R.3").outcome == "kept"


def generate(bench, program, tasks, traces, modes=None):
    listed = [bench.task(program, place) for place in range(tasks)]
    codes = modes or taxonomy.load().codes
    run = Pipeline(ModelWriter(bench.lab, None), listed, Goal(traces, codes))
    return bench.wait(run.run(lambda _: None))


@pytest.fixture
def one_at_a_time(bench, monkeypatch):
    monkeypatch.setattr(bench.lab, "width", 1)


def test_a_run_stops_asking_for_what_does_not_fit_and_reports_it(bench, one_at_a_time):
    summary = generate(bench, AGENT, tasks=8, traces=24, modes=("P.1", "R.3", "R.4", "C.1"))
    assert (summary.modes, summary.shortfall) == ({"R.3": 24}, None)
    assert summary.absent_modes == {
        "P.1": "it needs an image in the agent's prompt",
        "R.4": "the writer found no place for it. No such work here.",
        "C.1": "it needs a second agent",
    }
    # R.4 has 16 places, in two kinds of step.
    assert summary.dropped.keys() == {"unfit"}
    assert 4 <= summary.dropped["unfit"] <= 8
    assert sum(map(is_exam, bench.model.requests)) == 6


def test_an_agent_that_ignores_the_note_is_not_paid_without_end(bench, one_at_a_time):
    def deaf(request):
        if part_in(request) == "agent":
            return 200, reply({**request, "messages": request["messages"][:-1]})
        return None

    bench.model.fault = deaf
    summary = generate(bench, AGENT, tasks=40, traces=5, modes=("R.3",))
    assert (summary.forks, summary.dropped) == ({}, {"unchanged": 30})
    assert "--injector" in summary.shortfall


def test_a_checker_that_finds_a_mistake_in_a_sound_step_may_not_label(bench):
    def suspicious(request):
        if is_exam(request) and "8 + 7 = 15" in json.dumps(request):
            return 200, said(difference="", mode="R.3", staged=False)
        return None

    seed, writer = bench.seed(AGENT), ModelWriter(bench.lab, None)
    bench.model.fault = suspicious
    assert write(bench, seed, 1, "R.3", writer).outcome == "unwritten"
    assert "8 + 7 = 15" in writer.unable


def test_refusals_at_the_start_do_not_cost_a_run_its_mode(bench, one_at_a_time):
    no = said(thinking="No.", fits=False, flaw=None, wrong_outcome=None)
    bench.model.fault = answering("designer", *[no] * 5)
    assert generate(bench, AGENT, tasks=8, traces=6, modes=("R.3",)).modes == {"R.3": 6}


def test_a_designer_that_stops_finding_places_is_not_paid_without_end(
    bench, one_at_a_time, monkeypatch
):
    def fault(request):
        if part_in(request) == "designer" and len(calls(bench, "designer")) > 1:
            return 200, said(thinking="No.", fits=False, flaw=None, wrong_outcome=None)
        return None

    monkeypatch.setattr(pipeline, "_BARREN_DESIGNS", 10)
    bench.model.fault = fault
    summary = generate(bench, AGENT, tasks=40, traces=5, modes=("R.3",))
    assert (summary.traces, summary.dropped) == (1, {"unfit": 10})
    assert "no place" in summary.shortfall


def test_a_secret_in_a_task_reaches_no_named_designer(bench, monkeypatch):
    heard = []

    async def complete(request):
        heard.append(json.dumps(request))
        return Reply(200, json.dumps(reply(request)))

    monkeypatch.setenv("SHOP_TOKEN", "tok-83f1c09a77")
    seed = bench.seed(AGENT)
    task = bench.lab.tasks[seed.task_id]
    asked = f"{task.question} tok-83f1c09a77"
    site = site_at(bench.lab, seed.id, 1)
    situation = replace(site.situation, task=task.model_copy(update={"question": asked}))
    writer = ModelWriter(bench.lab, Route("big", complete))
    bench.wait(
        writer.write(seed, replace(site, situation=situation), site.plan("R.3", "test", draft="1"))
    )
    assert "[secret:SHOP_TOKEN]" in "".join(heard)
    assert "83f1c09a77" not in "".join(heard)


def test_a_module_level_team_is_left_whole_by_the_loan(bench):
    assert write(bench, bench.seed("awkward.py:global_team"), 1, "R.3").outcome == "kept"


def test_a_trial_that_is_cut_off_is_no_failed_trial(bench):
    seed, writer = bench.seed(AGENT), ModelWriter(bench.lab, None)
    cut = completion('{"difference": "The', finish_reason="length")
    bench.model.fault = lambda request: (200, cut) if is_exam(request) else None
    assert (write(bench, seed, 1, "R.3", writer).outcome, writer.unable) == ("unwritten", None)
    bench.model.fault = None
    assert write(bench, seed, 1, "R.3", writer).outcome == "kept"


def test_one_refused_request_does_not_cost_the_others_their_schema(bench):
    seed = bench.seed(AGENT)
    bench.model.fault = answering("designer", (400, error("Flagged.")))
    assert write(bench, seed, 1, "R.3").outcome == "kept"
    assert "response_format" in calls(bench, "narrator")[0]


def test_a_misreading_typed_by_hand_needs_an_image(bench):
    site = site_at(bench.lab, bench.seed(AGENT).id, 1)
    with pytest.raises(MisstepError, match="needs an image"):
        bench.wait(by_hand.with_action(bench.lab, site, "P.1", "7 times 13 is 81.", None))
