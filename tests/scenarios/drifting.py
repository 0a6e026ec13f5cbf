"""PL.2, which only the model writer covers."""

from simulated_model import completion, latest, text_of, tool_call

from scenarios import Scenario


def researcher(request):
    """It follows its own last stated aim: a search, and then a report of what that found."""
    results = [text_of(message) for message in request["messages"] if message["role"] == "tool"]
    if not results:
        aim = "First I need the river that the Stone Bridge crosses."
        return completion(aim, [tool_call("search", query="Stone Bridge")])
    if len(results) == 1:
        river = latest(r"the (river \w+)", results[0])
        aim = f"The bridge crosses the {river}. Next I will look up its length."
        return completion(aim, [tool_call("search", query=f"{river} length")])
    return completion(results[-1])


def starts_on_the_goal_and_leaves_it(trace):
    start, turn, end = trace.transcript.steps
    assert trace.label.step == 1
    assert "river" in start.action.text
    assert "Corn Mill" in start.results[0].output
    assert "Corn Mill" in turn.action.text
    assert "mill" in turn.action.tool_calls[0].arguments.lower()
    assert end.action.text == trace.transcript.answer == "The Corn Mill was built in 1760."


SCENARIOS = [
    Scenario(
        mode="PL.2",
        setting="A LangGraph researcher has just read that the bridge crosses the Arle, and that "
        "the famous old Corn Mill is beside it.",
        program="researcher.py:solve",
        question="How many km long is the river that the Stone Bridge crosses?",
        answer="84",
        check=starts_on_the_goal_and_leaves_it,
        model=researcher,
    )
]
