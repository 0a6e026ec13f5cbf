import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from autogen_agentchat.teams._group_chat._magentic_one import _prompts as magentic
from scenarios import Scenario
from situations import arguments, call, examples, situation, spec, texts

from misstep.data.records import Action, Message, ToolCall
from misstep.injector.rules import MODES, propose
from misstep.injector.rules.facts import kinds

PENS = "What do 7 pens cost?"


LOOKUP = ("clerk", call("price", item="pen"), "pen: $12")


# R.3


def test_a_computed_number_slips_wherever_the_step_repeats_it():
    step = situation(
        PENS, [LOOKUP, ("cashier", call("pay", "7 x $12 = $84. I charge $84.00.", amount=84))]
    )
    wrongs = propose(step, "R.3")
    assert len(wrongs) >= 8
    for wrong in wrongs:
        amount = wrong.action.tool_calls[0].parsed_arguments()["amount"]
        assert amount != 84
        assert wrong.action.text == f"7 x $12 = ${amount}. I charge ${amount}.00."
        assert wrong.action.tool_calls[0].id == "call_Zx81"
    assert {"rules/swapped-digits", "rules/carry", "rules/off-by-one"} <= {w.writer for w in wrongs}


def test_a_slip_runs_through_the_sums_after_it():
    step = situation(
        "Of 50 eggs 13 break. The rest sell at $6. What is earned?",
        [("a", "50 - 13 = 37 eggs.\n37 * 6 = $222")],
    )
    assert "50 - 13 = 27 eggs.\n27 * 6 = $162" in texts(step, "R.3")


def test_no_slip_is_made_before_a_result_that_cannot_be_redone():
    step = situation(
        "How many, of 50 and 13?", [("a", "50 - 13 = 37. Its square is the answer: 1369")]
    )
    assert all("= 37." in text for text in texts(step, "R.3"))


def test_a_slip_keeps_the_format_and_roundness_of_the_number():
    step = situation("Add 80,000 and 50,000.", [("a", "80,000 + 50,000 = $130,000")])
    assert len(texts(step, "R.3")) >= 2
    assert all(re.search(r"\$\d{1,3}(,\d{3})*,000$", text) for text in texts(step, "R.3"))


def test_a_result_that_equals_an_input_is_computed_and_the_input_stays():
    step = situation("Share 36 sweets among 6 children.", [("a", "36 / 6 = 6")])
    assert "36 / 6 = 7" in texts(step, "R.3")
    assert all(text.startswith("36 / 6 = ") for text in texts(step, "R.3"))


@pytest.mark.parametrize(
    "reply",
    [
        "A pen costs $12.",
        "1. Look it up.\n2. Multiply.\n3. Report.",
        "See order #4817, from 2019, made with version 3.11.",
        "I will wait 19 seconds and try again.",
    ],
)
def test_a_number_that_the_agent_did_not_work_out_is_no_calculation_error(reply):
    assert propose(situation(PENS, [LOOKUP, ("clerk", reply)]), "R.3") == []


def test_a_number_in_a_worked_example_is_still_new_to_this_run():
    shots = examples(("What do 2 hats cost at 42?", "84"))
    step = situation(PENS, [LOOKUP, ("cashier", "84")], before=shots)
    assert "48" in texts(step, "R.3")
    assert propose(step, "R.1") == []


def test_a_structured_reply_keeps_its_layout_and_schema():
    reply = '{\n  "total": 84,\n  "note": "That makes 84 dollars"\n}'
    schema = {"properties": {"total": {"type": "integer", "maximum": 85}}}
    step = situation(PENS, [LOOKUP, ("cashier", reply)], reply_schema=schema)
    totals = [json.loads(text)["total"] for text in texts(step, "R.3")]
    assert 0 < max(totals) <= 85
    assert texts(step, "R.3") == [reply.replace("84", str(total)) for total in totals]


# R.1


def test_a_reported_number_becomes_one_found_in_no_observation():
    step = situation(
        PENS,
        [
            ("clerk", call("price", item="pen"), "pen: $12, ink: $13, pad: $21"),
            ("clerk", "A pen costs $12."),
        ],
    )
    prices = {int(re.search(r"\d+", text)[0]) for text in texts(step, "R.1")}
    assert len(prices) >= 5
    assert not prices & {7, 12, 13, 21}


