"""What only some frameworks have: guardrails, code, tracing, output functions."""

import subprocess
import sys

import pytest
from bench import ALL, call
from simulated_smolagent import smolagent

from misstep import MisstepError, agent
from misstep.data.transcript import transcribe
from misstep.injector.candidates import obstacle


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log"


def seed_of(bench, program, log):
    if program.startswith("on_smolagents"):
        bench.model.fault = lambda request: (200, smolagent(request))
    seed = bench.seed(program, log=str(log))
    log.write_text("")
    return seed


def code(lines):
    return f"Thought: Let me see.\n<code>\n{lines}\n</code>"


@pytest.mark.parametrize(
    ("program", "guards"),
    [
        ("on_openai_agents:guardrails", {"counter", "has_a_total"}),
        ("on_pydantic_ai:validated", {"reviewer"}),
        ("on_smolagents:checked", {"final_answer_checks"}),
    ],
)
def test_a_guardrail_is_never_injected_and_its_prompt_is_not_shown(bench, log, program, guards):
    seed = seed_of(bench, program, log)
    tape = bench.tape(seed)
    barred = {step.agent for step in tape.steps if obstacle(bench.lab, seed.id, tape, step)}
    assert barred == guards
    assert set(transcribe(tape).instructions) == {"assistant"}
    assert tape.answer in ("91", "7 times 13 is 91.")


@pytest.mark.parametrize(
    "program", ["on_plain:agent_in_tool", "on_openai_agents:agent_in_function"]
)
def test_a_function_that_runs_an_agent_is_still_held_back(bench, log, program):
    bench.gate(("price",))
    seed = seed_of(bench, program, log)
    [asked] = bench.tape(seed).steps[0].action.tool_calls
    fork = bench.fork(seed, 0, call("quote", asked.arguments.replace("pear", "fig")))
    assert (fork.outcome, log.read_text()) == ("set_aside", "")


def test_code_that_calls_a_managed_agent_is_still_held_back(bench, log):
    bench.gate(("price",))
    seed = seed_of(bench, "on_smolagents:managed_code", log)
    fork = bench.fork(seed, 0, code('looker(task="How much do 7 figs cost?")'))
    assert (fork.outcome, log.read_text()) == ("set_aside", "")
    assert "--run-tools code_executor" in fork.detail


@pytest.mark.parametrize(("program", "step"), [("code", 0), ("managed_code", 1)])
def test_code_cannot_reach_a_tool_through_its_method(bench, log, program, step):
    bench.gate(("code_executor",))
    seed = seed_of(bench, f"on_smolagents:{program}", log)
    fork = bench.fork(seed, step, code('print(price.forward("fig"))'))
    assert (fork.outcome, log.read_text()) == ("set_aside", "")


def test_an_interpreter_gets_its_variables_back_even_if_all_tools_are_called_pure(bench, log):
    bench.gate(ALL, pure=ALL)
    seed = seed_of(bench, "on_smolagents:code", log)
    fork = bench.fork(seed, 1, code("final_answer(8 * int(found.split()[3]))"))
    assert (fork.outcome, bench.tape(fork).answer, log.read_text()) == ("kept", "104", "")


def test_a_sandbox_runs_only_if_the_tools_that_it_was_sent_may(bench, log):
    bench.gate(("code_executor",))
    seed = seed_of(bench, "on_smolagents:sandboxed", log)
    figs = code('found = price("fig")')
    fork = bench.fork(seed, 0, figs)
    assert (fork.outcome, log.read_text()) == ("set_aside", "")
    assert "--run-tools price" in fork.detail
    bench.gate(("code_executor", "price"))
    assert bench.tape(bench.fork(seed, 0, figs + "\n")).answer == "175"


def test_a_smolagents_refusal_of_a_call_is_in_the_transcript(bench, log):
    seed = seed_of(bench, "on_smolagents:tool_calling", log)
    [result] = transcribe(bench.tape(bench.fork(seed, 0, call("cost")))).steps[0].results
    assert result.error
    assert "Unknown tool cost" in result.output


def test_an_output_function_is_a_tool(bench, log):
    bench.gate(("price",))
    seed = seed_of(bench, "on_pydantic_ai:output_function", log)
    assert bench.tape(seed).gated == {"price", "send_bill"}
    fork = bench.fork(seed, 1, call("final_result", '{"working": "Guessed.", "total": 81}'))
    assert fork.outcome == "set_aside"
    assert "81" not in log.read_text()


def test_the_agents_sdk_exports_no_trace(bench, log):
    seed_of(bench, "on_openai_agents:traced", log)


def test_a_method_that_takes_and_gives_objects_is_answered_from_the_tape(bench, log):
    bench.gate(())
    fork = bench.fork(seed_of(bench, "on_plain:objects", log), 1, "7 times 13 is 81.")
    assert (fork.outcome, log.read_text()) == ("kept", "")
    assert bench.tape(fork).tools[0].arguments == '{"connection": "<object>", "item": "pear"}'


def test_outside_misstep_the_marks_do_nothing_and_import_nothing_heavy():
    script = """
import asyncio, sys, misstep

@misstep.agent("adder")
@misstep.tool
async def add(a, b=2):
    "Adds."
    return a + b

with misstep.agent("caller"):
    print(asyncio.run(add(1)), add.__name__, add.__doc__, "pydantic" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "3 add Adds. False\n", done.stderr


@pytest.mark.parametrize("name", ["", " ", None, 3])
def test_an_agents_name_must_be_text(name):
    with pytest.raises(MisstepError, match="An agent's name must be text"):
        agent(name)
