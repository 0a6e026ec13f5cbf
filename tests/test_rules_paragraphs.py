"""The rules on programs whose agents write ordinary messages of several sentences."""

import json

import pytest
from situations import arguments, call, situation, spec, texts, with_image

from misstep.injector.rules import propose

STAFF = "Staff: Ana (sales), Ben (support), Cleo (sales), Dev (sales). How many work in sales?"


@pytest.mark.parametrize(
    "listed", ["Going through the list, Ana, Cleo and Dev are in sales.", "- Ana\n- Cleo\n- Dev\n"]
)
def test_a_miscount_of_things_just_listed_is_a_calculation_error(listed):
    step = situation(STAFF, [("analyst", f"{listed} That makes 3 people.")], answer="3")
    assert texts(step, "R.3") == [f"{listed} That makes {n} people." for n in (4, 2)]
    reason = 'analyst miscounted what it had listed in "That makes 4 people".'
    assert propose(step, "R.3")[0].reason == reason
    assert all("3 people" in text for text in texts(step, "R.1"))


@pytest.mark.parametrize(
    ("question", "reply"),
    [(STAFF, "There are 3."), ("How many moons has Mars?", "It has 2 moons, Phobos and Deimos.")],
)
def test_what_may_be_a_count_is_no_hallucination(question, reply):
    assert propose(situation(question, [("analyst", reply)]), "R.1") == []


@pytest.mark.parametrize(
    "reply",
    [
        "Selling half of the 60 pens leaves 30. The delivery of 30 brings the stock back to 60.",
        "Of the 60 pens, 30 are left. The delivery of 30 brings the stock back to 60.",
        "Selling half of the 60 pens leaves 30.",
    ],
)
def test_a_given_number_stays_if_a_result_equals_it_or_rests_on_it(reply):
    question = "A shop has 60 pens, sells half, and gets 30 more. Does it have over 50?"
    wrongs = texts(situation(question, [("analyst", reply)], answer="yes"), "R.1")
    assert all("the 60 pens" in text for text in wrongs)


def test_a_number_stays_if_its_sentence_draws_a_rate_from_it():
    question = "A syrup has 90 mg in 5 mL. How many mL hold 270 mg?"
    reply = "It holds 90 mg in 5 mL, which is 18 mg per mL. So 270 / 18 = 15 mL."
    wrongs = texts(situation(question, [("analyst", reply)], answer="15"), "R.1")
    assert all("90 mg in 5 mL" in text for text in wrongs)


def routed(reason):
    reply = json.dumps({"reason": reason, "next": "order_desk"})
    steps = [("supervisor", reply), ("order_desk", "12 kg"), ("quote_desk", "48")]
    return situation("Ship it.", steps, at=0, system="Choose from: order_desk, quote_desk.")


def test_a_router_is_redirected_only_if_its_reason_then_agrees():
    assert propose(routed("I need the order's weight first."), "C.1") == []
    (text,) = texts(routed("order_desk can find the weight."), "C.1")
    assert json.loads(text) == {"reason": "quote_desk can find the weight.", "next": "quote_desk"}


def reviewed(claim, verdict, answer):
    steps = [("analyst", claim), ("reviewer", verdict)]
    return texts(situation("What is it?", steps, answer=answer), "V.2")


def test_a_correction_is_worded_as_a_reviewer_would_word_it():
    wrongs = reviewed("There are 3.", "I looked again and the count of 3 is correct.", "3")
    assert "I looked again and the count should be 4, not 3." in wrongs
    wrongs = reviewed("Elm St, at 950.", "Elm St at 950 is correct.", "950")
    assert [w for w in wrongs if not w.endswith(" is correct.")] == ["Elm St at 950 is incorrect."]
    assert "Elm St at 1050 is correct." in wrongs
    steps = [("analyst", "It is 15."), ("reviewer", "15 is correct.")]
    wrongs = propose(situation("What is it?", steps, answer="15"), "V.2")
    assert {w.writer for w in wrongs} == {"rules/false-alarm", "rules/wrong-value-confirmed"}
    assert reviewed("The answer is yes.", "I get the same result. Yes is correct.", "yes") == []


TRIP = "Dana goes to Oslo for 4 nights, with an advance of 300 EUR. What can she still claim?"
PLAN = (
    "Here is the plan:\n\n1. Researcher: look up the hotel cap for Oslo.\n"
    "2. Accountant: multiply the rates by 4 nights, then subtract the advance.\n"
    "3. Auditor: check the arithmetic.\n\nResearcher, please go ahead."
)
FOUND = "I checked the travel policy for this year. In Oslo, the hotel cap is 214 EUR per night."
WORK = "Thanks, that is all I need. The hotel comes to 4 x 214 = 856 EUR."


