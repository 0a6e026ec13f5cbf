"""Only the wrong action may make a label: no outage, hang or neighbour."""

import itertools

import pytest
from bench import KEY
from simulated_model import completion, error

from misstep import MisstepError
from misstep.data.settings import Isolation
from misstep.injector import seeding

WRONG_PRODUCT = "7 times 13 is 81."


def fork_with_live_steps(bench, program):
    seed = bench.seed(program)
    harmless = bench.tape(seed).steps[0].action.model_copy(update={"text": "Let me look."})
    return lambda: bench.fork(seed, 0, harmless)


@pytest.mark.parametrize(
    "program", ["autogen_shapes:round_robin", "autogen_shapes:team_tool", "awkward:swallows_errors"]
)
def test_a_model_outage_is_no_label_whatever_the_framework_makes_of_it(bench, program):
    seed = bench.seed(program)
    step = bench.tape(seed).steps[0].action
    changed = step.tool_calls[0].model_copy(
        update={"arguments": step.tool_calls[0].arguments.replace("pear", "fig")}
    )
    bench.model.fault = lambda request: (503, error("Overloaded."), {"retry-after": "0"})
    bench.model.requests.clear()
    fork = bench.fork(seed, 0, step.model_copy(update={"tool_calls": (changed,)}))
    assert (fork.outcome, fork.detail) == ("outage", "A model call failed: HTTP 503: Overloaded.")
    assert len(bench.model.requests) == 3, "our tries, and none of the SDK's"


@pytest.mark.parametrize(
    "reply",
    [
        (200, completion("", finish_reason="content_filter")),
        (200, completion("7 times 13 is 9", finish_reason="length")),
        (200, {"error": {"message": "Upstream failed."}}),
        (400, error("The context is too long.")),
        (403, error("Flagged by moderation.")),
    ],
    ids=["filtered", "cut off", "error in a 200", "rejected", "forbidden"],
)
def test_a_spoiled_reply_is_no_label(bench, reply):
    fork = fork_with_live_steps(bench, "langgraph_shapes:named_agent")
    bench.model.fault = lambda request: reply
    assert fork().outcome == "outage"


def test_a_failed_try_is_no_step(bench):
    tries = itertools.count()
    limited = (429, error("Slow down."), {"retry-after": "0"})
    bench.model.fault = lambda request: limited if next(tries) % 2 == 0 else None
    assert len(bench.tape(bench.seed("autogen_shapes:lone")).steps) == 2
    assert len(bench.model.requests) == 4


@pytest.mark.parametrize(
    "reply", [(401, error(f"Bad key {KEY}.")), (429, error("Pay.", "insufficient_quota"))]
)
def test_a_bad_key_or_spent_quota_stops_at_once(bench, reply):
    bench.model.fault = lambda request: reply
    with pytest.raises(MisstepError, match=f"HTTP {reply[0]}") as raised:
        bench.record("autogen_shapes:lone")
    assert KEY not in str(raised.value)
    assert len(bench.model.requests) == 1


def test_a_call_that_the_program_gave_up_on_is_an_outage(bench):
    bench.model.delay = 2
    assert bench.record("awkward:impatient", patience=0.2).outcome == "outage"


@pytest.mark.parametrize("through", ["urllib", "aiohttp"])
def test_a_call_that_cannot_be_recorded_is_an_error_even_if_swallowed(bench, through):
    with pytest.raises(MisstepError, match=f"{through}.*cannot record"):
        bench.record("awkward:unrecordable", through=through)
    assert bench.model.requests == []


def test_a_crash_that_repeats_alone_is_a_failure(bench):
    fork = bench.fork(bench.seed("awkward:strict_about_form"), 1, "Quite a lot")
    assert fork.outcome == "kept"
    assert next(bench.lab.store.traces()).transcript.error.startswith("ValueError")


@pytest.mark.parametrize("program", ["blocks_its_loop", "own_loop", "on_threads"])
def test_calls_from_any_thread_or_loop_are_recorded(bench, program):
    bench.model.jitter = 0.01
    tasks = [bench.task(f"awkward:{program}", place) for place in range(8)]
    seeds = bench.together(seeding.record(bench.lab, task) for task in tasks)
    assert [seed.outcome for seed in seeds] == ["seed"] * 8
    assert len(bench.model.requests) == sum(len(bench.tape(seed).steps) for seed in seeds)


def test_live_calls_keep_the_programs_key_and_transport(bench):
    bench.seed("awkward:own_transport")
    assert bench.model.headers[-1]["authorization"] == f"Bearer {KEY}"
    assert bench.model.headers[-1]["x-signature"] == "signed"


def test_a_key_in_a_prompt_reaches_the_model_but_not_the_tape(bench):
    tape = bench.tape(bench.seed("awkward:with_note", note="key"))
    assert KEY in str(bench.model.requests[0])
    assert KEY not in tape.model_dump_json()


@pytest.mark.parametrize(
    ("program", "isolation"),
    [
        ("global_cart", Isolation.ONE_PER_PROCESS),
        ("global_team", Isolation.ONE_PER_PROCESS),
        ("cart_in_file", Isolation.ONE_AT_A_TIME),
    ],
)
def test_runs_that_share_state_are_found_out_and_kept_apart(bench, tmp_path, program, isolation):
    def record_four():
        fields = {"file": str(tmp_path / "cart")}
        tasks = [bench.task(f"awkward:{program}", place, **fields) for place in range(4)]
        done = bench.together(seeding.record(bench.lab, task) for task in tasks)
        return {bench.lab.ledger.attempts[attempt.id].outcome for attempt in done}

    bench.seed(f"awkward:{program}", file=str(tmp_path / "cart"))
    bench.model.delay = 0.03
    assert record_four() - {"seed"} == {"shared_state"}
    assert bench.lab.workers.isolation == isolation
    assert record_four() == {"seed"}


def test_a_harmless_swap_that_a_neighbour_spoils_is_no_label(bench):
    seeds = [bench.seed("awkward:global_cart", place=place) for place in range(4)]
    bench.model.delay = 0.03
    forks = bench.together(
        bench.forking(seed, 0, bench.tape(seed).steps[0].action.model_copy(update={"text": "Ok."}))
        for seed in seeds
    )
    assert {fork.outcome for fork in forks} - {"recovered"} == {"shared_state"}