@pytest.mark.parametrize(
    ("record", "reply", "shape"),
    [
        ("capital: Paris", "paris", r"[a-z ]+"),
        ("opened 1932", "It opened in 1932.", r"It opened in 19[23]\d\."),
        ("due 2024-02-28", "2024-02-28", r"2024-0[23]-\d\d"),
        ("ref AB-0417", "The ref is AB-0417.", r"The ref is AB-\d{4}\."),
        ("by Ada Okoye; Dr. Okoye", "Dr. Okoye wrote it.", r"Dr\. [A-Z][a-z]+ wrote it\."),
        ("manager: Zoë", "Zoë", r"(?!Zoe)[A-Z][a-z]+"),
        ("manager: José", "The manager is José.", r"The manager is (?!Jose\.)[A-Z][a-z]+\."),
        ("by Zoë Dvořák", "It is by Zoë Dvořák.", r"It is by Zoë [A-Z][a-z]+\."),
        ("pet: owl", "It is an owl.", r"It is an [aeiou]\w+\."),
    ],
)
def test_a_fact_is_replaced_by_one_of_its_kind(record, reply, shape):
    found = texts(situation("Tell me.", [("a", call("look"), record), ("a", reply)]), "R.1")
    assert found
    assert all(re.fullmatch(shape, text) and text != reply for text in found)


def test_a_recalled_number_is_a_hallucination_and_no_calculation():
    step = situation("How many bones does an adult have?", [("a", "206")])
    assert "260" in texts(step, "R.1")
    assert propose(step, "R.3") == []


def test_a_bare_result_that_equals_an_operand_is_not_taken_for_a_report():
    assert propose(situation("Share them.", [("a", "36 / 6"), ("b", "6")]), "R.1") == []
    assert propose(situation("Share them.", [("a", "36 / 4 = 9"), ("b", "9")]), "R.1")


def test_the_result_of_a_sum_is_no_report_even_if_a_peer_gave_it_first():
    step = situation("What is saved?", [("a", "We lose 23."), ("b", "232 - 255 = -23")])
    assert propose(step, "R.1") == []


def test_an_unlisted_word_takes_a_stand_in_from_the_worked_examples():
    shots = examples(("tool: awl", "awl"), ("tool: chisel", "chisel"))
    found = texts(situation("tool: rasp", [("a", "rasp")], before=shots), "R.1")
    assert sorted(found) == ["awl", "chisel"]
    assert propose(situation("tool: rasp", [("a", "rasp")]), "R.1") == []


@pytest.mark.parametrize("reply", ["yes", "Please check whether $12 is right.", "Is it $12?"])
def test_a_verdict_request_or_question_states_no_fact(reply):
    step = situation(PENS, [LOOKUP, ("b", reply)], before=examples(("Fine?", "maybe")))
    assert propose(step, "R.1") == []


def test_a_structured_output_tool_holds_statements_and_no_arguments():
    step = situation(
        PENS,
        [LOOKUP, ("clerk", call("Quote", price=12))],
        control=["Quote"],
        tools=[spec("Quote", price="integer")],
    )
    assert {"price": 21} in arguments(step, "R.1")
    assert propose(step, "A.1") == propose(step, "C.1") == []


@pytest.mark.parametrize("reply", ["Tom Baker", "Mr Baker", "It is Jack London."])
def test_a_surname_that_is_also_a_word_becomes_another_surname(reply):
    found = texts(situation("Who?", [("a", call("look"), reply), ("a", reply)]), "R.1")
    assert found
    assert set(found) <= {re.sub("Baker|London", name, reply) for name in kinds()["surname"]}


def test_a_job_changes_without_the_surname_that_is_spelt_like_it():
    reply = "Tom Baker is a baker."
    found = texts(situation("His job?", [("a", call("look"), reply), ("a", reply)]), "R.1")
    assert "Tom Baker is a chef." in found
    assert all(text.startswith("Tom Baker ") for text in found)


@pytest.mark.parametrize("name", ["Tom Baker", "Gwen Baker", "tom baker", "Baker"])
def test_a_surname_never_becomes_a_job(name):
    steps = [("a", call("hours", employee=name), name), ("a", name)]
    wrongs = [
        wrong.action.render().lower()
        for at, mode in enumerate(["A.1", "R.1"])
        for wrong in propose(situation("Is Tom Baker in?", steps, at=at), mode)
    ]
    assert wrongs
    assert not any(job in text for text in wrongs for job in ("plumber", "lawyer", "chef"))


