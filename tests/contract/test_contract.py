"""The promises that hold for every adapter and wire format, on the real libraries."""

import json

import pytest
from simulated_model import error

from contract import all_cases
from misstep.data.records import Action
from misstep.replay.jobs import Swap

MARK = "987654"
UNREACHABLE = "lime"
pytestmark = pytest.mark.parametrize("case", all_cases(), ids=str)


class Recording:
    def __init__(self, bench, case, log):
        self.bench, self.log = bench, log
        bench.model.fault = case.model and (lambda request: (200, case.model(request)))
        self.seed = bench.seed(case.program, log=str(log), unreachable=UNREACHABLE, api=case.api)
        self.tape = bench.tape(self.seed)
        self.calls = len(bench.model.requests)

    def run(self, purpose, swap=None):
        """The result of a replay or a fork, and the items that the tool was really given."""
        self.log.write_text("")
        self.bench.model.requests.clear()
        job = self.bench.lab.job(self.seed, purpose=purpose, tape=self.tape, swap=swap)
        return self.bench.wait(self.bench.lab.run(job)), self.log.read_text().split()

    def asking_for(self, item):
        lookup = lookup_in(self.tape)
        action = self.tape.steps[lookup.step].action.model_dump_json()
        return Swap(lookup.step, Action.model_validate_json(action.replace("pear", item)))


def lookup_in(tape):
    [lookup] = [tool for tool in tape.tools if tool.name == "price" and not tool.error]
    return lookup


def speakers(tape):
    return [step.agent for step in tape.steps]


def test_contract(bench, case, tmp_path, subtests):
    recording = Recording(bench, case, tmp_path / "log")
    for promise in (recorded, replayed, swapped, gated, tool_outage, model_outage):
        with subtests.test(promise.__name__):
            promise(recording, case)


def recorded(recording, case):
    """Each model call is one step of the right agent, and each tool is seen."""
    tape, order = recording.tape, sorted if case.parallel else list
    assert order(speakers(tape)) == order(case.agents.split())
    assert recording.calls == len(tape.steps)
    assert (tape.gated, tape.unwatched) == (set(case.tools), ())
    lookup = lookup_in(tape)
    assert json.loads(lookup.arguments) == {"item": "pear"}
    assert lookup.output == "One pear costs 13 cents."
    assert lookup.agent == tape.steps[lookup.step].agent


def replayed(recording, case):
    result, _ = recording.run("replay")
    assert (result.halt, result.right, recording.bench.model.requests) == (None, True, [])
    assert result.tape.answer == recording.tape.answer
    assert [(s.agent, s.request, s.reply) for s in result.tape.steps] == [
        (s.agent, s.request, s.reply) for s in recording.tape.steps
    ]


def swapped(recording, case):
    """At any step, the prefix is the seed's and the program receives the swapped reply."""
    tape, requests = recording.tape, recording.bench.model.requests
    for at, original in enumerate(tape.steps):
        swap = Swap(at, Action(text=f"The total is {MARK}"))
        result, _ = recording.run(f"swap {at}", swap)
        fork = result.tape

        if result.halt and original.environment and case.parallel:
            # A guardrail that trips cancels whatever the agent beside it has in flight.
            assert result.halt.outcome == "outage"
            continue
        assert result.halt is None, at
        assert [(s.agent, s.action, s.origin) for s in fork.steps[:at]] == [
            (s.agent, s.action, "replayed") for s in tape.steps[:at]
        ]
        assert (fork.steps[at].agent, fork.steps[at].action) == (original.agent, swap.action)
        assert len(requests) == sum(step.origin == "live" for step in fork.steps)
        passed_on = MARK in json.dumps([requests, fork.answer, str(fork.crash)])
        # A router's reply goes to no one: it shows in who speaks next.
        assert passed_on or speakers(fork) != speakers(tape) or fork.crash, at


def gated(recording, case):
    bench, figs = recording.bench, recording.asking_for("fig")
    others = tuple(name for name in case.tools if name != "price")
    for allowed in {(), others}:
        bench.gate(allowed)
        result, given = recording.run(f"replay with {allowed}")
        assert (result.halt, result.right, given) == (None, True, [])
        result, given = recording.run(f"fork with {allowed}", figs)
        assert (result.halt and result.halt.outcome, given) == ("set_aside", [])

    bench.gate(case.tools)
    result, given = recording.run("allowed", figs)
    assert (result.halt, result.right, given) == (None, False, ["fig"])
    assert "175" in result.tape.answer


def tool_outage(recording, case):
    """Libraries turn a tool's exception into text, and the agents then fail through no fault."""
    recording.bench.gate(case.tools)
    result, given = recording.run("tool outage", recording.asking_for(UNREACHABLE))
    assert (result.halt and result.halt.outcome, given[:1]) == ("outage", [UNREACHABLE])


def model_outage(recording, case):
    """Whatever the library makes of a model that is down, the fork is no failure."""
    bench = recording.bench
    bench.gate(case.tools)
    bench.model.fault = lambda request: (503, error("Overloaded."), {"retry-after": "0"})
    result, _ = recording.run("outage", recording.asking_for("fig"))
    assert (result.halt and result.halt.outcome, result.right) == ("outage", None)
    assert len(bench.model.requests) == 3, "our tries, and none of the library's"
