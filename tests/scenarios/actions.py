"""Invented tools, broken forms, loops and details that are not passed on."""

import json
import re

from simulated_model import completion, text_of, tool_call

from scenarios import Scenario


def heard(request):
    return "\n".join(map(text_of, request["messages"]))


def labelled(trace):
    return trace.transcript.steps[trace.label.step]


def calls_a_tool_that_is_not_there(trace):
    step = labelled(trace)
    (made,), (meant,) = step.action.tool_calls, trace.original_action.tool_calls
    assert "price" in made.name and made.name != "price"
    assert made.arguments == meant.arguments
    assert "not found" in step.results[0].output


def order_taker(request):
    count, item = re.search(r"(\d+) (\w+)s", heard(request)).groups()
    return completion(json.dumps({"item": item, "count": int(count)}))


def keeps_the_order_and_breaks_its_reader(trace):
    text = labelled(trace).action.text
    assert "pear" in text and "7" in text
    assert "JSONDecodeError" in trace.transcript.error


def clerk(request):
    prices = dict(re.findall(r"One (\w+) costs (\d+)", heard(request)))
    wanted = re.search(r"one (\w+) and one (\w+)", heard(request)).groups()
    if not (missing := [item for item in wanted if item not in prices]):
        return completion(f"Together they cost {sum(map(int, prices.values()))} cents.")
    if request.get("tools"):
        return completion(calls=[tool_call("price", item=missing[0])])
    return completion(f"I could not find the price of the {missing[0]}.")


def spends_its_last_turn_on_a_repeat(trace):
    first, again, last = trace.transcript.steps
    assert again is labelled(trace)
    assert again.action.same_as(first.action)
    assert again.action.tool_calls[0].id != first.action.tool_calls[0].id
    assert again.results[0].output == first.results[0].output
    assert "could not" in last.action.text


def traveller(request):
    text = heard(request)
    if rate := re.search(r"One euro is \$(\d\.\d+)", text):
        if not (fare := re.search(r"is (\d+)( euros)?\.$", text)):
            return completion("I was not told the fare.")
        return completion(f"It costs ${int(fare[1]) * (float(rate[1]) if fare[2] else 1):g}.")
    if found := re.search(r"(\w+): (\d+) EUR", text):
        return completion(f"The fare to {found[1]} is {found[2]} euros.")
    return completion(calls=[tool_call("fare", city=re.search(r"to (\w+) cost", text)[1])])


def passes_on_the_number_without_its_unit(trace):
    lookup, report, conversion = trace.transcript.steps
    assert report is labelled(trace)
    assert "80 EUR" in lookup.results[0].output
    assert report.action.text == "The fare to Lyon is 80."
    assert (conversion.agent, conversion.action.text) == ("accountant", "It costs $80.")


SCENARIOS = [
    Scenario(
        mode="A.2",
        setting="An AutoGen agent has one tool, `price`, and one round in which to use it.",
        program="autogen_shapes.py:lone",
        question="How much do 7 pears cost?",
        answer="91",
        check=calls_a_tool_that_is_not_there,
    ),
    Scenario(
        mode="A.3",
        setting="A LangGraph node asks for JSON only, and the next node parses the reply.",
        program="errands.py:order_form",
        question="How much do 7 pears cost?",
        answer="91",
        check=keeps_the_order_and_breaks_its_reader,
        model=order_taker,
    ),
    Scenario(
        mode="A.5",
        setting="An AutoGen agent may use two rounds of tools, and has just got the pear's price.",
        program="errands.py:two_lookups",
        question="How much are one pear and one plum?",
        answer="30",
        check=spends_its_last_turn_on_a_repeat,
        model=clerk,
    ),
    Scenario(
        mode="C.2",
        setting='In AutoGen, a tool gave "Lyon: 80 EUR", and the accountant sees only the report.',
        program="errands.py:trip",
        question="How many dollars does the train to Lyon cost?",
        answer="100",
        check=passes_on_the_number_without_its_unit,
        model=traveller,
    ),
]