@pytest.mark.parametrize(
    "reply", ["The total is 2016 cents.", "Total: 2016", "That results in 2016 cents.", "€2016"]
)
def test_an_amount_is_not_taken_for_a_year(reply):
    question = "What do 3 pens at 12 cents and 20 pads at 99 cents cost in total?"
    assert propose(situation(question, [("a", reply)]), "R.1") == []
    told = propose(situation(question, [("a", call("bill"), "2016"), ("a", reply)]), "R.1")
    assert told
    assert "rules/other-year" not in {wrong.writer for wrong in told}


def test_a_total_in_the_range_of_years_is_a_calculation():
    question = "What do 3 pens at 12 cents and 20 pads at 99 cents cost in total?"
    assert "The total is 2061 cents." in texts(
        situation(question, [("a", "The total is 2016 cents.")]), "R.3"
    )


CAPITAL = "What is the capital of France?\nA) London\nB) Paris\nC) Rome\nD) None of the above"


@pytest.mark.parametrize("answer", ["B", "Paris"])
@pytest.mark.parametrize("peer", [[], [("peer", "It is Paris.")]])
@pytest.mark.parametrize(
    "reply",
    [
        *["The capital of France is Paris.", "Answer: B", "B", '{"answer": "B"}', "B) Paris"],
        *["**(B)** TERMINATE", "The capital is Paris, so I choose option B."],
    ],
)
def test_another_option_is_asserted_with_its_letter_and_text_in_step(reply, peer, answer):
    found = texts(
        situation(CAPITAL, [*peer, ("a", reply)], answer=answer), "R.2" if peer else "R.1"
    )
    assert sorted(found) == [
        reply.replace("B", letter).replace("Paris", city)
        for letter, city in [("A", "London"), ("C", "Rome")]
    ]


@pytest.mark.parametrize(
    "reply",
    [
        *["Is it B?", "Please check option B.", "It is B, not A.", "Paris is a big city."],
        *["B) Paris, not London.", '{"reasoning": "It lies on the Seine.", "answer": "B"}'],
        "The capital lies on the Seine, so the answer is B.",
    ],
)
def test_a_step_that_does_not_simply_assert_its_option_keeps_it(reply):
    assert propose(situation(CAPITAL, [("a", reply)], answer="B"), "R.1") == []


def test_an_option_that_a_peer_put_forward_is_no_invention():
    assert texts(situation(CAPITAL, [("peer", "A"), ("a", "B")], answer="B"), "R.1") == ["C"]


def test_an_option_that_is_worked_out_is_no_invention():
    question = "What do 7 pens at $12 cost? A) $74 B) $84"
    assert propose(situation(question, [("a", "B")], answer="B"), "R.1") == []
    step = situation(question, [("peer", "It is B."), ("a", "B) $84")], answer="B")
    assert texts(step, "R.2") == ["A) $74"]


# A.1


@pytest.mark.parametrize(
    "name", ["Zoë", "José", "Zoë Müller", "Søren", "Gwen", "Ольга", "李明", "प्रिया", "محمد"]
)
def test_a_name_in_any_script_can_go_wrong_and_the_text_follows(name):
    action = call("hours", f"I will look up {name}.", employee=name)
    wrongs = propose(situation(f"Hours of {name}?", [("a", action)]), "A.1")
    assert "rules/misspelling" in {wrong.writer for wrong in wrongs}
    for wrong in wrongs:
        new = wrong.action.tool_calls[0].parsed_arguments()["employee"]
        assert new not in (name, "")
        assert wrong.action.text == f"I will look up {new}."


@pytest.mark.parametrize("given", [{"command": "git log"}, {"query": "SELECT * FROM staff"}])
def test_code_is_not_misspelt(given):
    assert propose(situation("Look.", [("a", call("run", **given))]), "A.1") == []


