"""A replay is exact or it is dropped, with a diff and a cause."""

import pytest


@pytest.mark.parametrize(
    ("note", "cause"),
    [
        ("deadline", "a timestamp"),
        ("hex", "a uuid or another random id"),
        ("shuffled", "set order"),
        ("history", "state kept between runs"),
    ],
)
def test_drift_is_shown_as_a_diff_with_its_likely_cause(bench, note, cause):
    recording = bench.record("awkward:with_note", note=note)
    assert recording.outcome == "drift"
    assert "At step 0, assistant's request" in recording.detail
    assert "\n+ content: " in recording.detail or "\n- content: " in recording.detail
    assert f"Likely cause: {cause}" in recording.detail
    assert len(bench.model.requests) == 2, "a drifting replay never goes live"
    assert bench.lab.workers.isolation == 0


@pytest.mark.parametrize(
    ("note", "waived"), [("iso", {"a timestamp"}), ("uuid", {"a uuid"}), ("set", set())]
)
def test_what_varies_and_means_nothing_costs_no_seed(bench, note, waived):
    seed = bench.seed("awkward:with_note", note=note)
    assert bench.fork(seed, 1, "7 times 13 is 81.").outcome == "kept"
    assert bench.lab.waived == waived


def test_steps_that_do_not_depend_on_the_swap_are_not_paid_for_again(bench):
    seed = bench.seed("langgraph_shapes:branches_async")
    at = next(step.index for step in bench.tape(seed).steps if step.agent == "counter")
    fork = bench.tape(bench.fork(seed, at, "The customer wants 8 pears."))
    assert [step.agent for step in fork.steps if step.origin == "live"] == ["calculator"]
    assert fork.answer == "104"


def test_a_fork_that_recovers_is_stored_but_is_no_trace(bench):
    fork = bench.fork(bench.seed("autogen_shapes:round_robin"), 2, "7 times 13 is 81.")
    # It is stopped once the reviewer has put it right, so the reporter is not paid for.
    assert (fork.outcome, bench.tape(fork).steps[-1].agent) == ("recovered", "reviewer")
    assert list(bench.lab.store.traces()) == []