def trip(at, plan=PLAN, found=f"{FOUND} Accountant, over to you."):
    steps = [
        ("planner", plan),
        ("researcher", found),
        ("accountant", f"{WORK} After the advance, Dana can still claim **556 EUR**."),
        ("auditor", "The figure is correct.\n\nFinal answer: 556\nTERMINATE"),
    ]
    return situation(TRIP, steps, at=at, answer="556")


def test_an_agent_that_writes_paragraphs_stops_in_its_own_words():
    assert "TERMINATE" not in texts(trip(0), "A.4")
    assert texts(trip(1), "A.4") == [
        f"{FOUND}\n\nFinal answer: 214\nTERMINATE",
        f"{FOUND}\nTERMINATE",
    ]
    assert texts(trip(2), "A.4")[0] == f"{WORK}\n\nFinal answer: 856\nTERMINATE"


def test_a_terse_agent_still_stops_tersely():
    assert {"Final answer: 214\nTERMINATE", "TERMINATE"} <= {*texts(trip(1, found="214"), "A.4")}


@pytest.mark.parametrize("mode", ["R.1", "V.2", "A.1"])
def test_the_first_slip_varies_from_task_to_task(mode):
    last = {
        "R.1": ("a", "The cap is 46."),
        "V.2": ("reviewer", "The cap of 46 is correct."),
        "A.1": ("a", call("claim", amount=46)),
    }[mode]
    firsts = set()
    for city in "ABCDEFGHIJKL":
        steps = [("a", call("cap", "Looking."), "cap: 46"), last]
        steps[1:1] = [("a", "It is 46.")] if mode == "V.2" else []
        tools = [spec("claim", amount="integer")] if mode == "A.1" else []
        step = situation(f"The cap in {city}?", steps, answer="46", tools=tools)
        firsts.add(str((arguments if mode == "A.1" else texts)(step, mode)[0]))
    assert len(firsts) >= 3


def test_a_calculation_error_says_what_was_being_worked_out():
    question = "There are 200 ticket holders and 40 guests. How many seats are taken?"
    for reply, where in {
        "With 200 ticket holders and 40 guests, 240 seats are taken.": '"{} seats are taken"',
        "240": 'answering "How many seats are taken?" with {}',
    }.items():
        wrong = propose(situation(question, [("a", reply)], answer="240"), "R.3")[0]
        value = wrong.action.text.removesuffix(" seats are taken.").split()[-1]
        assert wrong.reason == f"a got its arithmetic wrong in {where.format(value)}."


def test_a_misreading_quotes_the_claim():
    reply = "The picture shows a shelf. I count 4 red boxes, standing in a single row."
    step = with_image(situation("How many red boxes are there?", [("a", reply)], answer="4"))
    reason = 'a read "I count 5 red boxes" off the image, which does not show that.'
    assert reason in [wrong.reason for wrong in propose(step, "P.1")]


def test_a_plan_loses_its_only_lookup_and_the_cue_to_begin_it():
    assert texts(trip(0), "PL.1")[0] == (
        "Here is the plan:\n\n1. Accountant: multiply the rates by 4 nights, then subtract the"
        " advance.\n2. Auditor: check the arithmetic."
    )
    assert texts(trip(0, PLAN.replace("the rates by 4 nights", "the nights by 2")), "PL.1") == []


def quoted_carriers(question):
    table = "| carrier | price | days |\n|---|---|---|\n| Parcelnet | 49 | 2 |\n"
    table += "| Northway | 26 | 6 |\n| Redvan | 48 | 3 |\n| Slowco | 48.5 | 9 |"
    reply = (
        "Northway costs only £26, but it takes 6 days. Of those that arrive within 3 days, the"
        " cheapest is Redvan at £48, with delivery in 3 days. I recommend booking Redvan."
    )
    return situation(question, [("a", call("quotes"), table), ("a", reply)], answer="48")


def test_a_wrong_pick_keeps_to_the_limit_in_the_question():
    question = "What is the cheapest way for order SO-4810 to arrive within 3 days?"
    assert texts(quoted_carriers(question), "R.2") == [
        "Northway costs only £26, but it takes 6 days. Of those that arrive within 3 days, the"
        " cheapest is Parcelnet at £49, with delivery in 2 days. I recommend booking Parcelnet."
    ]
    assert texts(quoted_carriers(question.replace("3 days", "3 weeks")), "R.2") == []


@pytest.mark.parametrize(
    ("reply", "stale"), [("It is on Thursday.", ["It is on Tuesday."]), ("Thursday at 10:30.", [])]
)
def test_a_day_that_moved_with_its_time_is_lost_whole_or_not_at_all(reply, stale):
    question = (
        "The meeting was set for Tuesday at 14:00 in room 12. Update: it has moved to Thursday at"
        " 10:30, same room. On which day is the meeting?"
    )
    steps = [("analyst", "The meeting is now on Thursday."), ("editor", reply)]
    assert texts(situation(question, steps, answer="Thursday"), "V.1") == stale