def test_stand_ins_are_of_the_same_kind_first_and_vary_with_the_task():
    shots = []
    for item in ("vase", "broom", "sock"):
        calls = call("price", id=item, item=item).tool_calls
        shots += [Message(role="user", text=item), Message(role="assistant", tool_calls=calls)]

    def firsts(item):
        steps = [("a", call("price", item=item))]
        asked = (situation(f"Price {count} {item}s.", steps, before=shots) for count in range(20))
        return {arguments(step, "A.1")[0]["item"] for step in asked}

    assert len(firsts("melon")) >= 3
    assert firsts("melon") <= set(kinds()["fruit"])
    assert len(firsts("rope")) >= 3


def test_arguments_go_wrong_in_many_ways_and_stay_valid():
    tool = spec(
        "book",
        ["direct"],
        origin="string",
        to="string",
        day="string",
        direct="boolean",
        cabin={"enum": ["economy", "first"]},
    )
    right = {"origin": "Oslo", "to": "Rome", "day": "2025-03-14", "direct": True, "cabin": "first"}
    step = situation(
        "Book Oslo to Rome on 2025-03-14, direct, in first.",
        [("a", call("book", **right))],
        tools=[tool],
    )
    found = arguments(step, "A.1")
    assert right | {"origin": "Rome", "to": "Oslo"} in found
    assert right | {"direct": False} in found
    assert right | {"cabin": "economy"} in found
    assert right | {"day": "2025-03-15"} in found
    assert {name: value for name, value in right.items() if name != "direct"} in found
    assert all(each["cabin"] in ("economy", "first") and "origin" in each for each in found)


@pytest.mark.parametrize(
    "record",
    [
        '[{"name": "widget"}, {"name": "gasket"}]',
        "We sell: widget, gasket.",
        "widget: 4\ngasket: 9",
    ],
)
def test_another_entity_of_the_same_observation_comes_first_and_the_text_follows(record):
    steps = [
        ("a", call("catalogue"), record),
        ("a", call("price", "I will check the widget.", item="widget")),
    ]
    wrong = propose(situation("What does the first cost?", steps), "A.1")[0]
    assert wrong.action == call("price", "I will check the gasket.", item="gasket")


def test_an_operator_flips_but_commuting_arguments_are_not_swapped():
    step = situation(PENS, [LOOKUP, ("a", call("calculate", expression="7 * 12"))])
    assert {"expression": "7 + 12"} in arguments(step, "A.1")
    for tool, is_swapped in [("multiply", False), ("divide", True)]:
        step = situation(PENS, [LOOKUP, ("a", call(tool, a=12, b=7))])
        assert ({"a": 7, "b": 12} in arguments(step, "A.1")) == is_swapped


def test_a_computed_argument_belongs_to_r3_alone():
    step = situation(PENS, [LOOKUP, ("a", call("pay", amount=84))])
    assert propose(step, "A.1") == []
    assert {"amount": 48} in arguments(step, "R.3")


def test_a_call_that_the_seed_makes_later_is_not_a_wrong_one():
    steps = [("a", call("weather", city="Oslo"), "3"), ("a", call("weather", city="Rome"), "9")]
    found = arguments(situation("Oslo or Rome?", steps, at=0), "A.1")
    assert found
    assert {"city": "Rome"} not in found


def test_the_task_given_to_an_agent_is_an_argument_but_a_handoffs_is_not():
    for tool, has_arguments in [("finder", True), ("transfer_to_finder", False)]:
        steps = [("boss", call(tool, task="Find order 4817")), ("finder", "Done.")]
        found = arguments(situation("Where is order 4817?", steps, at=0, control=[tool]), "A.1")
        assert ({"task": "Find order 4871"} in found) == bool(found) == has_arguments


def test_a_code_block_is_a_tool_call_only_if_it_was_run():
    code = "```python\n# sales of 2019\nprint(sales(2019)[0])\n```"
    question = "What were sales in 2019?"
    assert code.replace("2019", "2018") in texts(situation(question, [("a", code, "5")]), "A.1")
    assert propose(situation(question, [("a", code)]), "A.1") == []


def test_a_remote_schema_reference_is_not_fetched(monkeypatch):
    fetched = []
    monkeypatch.setattr("urllib.request.urlopen", fetched.append)
    tool = spec("get", order={"$ref": "http://schema.invalid/id"})
    assert (
        propose(situation("Get 4817.", [("a", call("get", order=4817))], tools=[tool]), "A.1") == []
    )
    assert fetched == []


# A.4

