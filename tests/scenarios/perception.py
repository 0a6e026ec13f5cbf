import re

from programs.shipped import example
from simulated_vision import chart_reader, kiosk_operator

from scenarios import Scenario


def chart(folder):
    example("charts")["draw"]([30, 50, 80, 60, 90, 40], folder / "sales.png")
    return folder / "sales.png"


def numbers(action):
    return list(map(int, re.findall(r"\d+", action.text)))


def misread_a_bar(trace):
    assert (trace.label.agent, trace.label.step) == ("reader", 0)
    reader, analyst = trace.transcript.steps
    high, low = numbers(reader.action)
    assert numbers(trace.original_action) == [80, 30]
    assert (high == 80) != (low == 30)
    assert analyst.action.text.endswith(f"Final answer: {high - low}")
    # AutoGen sent its own encoding of the chart to both agents.
    assert trace.transcript.images == trace.task.images
    assert [(image.width, image.height) for image in trace.task.images] == [(640, 420)]
    assert not reader.images and not analyst.images


def clicked_beside_the_button(trace):
    turn = trace.transcript.steps[trace.label.step]
    [click], [original] = turn.action.tool_calls, trace.original_action.tool_calls
    point = click.parsed_arguments()
    assert (turn.action.text, click.name) == (trace.original_action.text, original.name)
    assert point != original.parsed_arguments()
    assert 0 <= point["x"] < 640 and 0 <= point["y"] < 400
    assert trace.transcript.answer == "mocha, large"
    assert len(trace.transcript.steps[0].images) == len(turn.results[0].images) == 1
    assert not any(later.images for later in trace.transcript.steps[1:])


SCENARIOS = [
    Scenario(
        mode="P.1",
        setting="An AutoGen reader and analyst get a bar chart with March at 80 and January at 30.",
        program="shipped.py:charts",
        question="How many more bikes were sold in March than in January?",
        answer="50",
        check=misread_a_bar,
        model=chart_reader,
        fields={"image": chart},
    ),
    Scenario(
        mode="P.2",
        setting="A LangGraph agent works a kiosk from screenshots. Mocha is just under Latte.",
        program="shipped.py:kiosk",
        question="Order a large latte.",
        answer="latte, large",
        check=clicked_beside_the_button,
        model=kiosk_operator,
    ),
]
