"""The rules for details that do not cross between agents (C.2)."""

from dataclasses import replace

import pytest
from situations import arguments, call, situation, spec, texts

from misstep.injector.rules import propose

TRIP = "How many dollars does the trip to Lyon cost?"


def report(result, text, next_step="The total is 104.", question=TRIP):
    steps = [("scout", call("fare"), result), ("scout", text), ("cashier", next_step)]
    return situation(question, steps, at=1)


@pytest.mark.parametrize(
    ("result", "text", "next_step", "thinner"),
    [
        ("80 EUR", "The fare is 80 euros.", "It is $100.", "The fare is 80."),
        ("$80, fee 24", "It costs $80, plus a fee of $24.", "80 + 24 = 104", "It costs $80."),
        ("$80, fee 24", "It costs $80 (and $24 to book).", "80 + 24 = 104", "It costs $80."),
        ("seats: 15", "We have 15 seats.", "15 + 3 = 18", "We have seats."),
        (
            "$80, fee 24",
            "A seat sells for $80. Booking adds $24. Over to you.",
            "With the 24, it is 104.",
            "A seat sells for $80. Over to you.",
        ),
    ],
)
def test_a_report_loses_what_only_its_tool_showed(result, text, next_step, thinner):
    assert texts(report(result, text, next_step), "C.2")[0] == thinner


def test_a_lone_value_gives_way_to_saying_that_it_was_found():
    (wrong,) = propose(report("cap: $9", "One cap costs $9.", "6 x 9 = 54"), "C.2")
    assert wrong.action.text.startswith("I ") and wrong.action.text.endswith(" what one cap costs.")
    assert wrong.reason.startswith('scout did not pass on "9" ')


@pytest.mark.parametrize(
    "step",
    [
        report("cap: $9", "One cap costs $9.", "6 x 9 = 54", question="Is a cap $9?"),
        report("cap: $9", "One cap costs $9.", "Thank you."),
        report("cap: $8", "One cap costs $9.", "6 x 9 = 54"),
        report("cap: $9", "One cap costs $9. So $9 it is.", "6 x 9 = 54"),
        report("80 EUR", "It is 80 euros.", "It is 160.", question="How many euros for two?"),
        report("200 m", "No shop is near (within 200 m).", "Look beyond 200 m."),
        situation(TRIP, [("scout", call("fare"), "$9"), ("scout", "The fare is $9.")]),
        situation(
            TRIP,
            [
                ("scout", call("fare"), "$9"),
                ("boss", "Well?"),
                ("scout", "The fare is $9."),
                ("boss", "9"),
            ],
            at=2,
        ),
    ],
    ids=["public", "unused", "not-learned", "kept", "unit-known", "denial", "alone", "overheard"],
)
def test_nothing_is_withheld_where_nobody_would_miss_it(step):
    assert texts(step, "C.2") == []


def brief(task, key="task"):
    steps = [("boss", call("scout", **{key: task}), "$80"), ("scout", "In 2019, Lyon was $80.")]
    options = {"tools": [spec("scout", **{key: "string"})], "control": ["scout"]}
    step = situation("What did Lyon cost in 2019?", [*steps, ("boss", "80")], at=0, **options)
    first, inner, last = step.transcript.steps
    turns = (first, inner.model_copy(update={"parent": 0}), last)
    return replace(step, transcript=step.transcript.model_copy(update={"steps": turns}))


@pytest.mark.parametrize(
    "task",
    ["Find the fare to Lyon in 2019.", "Find the fare to Lyon. Use the list for 2019."],
)
def test_a_task_for_an_agent_loses_a_constraint(task):
    assert arguments(brief(task), "C.2") == [{"task": "Find the fare to Lyon."}]


def test_a_vaguer_query_or_a_lost_part_of_the_job_is_another_mode():
    assert arguments(brief("Find the fare to Lyon in 2019.", key="query"), "C.2") == []
    assert arguments(brief("Find the fares of 2019. Then get those of Lyon."), "C.2") == []


def corrected(correction, reply="7 x 15 = 105", corrector="auditor"):
    steps = [("clerk", "A pen costs $12."), (corrector, correction), ("cashier", reply)]
    return situation("How much do 7 pens cost?", steps)


@pytest.mark.parametrize(
    "words",
    [
        "It is $15, not $12.",
        "The price has risen from $12 to $15.",
        "It is not $12 but $15.",
        "It is **$15**, not **$12**.",
    ],
)
def test_a_correction_is_passed_over_and_the_sum_redone(words):
    (wrong,) = propose(corrected(words), "C.2")
    assert wrong.action.text == "7 x 12 = 84"
    assert wrong.reason == "cashier went on with 12 after auditor had corrected it to 15."


def test_a_correction_that_is_the_agents_own_or_that_it_acknowledges_is_left_alone():
    assert texts(corrected("It is $15, not $12.", corrector="cashier"), "C.2") == []
    assert texts(corrected("It is $15, not $12.", "Thanks! 7 x 15 = 105"), "C.2") == []
    assert texts(corrected("Pens range from $12 to $15."), "C.2") == []