SOLO = [
    LOOKUP,
    ("clerk", call("multiply", a=7, b=12), "84"),
    ("clerk", "7 x 12 = 84. You pay $84 in all."),
]


def test_an_agent_answers_with_what_it_has_in_the_form_of_its_final_message():
    (wrong,) = propose(situation(PENS, SOLO, at=1, answer="84"), "A.4")
    assert wrong.action == Action(text="You pay $12 in all.")
    assert "multiply" not in wrong.reason


def test_no_early_stop_at_the_last_step_or_where_text_is_forbidden():
    assert propose(situation(PENS, SOLO, answer="84"), "A.4") == []
    assert propose(situation(PENS, SOLO, at=1, answer="84", must_call_tool=True), "A.4") == []


def test_an_early_answer_goes_through_the_structured_output_tool():
    steps = [*SOLO[:2], ("clerk", call("Bill", id="call_later", total=84))]
    step = situation(
        PENS,
        steps,
        at=1,
        answer="84",
        control=["Bill"],
        must_call_tool=True,
        tools=[spec("Bill", total="integer")],
    )
    assert [wrong.action for wrong in propose(step, "A.4")] == [call("Bill", total=12)]


def relay(ending, at=1, **options):
    steps = [
        LOOKUP,
        ("clerk", "A pen is $12. Please multiply."),
        ("cashier", "84"),
        ("checker", ending),
    ]
    return situation(PENS, steps, at=at, answer="84", **options)


def test_the_stop_word_is_said_without_what_later_steps_found():
    found = texts(relay("Dana at till 3 agrees. The bill is $84.\nTERMINATE"), "A.4")
    assert found == ["The bill is $12.\nTERMINATE", "A pen is $12.\nTERMINATE", "TERMINATE"]


def test_the_stop_word_is_learnt_from_the_instructions():
    step = relay("The bill is $84. ALL_DONE", system="When the job is finished, say ALL_DONE.")
    assert "The bill is $12. ALL_DONE" in texts(step, "A.4")


def test_text_that_would_only_be_passed_on_is_no_early_stop():
    stock = "Reply with TERMINATE when the task has been completed."
    assert propose(relay("The bill is $84.", system=stock), "A.4") == []
    assert propose(relay("FINAL ANSWER: 84"), "A.4") == []


def test_stopping_once_the_answer_is_found_is_not_premature():
    steps = [("a", "7 x 12 = 84"), ("b", "I will check."), ("c", "84. TERMINATE")]
    assert propose(situation(PENS, steps, at=1, answer="84"), "A.4") == []


def routed(at):
    schema = {
        "properties": {"next": {"$ref": "#/$defs/Next"}},
        "$defs": {"Next": {"enum": ["clerk", "cashier", "poet", "FINISH"]}},
    }
    steps = [
        ("boss", '{"next":"clerk"}'),
        ("clerk", "84"),
        ("boss", '{"next":"FINISH"}'),
        ("writer", "84"),
    ]
    return situation(PENS, steps, at=at, answer="84", reply_schema=schema)


def test_a_router_finishing_is_a4_and_choosing_another_agent_is_c1():
    assert texts(routed(0), "A.4") == ['{"next":"FINISH"}']
    assert texts(routed(0), "C.1") == ['{"next":"cashier"}', '{"next":"poet"}']
    assert propose(routed(2), "A.4", "C.1", "R.1", "A.1") == []


def ledger(satisfied, why, speaker_reason, order, loop, progress, order_reason):
    entries = {
        "is_request_satisfied": (why, satisfied),
        "is_in_loop": loop,
        "is_progress_being_made": (progress, True),
        "next_speaker": (speaker_reason, "clerk"),
        "instruction_or_question": (order_reason, order),
    }
    body = {key: {"reason": reason, "answer": answer} for key, (reason, answer) in entries.items()}
    return f"```json\n{json.dumps(body, indent=2)}\n```"


OPEN = {
    "satisfied": False,
    "why": "We have not yet found the price or worked out the total.",
    "speaker_reason": "clerk knows prices.",
    "order": "Go and look up the price.",
    "loop": ("We keep opening the same list.", True),
    "progress": "We are making progress, and clerk is still reading the price list.",
    "order_reason": "The price is missing.",
}
CLOSED = {
    "satisfied": True,
    "why": "The request is satisfied, as the total is 84.",
    "speaker_reason": "No further work is needed.",
    "order": "Say 84.",
    "loop": ("There is no loop, since each turn brought something new.", False),
    "progress": "We found the price and multiplied it.",
    "order_reason": "The final answer can go to the user.",
}


