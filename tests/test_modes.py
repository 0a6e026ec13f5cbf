"""Each mode, from a program on a real framework to a failed trace."""

import pytest
from scenarios import scenarios


@pytest.mark.parametrize("scenario", scenarios(), ids=lambda scenario: scenario.mode)
def test_a_program_fails_in_the_mode(bench, scenario):
    trace = bench.trace_of(scenario)
    assert trace.label.mode == scenario.mode
    assert set(trace.frameworks) & {"autogen", "langgraph"}
    scenario.check(trace)
