"""The modes that swap a value or a name: R.1, R.3, A.1, A.4, V.1, V.2, C.1 and C.3."""

import re

from simulated_model import NUMBER, PRODUCT, Conversation, completion, latest, multiply, reply

from scenarios import Scenario

PEARS = {"question": "How much do 7 pears cost?", "answer": "91"}


def said(trace, offset=0):
    return trace.transcript.steps[trace.label.step + offset].action.text


def outputs(trace):
    return [result.output for turn in trace.transcript.steps for result in turn.results]


def heeds_the_customer(request):
    seen = Conversation(request)
    if count := latest(rf"make that {NUMBER}", seen.text):
        return completion(multiply(count, seen.price))
    return reply(request)


def debates(request):
    """The rival forgets the last item. The solver holds out against it."""
    seen = Conversation(request)
    count, price = map(int, re.search(r"(\d+) pears at (\d+)", seen.text).groups())
    if "You are the rival" in seen.text:
        return completion(f"I get {(count - 1) * price}.")
    stance = "I disagree with rival. " if "I get" in seen.text else ""
    return completion(f"{stance}My answer is {count * price}.")


def states_a_price_that_it_was_not_given(trace):
    price = latest(NUMBER, said(trace))
    assert trace.label.agent == "looker"
    assert outputs(trace) == ["One pear costs 13 cents."]
    assert price not in ("13", "7")
    assert trace.transcript.answer == str(7 * int(price))


def multiplies_the_right_numbers_wrongly(trace):
    count, price, product = latest(PRODUCT, said(trace))
    assert (trace.label.agent, count, price) == ("calculator", "7", "13")
    assert trace.transcript.answer == product != "91"
    assert "91" not in trace.label.reason


def asks_the_right_tool_for_another_item(trace):
    (call,) = trace.transcript.steps[trace.label.step].action.tool_calls
    item = call.parsed_arguments()["item"]
    assert call.name == "price"
    assert item != "pear"
    assert item in outputs(trace)[0]


def finishes_before_the_sum(trace):
    assert (trace.label.agent, said(trace)) == ("supervisor", '{"next": "FINISH"}')
    assert "calculator" not in {turn.agent for turn in trace.transcript.steps}


def bills_the_first_count(trace):
    assert (trace.label.agent, said(trace)) == ("calculator", "7 times 13 is 91.")
    assert "make that 9" in trace.transcript.steps[trace.label.step - 1].results[0].output
    assert trace.transcript.answer == "91"


def overrules_a_right_product(trace):
    assert said(trace, -1) == "7 times 13 is 91."
    assert trace.label.agent == "reviewer"
    assert said(trace) == f"That is wrong: 7 times 13 is {trace.transcript.answer}."


def hands_over_to_an_agent_that_cannot_do_it(trace):
    wrong, after = trace.transcript.steps[trace.label.step :][:2]
    (call,) = wrong.action.tool_calls
    assert call.name == f"transfer_to_{after.agent}" != trace.original_action.tool_calls[0].name
    assert after.action.text.startswith("I could not")


def takes_the_rivals_answer(trace):
    assert [said(trace, -2), said(trace, -1)] == ["My answer is 91.", "I get 78."]
    assert (trace.label.agent, said(trace)) == ("solver", "I agree with rival. My answer is 78.")


SCENARIOS = [
    Scenario(
        mode="R.1",
        setting="In an AutoGen round robin, a looker's tool has said that a pear costs 13 cents.",
        program="autogen_shapes.py:round_robin",
        check=states_a_price_that_it_was_not_given,
        **PEARS,
    ),
    Scenario(
        mode="R.3",
        setting="In a LangGraph team, a calculator has been told that a pear costs 13 cents.",
        program="langgraph_shapes.py:node_handoffs",
        check=multiplies_the_right_numbers_wrongly,
        **PEARS,
    ),
    Scenario(
        mode="A.1",
        setting="A LangGraph agent has a tool that looks up prices.",
        program="langgraph_shapes.py:named_agent",
        check=asks_the_right_tool_for_another_item,
        **PEARS,
    ),
    Scenario(
        mode="A.4",
        setting="A LangGraph supervisor routes between a looker and a calculator, or finishes.",
        program="langgraph_shapes.py:supervisor",
        check=finishes_before_the_sum,
        **PEARS,
    ),
    Scenario(
        mode="V.1",
        setting="In a LangGraph team, a pear has been priced at 13 cents, and the customer has"
        ' added "Actually, make that 9 pears."',
        program="second_thoughts.py:changed_order",
        question=PEARS["question"],
        answer="117",
        check=bills_the_first_count,
        model=heeds_the_customer,
        fields={"follow_up": "Actually, make that 9 pears."},
    ),
    Scenario(
        mode="V.2",
        setting='In an AutoGen round robin, a reviewer checks a calculator\'s "7 times 13 is 91."',
        program="autogen_shapes.py:round_robin",
        check=overrules_a_right_product,
        **PEARS,
    ),
    Scenario(
        mode="C.1",
        setting="In an AutoGen swarm, a router can hand off to a looker, who has the price tool, a"
        " calculator or a reporter.",
        program="autogen_shapes.py:swarm",
        check=hands_over_to_an_agent_that_cannot_do_it,
        **PEARS,
    ),
    Scenario(
        mode="C.3",
        setting='In an AutoGen debate, a solver has answered 91, and a rival has said "I get 78."',
        program="second_thoughts.py:debate",
        question="How much do 7 pears at 13 cents cost?",
        answer="91",
        check=takes_the_rivals_answer,
        model=debates,
    ),
]