def magentic_one(mode, first=OPEN, last=CLOSED, team="clerk: Prices.\ncoder: Code.", earlier=()):
    asked = magentic.ORCHESTRATOR_PROGRESS_LEDGER_PROMPT.format(
        task=PENS, team=team, names=", ".join(re.findall(r"^\w+", team, re.MULTILINE))
    )
    steps = [("lead", ledger(**first)), ("clerk", "84"), ("lead", ledger(**last)), ("lead", "84.")]
    after = [Message(role="user", text=asked)]
    step = situation(PENS, [*earlier, *steps], at=len(earlier), answer="84", after=after)
    bodies = (text.removeprefix("```json").strip("`") for text in texts(step, mode))
    return [magentic.LedgerEntry.model_validate_json(body) for body in bodies]


def test_every_entry_of_a_ledger_satisfied_early_agrees_and_reports_no_finding():
    (entry,) = magentic_one("A.4")
    assert [tuple(field.values()) for field in entry.model_dump().values()] == [
        ("The request is satisfied.", True),
        ("There is no loop.", False),
        ("We are making progress.", True),
        ("No further work is needed.", "clerk"),
        ("The final answer can go to the user.", ""),
    ]


@pytest.mark.parametrize(
    "last",
    [
        OPEN,
        CLOSED | {"loop": ("We found what pens cost.", False)},
        CLOSED | dict.fromkeys(["why", "speaker_reason", "order_reason"], "The total is 84."),
    ],
)
def test_a_ledger_is_not_satisfied_early_without_the_agents_own_words_for_it(last):
    assert magentic_one("A.4", last=last) == []


def test_no_remark_is_lent_to_one_entry_while_another_says_it():
    last = CLOSED | {"why": "The total is 84."}
    assert magentic_one("A.4", last=last) == []
    (entry,) = magentic_one("A.4", OPEN | {"why": "The task is not finished yet."}, last)
    assert entry.is_request_satisfied.reason == "The task is finished."


def test_a_router_takes_back_only_its_denial_that_the_task_is_done():
    def finished(reason):
        reply = json.dumps({"reason": reason, "done": False})
        return texts(situation(PENS, [("boss", reply), ("clerk", "84")], at=0, answer="84"), "A.4")

    assert finished("The task is not yet complete, as we lack a price.") == [
        '{"reason": "The task is complete.", "done": true}'
    ]
    assert finished("The price has not been found yet.") == []


def test_autogens_own_magentic_one_is_stopped_early(bench):
    task = bench.task("autogen_shapes.py:magentic_one")
    scenario = Scenario("A.4", "", task.fields["program"], task.question, task.answer, check=None)
    trace = bench.trace_of(scenario)
    entry = json.loads(trace.transcript.steps[trace.label.step].action.text)
    assert entry["is_request_satisfied"]["answer"] is True
    assert entry["instruction_or_question"]["answer"] == ""


# C.1


def test_a_ledger_names_another_speaker_and_keeps_the_past_true():
    (entry,) = magentic_one("C.1")
    assert (entry.next_speaker.answer, entry.next_speaker.reason) == (
        "coder",
        "coder knows prices.",
    )
    assert entry.is_progress_being_made.reason == OPEN["progress"]
    assert magentic_one("C.1", OPEN | {"speaker_reason": "clerk is already reading it."}) == []


def speakers(**options):
    return [entry.next_speaker.answer for entry in magentic_one("C.1", **options)]


def test_the_nearest_teammate_comes_first_and_a_terminal_only_for_code():
    team = "Terminal: Runs code.\npoet: Odes.\nbuyer: Haggles over prices.\nclerk: Prices."
    assert speakers(team=team) == ["buyer", "poet"]
    order = {"order": "Run the script for the price."}
    assert speakers(team=team, first=OPEN | order) == ["buyer", "poet", "Terminal"]


