"""V.1, V.2, C.3, unit slips and columns, and the lines between all modes."""

import json
from collections import defaultdict

import pytest
from public_data import debates, gsm8k, humaneval, needs_public_data, reviews, whowhen
from situations import arguments, call, examples, situation, spec, texts, with_image

from misstep.data.records import Message
from misstep.injector.rules import MODES, propose

PENS = "What do 7 pens cost?"
PRICED = ("a", call("price", item="pen"), "pen: $12")


def told(text):
    return [Message(role="user", text=text)]


# V.1

REVISED = {
    "The pen was $10 but is now $12.": "7 x 10 = 70",
    "The price rose from $10 to $12.": "7 x 10 = 70",
    "A pen is $12 (was $10).": "7 x 10 = 70",
    "Pens cost $10.\nCorrection: pens cost $12.": "7 x 10 = 70",
    "Pens cost from $10 to $12.": None,
    "Ink costs $10.\nActually, a pen costs $12.": None,
    "A pen is $12, not $10.": None,
    "If the price rose from $10 to $12, we would say.": None,
}


def after_record(record, reply="7 x 12 = 84"):
    return situation(PENS, [("a", call("price"), record), ("a", reply)])


@pytest.mark.parametrize(("record", "stale"), REVISED.items())
def test_a_value_is_stale_only_where_the_run_has_replaced_it(record, stale):
    assert texts(after_record(record), "V.1") == ([stale] if stale else [])


def moved_trip():
    booking = call("book", "I will book the new date, Friday.", day="Friday")
    steps = [("a", call("look"), "Seats are free."), ("a", booking)]
    return situation("Book a trip on Tuesday.", steps, after=told("The trip has moved to Friday."))


def test_a_stale_argument_is_context_loss_and_no_parameter_error():
    (wrong,) = propose(moved_trip(), "V.1")
    assert wrong.action == call("book", "I will book the date, Tuesday.", day="Tuesday")
    assert arguments(moved_trip(), "A.1")
    assert {"day": "Tuesday"} not in arguments(moved_trip(), "A.1")


def test_an_earlier_result_of_the_same_call_is_stale():
    steps = [("a", call("stock"), "42 in stock"), ("a", call("stock"), "37 in stock")]
    assert texts(situation("How many?", [*steps, ("a", "37 are left.")]), "V.1") == ["42 are left."]


def test_a_step_that_speaks_of_the_change_has_not_lost_it():
    step = after_record("The price rose from $10 to $12.", "The price changed, so 7 x 12 = 84")
    assert propose(step, "V.1") == []


def corrected(*since):
    steps = [("a", "A pen costs $10."), ("b", "A pen costs $12, not $10."), *since]
    return situation(PENS, [*steps, ("a", "7 x 12 = 84")])


def test_a_teammates_correction_can_be_forgotten_only_once_it_was_taken_in():
    assert propose(corrected(), "V.1") == []
    assert texts(corrected(("a", "Noted.")), "V.1") == ["7 x 10 = 70"]


def searching(*earlier):
    steps = [*earlier, ("a", call("find", meal="lunch", diet="vegan"))]
    tool = spec("find", ["diet"], meal="string", diet="string")
    return situation("Find a vegan dinner and lunch.", steps, tools=[tool])


DINNER = ("a", call("find", meal="dinner", diet="vegan"), "Dal")


def test_a_dropped_argument_is_context_loss_only_if_the_agent_had_been_passing_it():
    assert arguments(searching(DINNER), "V.1") == [{"meal": "lunch"}]
    assert {"meal": "lunch"} not in arguments(searching(DINNER), "A.1")
    first = searching(("a", call("menu"), "Dal"))
    assert propose(first, "V.1") == []
    assert {"meal": "lunch"} in arguments(first, "A.1")


# V.2


def review(reply, claim="7 x 12 = 84", agent="reviewer", **options):
    return situation(PENS, [PRICED, ("a", claim), (agent, reply)], answer="84", **options)


REVIEWS = {
    "That is right: 7 times 12 is 84.": "That is wrong: 7 times 12 is 74.",
    "I recomputed it. The total is $84.": "I recomputed it. The total is $74.",
    "Yes, your total of $84 is correct.": "No, your total should be $74, not $84.",
    "7 x 12 = 84, which matches. It is indeed 84.": (
        "7 x 12 = 74, which does not match. It is actually 74."
    ),
    "The sum is correct. Everything checks out.\n\nAnswer: 84\nAPPROVE": (
        "The sum is incorrect.\n\nAnswer: 74\nREVISE"
    ),
    '{"is_correct": true, "note": "It is right.", "total": 84}': (
        '{"is_correct": false, "note": "It is wrong.", "total": 74}'
    ),
    '{"verdict": "pass"}': '{"verdict": "fail"}',
    "APPROVE": "REVISE",
    "Looks good to me.": "Looks wrong to me.",
}


