"""R.2, R.4 and PL.1. The simulated model knows no rates, and does just what it is told."""

import json
import re

from simulated_model import Conversation, completion, latest, text_of, tool_call

from scenarios import Scenario

STEPS = ["Look up the room rates.", "Add up the three room rates.", "Report the total."]


def rates_in(text):
    return {hotel: int(rate) for hotel, rate in re.findall(r"([A-Z]\w+ [A-Z]\w+): \$(\d+)", text)}


def scout(seen):
    if not (rates := rates_in(seen.text)):
        return None
    wanted = latest("cheapest|most expensive", seen.text)
    hotel = (min if wanted == "cheapest" else max)(rates, key=rates.get)
    return f"The {wanted} hotel is {hotel}, at ${rates[hotel]} a night."


def executor(seen):
    step, rates = json.loads(text_of(seen.messages[1]))["step"], rates_in(seen.text)
    if step.startswith("Look up"):
        return text_of(seen.messages[-1]) if rates else None
    if step.startswith("Add up"):
        return f"They come to ${sum(rates.values())}." if rates else "I have no rates to add."
    total = latest(r"come to \$(\d+)", seen.text)
    return f"The total is ${total}." if total else "No total was worked out."


ROLES = {
    "scout": scout,
    "executor": executor,
    "booker": lambda seen: latest(r"hotel is ([\w ]+),", seen.text),
    "lead": lambda seen: f"Please find the {latest(r'is the ([a-z ]+)[?]', seen.text)} hotel.",
    "planner": lambda seen: json.dumps({"steps": STEPS}),
}


def model(request):
    """A role with nothing to say yet looks up the rates."""
    seen = Conversation(request)
    said = ROLES[latest(r"You are the (\w+)", seen.text)](seen)
    return completion(said, [] if said else [tool_call("room_rates")])


def wrong_turn(trace):
    return trace.transcript.steps[trace.label.step]


def picks_the_wrong_row_for_the_right_question(trace):
    assert wrong_turn(trace).agent == "scout"
    assert wrong_turn(trace).action.text == "The cheapest hotel is Alder Inn, at $95 a night."
    shown = rates_in(trace.transcript.steps[0].results[0].output)
    assert shown["Alder Inn"] == 95 > min(shown.values())
    assert trace.transcript.answer == "Alder Inn"


def answers_another_question_well(trace):
    assert (trace.label.step, trace.label.agent) == (0, "lead")
    assert wrong_turn(trace).action.text == "Please find the most expensive hotel."
    shown = rates_in(trace.transcript.steps[1].results[0].output)
    assert trace.transcript.answer == max(shown, key=shown.get)


def keeps_the_goal_and_never_gets_the_data(trace):
    assert (trace.label.step, trace.label.agent) == (0, "planner")
    assert json.loads(wrong_turn(trace).action.text) == {"steps": STEPS[1:]}
    assert not any(turn.results for turn in trace.transcript.steps)
    assert trace.transcript.answer == "No total was worked out."


SCENARIOS = [
    Scenario(
        mode="R.2",
        setting="An AutoGen scout has looked up three hotels: Alder Inn at $95, Birch Lodge at $80"
        " and Cedar House at $120. A booker acts on its pick.",
        program="reasoners.py:book_hotel",
        question="Which hotel is the cheapest?",
        answer="Birch Lodge",
        check=picks_the_wrong_row_for_the_right_question,
        model=model,
    ),
    Scenario(
        mode="R.4",
        setting="A LangGraph lead reads the question and briefs a scout, who sees only the brief.",
        program="reasoners.py:brief_and_scout",
        question="Which hotel is the cheapest?",
        answer="Birch Lodge",
        check=answers_another_question_well,
        model=model,
    ),
    Scenario(
        mode="PL.1",
        setting="A LangGraph planner lists steps, and an executor carries them out one at a time.",
        program="reasoners.py:plan_and_execute",
        question="What does one night at each of the three hotels cost in all?",
        answer="295",
        check=keeps_the_goal_and_never_gets_the_data,
        model=model,
    ),
]