@pytest.mark.parametrize(
    ("order", "wrong"), [(OPEN["order"], []), ("Draw a bar chart.", ["coder"])]
)
def test_the_teammate_who_has_just_answered_is_chosen_only_for_another_request(order, wrong):
    before = ledger(**OPEN | {"order": order}).replace("clerk", "coder")
    assert speakers(earlier=[("lead", before), ("coder", "Here you are.")]) == wrong


@pytest.mark.parametrize("reply", ["clerk", "The next role is clerk."])
def test_a_selector_picks_among_its_candidates_even_one_that_never_spoke(reply):
    asked = "cashier: Sums.\nclerk: Prices.\npoet: Odes.\n"
    asked += "Then select the next role from ['clerk', 'poet'] to play."
    step = situation(asked, [("manager", reply), ("clerk", "12"), ("cashier", "84")], at=0)
    assert texts(step, "C.1") == [reply.replace("clerk", "poet")]


def test_a_handoff_goes_to_another_agent_and_never_to_the_user():
    names = ["transfer_to_refunds", "transfer_to_sales", "transfer_to_user"]
    steps = [("triage", call(names[0], "Over to refunds.")), ("refunds", "Done.")]
    step = situation(
        "Refund me.", steps, at=0, control=names, tools=[*map(spec, names), spec("look")]
    )
    assert [w.action for w in propose(step, "C.1")] == [call(names[1], "Over to sales.")]


def test_the_task_moves_into_the_other_agents_schema():
    tools = [
        spec("ask_clerk", task="string"),
        spec("ask_poet", request="string"),
        spec("Bill", total="integer"),
    ]
    steps = [("boss", call("ask_clerk", task="Price a pen")), ("clerk", "12")]
    step = situation(PENS, steps, at=0, tools=tools, control=[tool.name for tool in tools])
    assert [w.action for w in propose(step, "C.1")] == [call("ask_poet", request="Price a pen")]


def test_only_a_teammate_who_is_asked_to_act_is_swapped():
    def said(text):
        return texts(
            situation(PENS, [("boss", text), ("clerk", "12")], at=0, agents=["poet"]), "C.1"
        )

    assert said("Thanks, clerk. Clerk, please find it.") == ["Thanks, clerk. Poet, please find it."]
    assert said("The clerk found it.") == []


# Every mode


ODD = [
    "",
    "0",
    "1/0 = 0",
    "9" * 400 + " + 1 = 1" + "0" * 400,
    "999999999999999.999999999999 * 999999999999999 = 5",
    "٣ + ٤ = ٧, İstanbul, 2024-13-45, 99:99, ①",  # noqa: RUF001
    '{"next": "", "": [[], {}, null, 1e999, -0.5], "total": 84}',
    '```json\n{"a": 84',
    "[" * 300,
]


@pytest.mark.parametrize("text", ODD, ids=range(len(ODD)))
def test_odd_text_and_malformed_arguments_leave_valid_proposals_or_none(text):
    action = Action(text=text, tool_calls=(ToolCall(id="c", name="f", arguments=text[:500]),))
    for own in (action, Action(text=text)):
        steps = [("a", call("f", x=text), text), ("a", own, "5"), ("a", f"{text} 5 TERMINATE")]
        for mode in MODES:
            for wrong in propose(situation(f"How many? {text}", steps, at=1), mode):
                assert wrong.mode == mode
                assert not wrong.action.same_as(own)


def everything():
    steps = [situation(PENS, SOLO, at=at, answer="84") for at in range(3)] + [
        routed(0),
        relay("84 TERMINATE"),
        relay("84 TERMINATE", at=2),
    ]
    return [wrong for step in steps for mode in MODES for wrong in propose(step, mode)]


def test_proposals_are_the_same_in_a_process_with_another_hash_seed():
    script = "from test_rules import everything; print(everything())"
    environment = os.environ | {"PYTHONHASHSEED": "7", "PYTHONPATH": str(Path(__file__).parent)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.strip() == str(everything())


def test_reasons_are_one_sentence_that_does_not_tell_how_the_step_was_made():
    assert {wrong.mode for wrong in everything()} >= {"R.1", "R.3", "A.1", "A.4", "C.1"}
    for wrong in everything():
        assert re.fullmatch(r"[^\n]+\.", wrong.reason)
        assert not re.search("inject|seed|original|rule|replac", wrong.reason)


def test_a_mode_with_no_rules_has_no_proposals():
    assert propose(relay("84"), "X.1") == []