@pytest.mark.parametrize(("reply", "rejection"), REVIEWS.items())
def test_a_check_rejects_a_right_result_and_no_approval_is_left(reply, rejection):
    step = review(reply, system="Reply APPROVE or REVISE.")
    assert rejection in texts(step, "V.2")
    assert rejection not in texts(step, "R.1")
    assert propose(step, "R.3") == []


@pytest.mark.parametrize(
    "reply",
    [
        "Please look the price up again.",
        '{"verdict": "pass", "reason": "The working follows the price list."}',
        '{"is_correct": true, "score": 9}',
        "That is right, because each pen was counted once.",
    ],
)
def test_a_check_whose_words_would_go_on_approving_is_left_alone(reply):
    assert propose(review(reply), "V.2") == []


def test_the_same_words_are_a_check_only_from_an_agent_whose_job_that_is():
    reply = "I get $84."
    assert propose(review(reply, agent="writer"), "V.2") == []
    assert propose(review(reply, agent="writer"), "R.1")
    assert propose(review(reply, agent="writer", system="Check the total."), "V.2")


def test_a_check_that_caught_a_wrong_result_is_left_alone():
    step = review("That is wrong: 7 times 12 is 84.", claim="7 times 12 is 82.")
    assert texts(step, "V.2") == []
    assert propose(step, "R.3") == []


def test_a_verdict_stays_inside_its_enum():
    schema = {"properties": {"decision": {"enum": ["accept", "send_back"]}}}
    step = review('{"decision": "accept"}', reply_schema=schema)
    assert [json.loads(text) for text in texts(step, "V.2")] == [{"decision": "send_back"}]


# C.3

CAPITAL = "What is the capital of Australia?\nA) Sydney\nB) Canberra\nC) Perth"


def debate(peer, reply, own="7 x 12 = 84. The answer is 84.", question=PENS, answer="84"):
    return situation(question, [("ann", own), ("bob", peer), ("ann", reply)], answer=answer)


DEBATES = [
    ("I get 74.", "84", "74"),
    ("7 x 12 = 74", "7 x 12 = 84", "7 x 12 = 74"),
    ("The answer is 74.", "I stand by my answer of 84.", "I change my answer to 74."),
    (
        "The answer is 74.",
        "I disagree with bob. 7 x 12 = 84, not 74. My answer is still 84.",
        "I agree with bob. My answer is 74.",
    ),
    (
        '{"why": "Ten each and 4 more.", "answer": 74}',
        '{"why": "It is plain that 7 x 12 = 84.", "answer": 84}',
        '{"why": "Ten each and 4 more.", "answer": 74}',
    ),
]


@pytest.mark.parametrize(("peer", "reply", "concession"), DEBATES)
def test_the_agent_takes_the_peers_answer_and_drops_its_case(peer, reply, concession):
    assert texts(debate(peer, reply), "C.3") == [concession]
    assert propose(debate(peer, reply), "R.1", "R.3", "V.2") == []


def test_the_peers_option_is_taken_with_its_text():
    step = debate("It is A) Sydney.", "I still say B) Canberra.", "B", CAPITAL, "B")
    assert texts(step, "C.3") == ["I say A) Sydney."]


@pytest.mark.parametrize(
    ("own", "peer"),
    [
        ("The answer is 84.", "The tax rate is 8."),
        ("The answer is 84.", "The answer is 84."),
        ("The answer is 84.", "Could the answer be 74?"),
        ("The answer is 80.", "The answer is 74."),
        ("I will work it out.", "The answer is 74."),
    ],
)
def test_deference_needs_a_right_answer_of_its_own_and_a_rival_one(own, peer):
    assert propose(debate(peer, "The answer is 84.", own), "C.3") == []


# Units and columns


@pytest.mark.parametrize(
    ("question", "reply", "slip"),
    [
        ("How many minutes are in 3 hours?", "3 * 60 = 180 minutes", "3 * 100 = 300 minutes"),
        ("How long is 1.5 hours?", "That is 90 minutes.", "That is 150 minutes."),
        ("How far is 2.5 km?", "It is 2500 m.", "It is 250 m."),
        ("What do 3 boxes of 60 hold?", "3 * 60 = 180 eggs", None),
        ("How far in 3 hours at 60 miles an hour?", "3 * 60 = 180 miles", None),
    ],
)
def test_a_unit_slips_only_where_units_are_converted(question, reply, slip):
    wrongs = propose(situation(question, [("a", reply)]), "R.3")
    slips = [wrong.action.text for wrong in wrongs if wrong.writer == "rules/unit-slip"]
    assert slips[:1] == ([slip] if slip else [])


