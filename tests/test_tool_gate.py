"""Wrong actions reach real tools only when the user has said so."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from bench import ALL, call
from simulated_model import completion, tool_call

from misstep.injector import seeding

FIG = call("price", '{"item": "fig"}')
WRONG_PRODUCT = "7 times 13 is 81."
each_caller = pytest.mark.parametrize(
    "program", ["autogen_agent", "langgraph_agent", "langgraph_by_hand"]
)


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log"


def seed_of(bench, program, log, **fields):
    seed = bench.seed(f"with_tools:{program}", log=str(log), **fields)
    log.write_text("")
    return seed


@each_caller
def test_a_tool_that_may_not_run_is_answered_from_the_tape(bench, log, program):
    bench.gate(())
    seed = bench.seed(f"with_tools:{program}", log=str(log))
    assert bench.fork(seed, 1, WRONG_PRODUCT).outcome == "kept"
    assert log.read_text() == "pear\n"


@each_caller
def test_a_new_call_to_a_tool_that_may_not_run_sets_the_fork_aside(bench, log, program):
    bench.gate(("another",))
    fork = bench.fork(seed_of(bench, program, log), 0, FIG)
    assert (fork.outcome, log.read_text()) == ("set_aside", "")
    assert "--run-tools price" in fork.detail


@each_caller
def test_a_tool_that_may_run_gets_the_wrong_call(bench, log, program):
    bench.gate(("price",))
    fork = bench.fork(seed_of(bench, program, log), 0, FIG)
    assert (fork.outcome, bench.tape(fork).answer) == ("kept", "175")
    assert log.read_text().startswith("fig\n")


def test_a_tool_that_autogen_code_calls_itself_is_gated(bench, log):
    bench.gate(())
    fork = bench.fork(seed_of(bench, "autogen_by_hand", log), 0, "The customer wants 7 figs.")
    assert (fork.outcome, log.read_text()) == ("set_aside", "")


def test_a_code_executor_is_a_tool(bench, tmp_path):
    bench.gate(("price",))
    witness = tmp_path / "ran"
    code = f"```python\nopen({str(witness)!r}, 'w')\n```"
    fork = bench.fork(bench.seed("autogen_shapes:code_executor"), 1, code)
    assert (fork.outcome, witness.exists()) == ("set_aside", False)


@pytest.mark.parametrize("framework", ["autogen", "langgraph"])
def test_a_stateful_tool_has_the_state_of_the_prefix(bench, framework):
    seed = bench.seed(f"{framework}_shapes:cart")
    fork = bench.fork(seed, 1, call("add_to_cart", '{"item": "pear", "count": 5}'))
    assert (fork.outcome, bench.tape(fork).answer) == ("kept", str((3 + 5) * 13))


def test_a_recorded_result_is_not_borrowed_once_the_state_has_changed(bench):
    bench.gate(("add_to_cart",))
    seed = bench.seed("langgraph_shapes:cart")
    more = call("add_to_cart", '{"item": "pear", "count": 5}')
    assert bench.fork(seed, 1, more).outcome == "set_aside"
    bench.gate(())
    assert bench.fork(seed, 1, call("cart_total")).outcome == "set_aside"


def test_state_that_a_withheld_tool_never_built_is_no_label(bench):
    bench.gate(("cart_total",))
    seed = bench.seed("langgraph_shapes:cart")
    harmless = bench.tape(seed).steps[2].action.model_copy(update={"text": "Let me add it up."})
    assert bench.fork(seed, 2, harmless).outcome == "control_failed"


def test_an_unchanged_call_after_the_swap_is_answered_from_the_tape(bench, log):
    bench.gate(())
    fork = bench.fork(seed_of(bench, "counter_then_looker", log), 0, "The customer wants 8 pears.")
    assert (fork.outcome, bench.tape(fork).answer, log.read_text()) == ("kept", "104", "")


def test_the_agent_sees_the_recorded_result_of_a_tool_that_runs_in_the_prefix(bench, log):
    seed = seed_of(bench, "langgraph_agent", log, noisy=True)
    fork = bench.fork(seed, 1, WRONG_PRODUCT)
    assert fork.outcome == "kept"
    assert bench.tape(fork).tools[0].output == bench.tape(seed).tools[0].output
    assert log.read_text().startswith("pear\n")
    assert "a control succeeds" in next(bench.lab.store.traces()).evidence


def test_a_pure_tool_is_replayed_whole_with_the_model_calls_inside_it(bench, log):
    bench.gate(ALL, pure=("price",))
    seed = seed_of(bench, "model_in_tool", log)
    fork = bench.fork(seed, 2, WRONG_PRODUCT)
    steps = [(step.agent, step.parent) for step in bench.tape(fork).steps]
    assert steps == [("assistant", None), ("price", 0), ("assistant", None)]
    assert (fork.outcome, log.read_text()) == ("kept", "")
    assert bench.tape(bench.fork(seed, 1, "One pear costs 14 cents.")).answer == "98"


def test_a_tool_that_no_adapter_sees_is_forked_only_under_all(bench, log):
    bench.gate(("price",))
    recording = bench.record("with_tools:plain_function", log=str(log))
    assert (recording.outcome, log.read_text()) == ("set_aside", "pear\n")
    assert "--run-tools all" in recording.detail

    bench.gate(ALL)
    seed = bench.wait(seeding.check(bench.lab, recording, bench.tape(recording)))
    fork = bench.fork(seed, 0, FIG)
    assert fork.outcome == "kept"
    assert bench.tape(fork).tools[0].output == "One fig costs 25 cents."


def test_an_unseen_tool_that_only_a_fork_calls_is_held_back(bench, log):
    bench.gate(())
    bench.model.fault = lambda request: (200, completion("91"))
    fork = bench.fork(bench.seed("with_tools:plain_function", log=str(log)), 0, FIG)
    assert (fork.outcome, log.exists()) == ("set_aside", False)


def test_a_tool_that_returns_a_state_update_is_no_handoff(bench, log):
    bench.gate(())
    recording = bench.record("with_tools:updates_state", log=str(log))
    assert (recording.outcome, log.read_text()) == ("set_aside", "pear\n")
    bench.gate(ALL)
    assert bench.fork(seed_of(bench, "updates_state", log), 0, FIG).outcome == "kept"


@pytest.mark.parametrize(
    ("program", "step"), [("autogen_shapes:swarm", 0), ("langgraph_shapes:tool_handoffs", 1)]
)
def test_a_handoff_that_the_seed_never_made_runs_with_no_permission(bench, program, step):
    bench.gate(())
    fork = bench.fork(bench.seed(program), step, call("transfer_to_reporter"))
    assert fork.outcome == "kept"
    assert bench.tape(fork).steps[step + 1].agent == "reporter"


def test_an_answer_read_from_a_tools_state_waits_for_permission(bench):
    bench.gate(None)
    assert bench.record("with_tools:answer_from_state").outcome == "unchecked"
    bench.gate(())
    assert bench.record("with_tools:answer_from_state").outcome == "drift"
    bench.gate(ALL)
    assert bench.record("with_tools:answer_from_state").outcome == "seed"


@pytest.mark.parametrize("program", ["autogen_agent", "langgraph_agent"])
@pytest.mark.parametrize("fault", ["raise", "raise once", "fail", "fail once", "say", "say once"])
def test_a_tools_outage_is_no_label(bench, log, program, fault):
    seed = seed_of(bench, program, log)
    log.with_name("fault").write_text(fault)
    harmless = bench.tape(seed).steps[0].action.model_copy(update={"text": "Let me look."})
    fork = bench.fork(seed, 0, harmless)
    assert bench.tape(fork).answer != "91"
    assert fork.outcome in ("outage", "not_repeated", "control_failed")


def script(bench, act):
    """Let the model act on the tool results so far."""

    def fault(request):
        said = act([m["content"] for m in request["messages"] if m["role"] == "tool"])
        return 200, completion(said) if isinstance(said, str) else completion(None, [said])

    bench.model.fault = fault


def test_a_pure_tools_outage_is_no_label_though_the_seed_used_it_only_earlier(bench, log):
    bench.gate(ALL, pure=ALL)
    pear = tool_call("price", item="pear")
    script(bench, lambda seen: pear if not seen else "91" if "13" in seen[-1] else "No idea")
    seed = seed_of(bench, "langgraph_agent", log)
    log.with_name("fault").write_text("say")
    assert bench.fork(seed, 1, call("price", '{"item": "pear"}')).outcome == "control_failed"


def test_an_outage_that_langchain_turns_into_text_is_no_label(bench, log):
    script(bench, lambda seen: seen[-1] if seen else "91")
    seed = seed_of(bench, "handles_tool_errors", log)
    log.with_name("fault").write_text("raise")
    assert bench.fork(seed, 0, FIG).outcome == "outage"


def test_a_withheld_check_is_not_said_to_pass_what_it_never_saw(bench):
    for gate, outcome in [((), "set_aside"), (ALL, "recovered")]:
        bench.gate(gate)
        assert (
            bench.fork(bench.seed("with_tools:checks_a_draft"), 0, WRONG_PRODUCT).outcome == outcome
        )


@pytest.mark.parametrize(
    ("gate", "random_keys", "outcome"),
    [
        (ALL, False, "recovered"),
        (("read",), False, "set_aside"),
        (ALL, "uuid", "recovered"),
        (ALL, "token", "control_failed"),
    ],
)
def test_a_recovery_that_the_replay_itself_spoils_is_no_label(bench, gate, random_keys, outcome):
    def act(seen):
        plan = [tool_call("write", text="91"), tool_call("read", key="rules"), "91"]
        if len(seen) < len(plan):
            return plan[len(seen)]
        return tool_call("read", key=seen[0]) if len(seen) == len(plan) else f"It is {seen[-1]}"

    script(bench, act)
    bench.gate(gate)
    seed = bench.seed("with_tools:keeps_notes", random_keys=random_keys)
    assert bench.fork(seed, 2, call("read", '{"key": "rule"}')).outcome == outcome


def test_a_tool_that_hands_off_only_at_times_is_gated(bench, log):
    bench.gate(())
    fork = bench.fork(seed_of(bench, "hands_off_at_times", log), 0, FIG)
    assert (fork.outcome, log.read_text()) == ("set_aside", "")


def test_a_forced_call_to_a_plain_function_is_not_taken_for_structured_output(bench):
    bench.gate(())
    assert bench.record("with_tools:forced_call").outcome == "set_aside"


@pytest.mark.parametrize("client", ["httpx", "requests", "urllib", "aiohttp"])
@pytest.mark.parametrize(("status", "outcome"), [(503, "outage"), (None, "outage"), (404, "kept")])
def test_a_failed_request_that_a_tool_swallows_is_no_label(bench, client, status, outcome):
    class Service(BaseHTTPRequestHandler):
        def do_GET(self):
            if status:
                self.send_error(status)

    script(bench, lambda seen: seen[-1] if seen else "91")
    with HTTPServer(("127.0.0.1", 0), Service) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            seed = bench.seed("with_tools:swallows_http_errors", client=client, url=url)
            assert bench.fork(seed, 0, FIG).outcome == outcome
        finally:
            server.shutdown()