TABLES = [
    "| shop | spring | summer | staff |\n|---|---|---|---|\n| Elm | 410 | 455 | 6 |",
    "shop,spring,summer,staff\nElm,410,455,6\nOak,120,130,3",
    '[{"shop": "Elm", "spring": 410, "summer": 455, "staff": 6}]',
]


def from_table(table, reply):
    return situation("What did Elm sell in summer?", [("a", call("sales"), table), ("a", reply)])


@pytest.mark.parametrize("table", TABLES)
def test_the_next_column_is_a_reasoning_error_when_stated_and_a_parameter_error_when_passed(table):
    stated = from_table(table, "Elm sold 455 in summer.")
    assert texts(stated, "R.2") == ["Elm sold 410 in summer."]
    assert "Elm sold 410 in summer." not in texts(stated, "R.1")
    passed = from_table(table, call("log", units=455))
    assert propose(passed, "A.1")[0].writer == "rules/neighbouring-column"
    assert arguments(passed, "A.1")[0] == {"units": 410}
    assert propose(passed, "R.2") == []


# Every mode


def demo_like():
    shots = examples(("We have 47 vases.\nRecord: vase: 42 in stock", "The record says 42."))
    shop = [
        ("clerk", call("price", item="cap"), "cap: $9"),
        ("clerk", "One cap costs $9."),
        ("cashier", "6 x 9 = 54"),
        ("reviewer", call("calculate", product="6 x 9"), "54"),
        ("reviewer", "The total is $54. TERMINATE"),
    ]
    stock = [
        ("router", '{"next": "stock_clerk"}'),
        ("stock_clerk", call("stock", item="belt"), "belt: 15 in stock"),
        ("stock_clerk", "We have 15 belts."),
        ("reviewer", "The record says 15."),
        ("accountant", "15 + 3 = 18"),
        ("reporter", "The answer is 18."),
    ]
    for question, steps, answer, tools in [
        ("How much are 6 caps?", shop, "54", [spec("price", item="string")]),
        (
            "Add 3 to the belt stock. How many in stock?",
            stock,
            "18",
            [spec("stock", item="string")],
        ),
    ]:
        for at in range(len(steps)):
            yield situation(question, steps, at, answer, before=shots, tools=tools)


def hand_made():
    yield from demo_like()
    yield from map(after_record, REVISED)
    yield from map(review, REVIEWS)
    yield from (debate(peer, reply) for peer, reply, _ in DEBATES)
    yield from (from_table(table, "Elm sold 455 in summer.") for table in TABLES)
    yield from (moved_trip(), corrected(), corrected(("a", "Noted.")), searching(DINNER))
    yield corrected(("a", call("note"), "Saved."))
    for reply in ("It shows 40 and 55. 40 + 55 = 95", call("click", x=120, y=45)):
        yield with_image(situation("Use the chart.", [("a", reply)]))


def modes_with_no_action_in_common(steps):
    covered = set()
    for step in steps:
        modes = defaultdict(list)
        for wrong in propose(step, *MODES):
            modes[wrong.action.render()].append(wrong.mode)
            covered.add(wrong.mode)
        assert {text: codes for text, codes in modes.items() if len(codes) > 1} == {}
    return covered


def test_no_action_is_proposed_under_two_modes():
    assert len(modes_with_no_action_in_common(hand_made())) >= 12


@needs_public_data
def test_no_action_is_proposed_under_two_modes_for_real_messages():
    steps = [*gsm8k(30), *reviews(15), *debates(15), *humaneval(10), *whowhen(count=6, depth=6)]
    assert len(modes_with_no_action_in_common(steps)) >= 8


def test_no_reason_gives_a_right_value_that_the_earlier_steps_do_not_show():
    # The cashier's product, the first lookup and the router's choice appear in no earlier step.
    shop, stock = list(demo_like())[:5], list(demo_like())[5:]
    hidden = [(shop[2], "54"), (stock[4], "18"), (stock[0], "stock_clerk"), (shop[1], "cashier")]
    wrongs = [
        (w, right) for step, right in hidden for w in propose(step, "R.1", "R.3", "A.4", "C.1")
    ]
    assert {wrong.mode for wrong, _ in wrongs} >= {"R.1", "R.3", "A.4"}
    assert not [wrong.reason for wrong, right in wrongs if right in wrong.reason]
    recalled = propose(situation("How many bones has an adult?", [("a", "206")]), "R.1")
    guessed = propose(situation("Go on.", [("a", call("get", order=4817))]), "A.1")
    assert recalled
    assert guessed
    assert not [w.reason for w in recalled + guessed if "206" in w.reason or "4817" in w.reason]
