"""Changes of a value, a sum or a condition that a reader would not believe, or would misname."""

import pytest
from situations import arguments, call, situation, texts

from misstep.injector.rules import MODES, propose

PADDING = "The rest of the report covers the layout of the shop and the state of its shelves. " * 3


def solving(question, text):
    return situation(question, [("solver", text)])


def running(question, code, prose="", before=()):
    return situation(question, [*before, ("coder", f"{prose}\n```python\n{code}\n```", "ok")])


def results(sum_, mode="R.3"):
    found = texts(solving(f"Work out {sum_.partition(' =')[0]}.", sum_), mode)
    return [text.rpartition(" ")[2] for text in found]


def coded(body):
    return texts(solving("Write f.", f"```python\ndef f(a, b):\n    {body}\n```"), "R.2")


# A.1


def test_an_argument_never_becomes_another_of_the_same_call():
    step = situation("Sales from 2014 to 2017?", [("a", call("sales", start=2014, end=2017))])
    found = arguments(step, "A.1")
    assert found
    assert all(each["start"] != each["end"] for each in found)


def test_a_list_in_code_gets_no_element_twice():
    found = texts(running("Fetch bins 310, 455 and 872.", "fetch([310, 455, 872])"), "A.1")
    assert found
    assert all(text.count(item) < 2 for text in found for item in ("310", "455", "872"))


@pytest.mark.parametrize(
    ("prose", "is_changed"),
    [
        ("Let me try 2016.", True),
        ("We need the 2016 winner.", False),
        ("I will see who won the cup in 2016.", False),
        (f"Let me try 2016. {PADDING}", False),
    ],
)
def test_a_value_that_the_prose_gives_as_the_tasks_own_stays(prose, is_changed):
    step = running("Who won the cup in 2016?", "winner(2016)", prose)
    assert bool(propose(step, "A.1")) == is_changed


@pytest.mark.parametrize(
    ("value", "otherwise"),
    [
        ("2021-05-09", "May 9"),
        ("2021-05-09", "the 9th"),
        ("2021-05-09", "5/9/2021"),
        ("21:00", "9 PM"),
        ("Thursday", "Thursdays"),
        ("Thursday", "Thu"),
        ("October", "2021-10-02"),
    ],
)
def test_a_day_or_hour_stays_if_a_comment_has_it_in_another_spelling(value, otherwise):
    question, code = f"What runs at {value}?", f"trains(when='{value}')"
    assert propose(running(question, code), "A.1")
    assert propose(running(question, f"# For {otherwise}\n{code}"), "A.1") == []


@pytest.mark.parametrize(("seen", "is_taken"), [("", True), ("\nrow_limit = 5", False)])
def test_a_key_never_becomes_the_name_of_a_variable(seen, is_taken):
    before = [("a", call("show"), f"names: (price, row_limit){seen}")]
    found = texts(running("Go on.", "total(row['price'])", before=before), "A.1")
    assert any("row['row_limit']" in text for text in found) == is_taken


# R.1


def reporting(text, record, after=(), answer="Tuesday"):
    steps = [("a", call("look"), record), ("a", text), *after]
    return situation("Find out.", steps, at=1, answer=answer)


def test_a_number_with_two_meanings_stays():
    record = "age 16 and over: $16"
    assert propose(reporting("Entry is $16, or 16 dollars at the door.", record), "R.1")
    assert propose(reporting("From age 16, entry is $16.", record), "R.1") == []


@pytest.mark.parametrize(
    ("sequel", "answer", "is_changed"),
    [
        (("b", "Thank you."), "Tuesday", False),
        (("b", "I saw 45 boats."), "Tuesday", False),
        (("a", "As I said, it has 45 racks."), "Tuesday", False),
        (("b", "The shop has 45 racks."), "Tuesday", True),
        (("b", "45 * 2 = 90"), "90", True),
        (("b", "Thank you."), "45", True),
    ],
)
def test_in_a_long_message_only_a_value_that_is_used_changes(sequel, answer, is_changed):
    step = reporting(f"It has 45 racks. {PADDING}", "45 racks", [sequel], answer)
    assert bool(propose(step, "R.1")) == is_changed


@pytest.mark.parametrize(
    ("text", "is_changed"),
    [
        ("The count is 45.", True),
        ("The count was verified to be 45.", False),
        ("Confirmed count:\n45 racks", False),
    ],
)
def test_a_value_that_the_step_says_it_checked_is_no_hallucination(text, is_changed):
    assert bool(propose(reporting(text, "45 racks"), "R.1")) == is_changed


def test_a_change_to_one_sum_leaves_another_with_the_same_result():
    question = "There are 15 vans with 6 crates, and 18 carts with 5 crates."
    step = solving(question, "Vans hold 15 * 6 = 90.\nCarts hold 18 * 5 = 90.")
    for text in texts(step, "R.1"):
        assert "15 * 6 = 90" in text or "18 * 5 = 90" in text
    repeated = solving(question, "Vans hold 15 * 6 = 90.\nAgain, 6 * 15 = 90.")
    assert "Vans hold 25 * 6 = 150.\nAgain, 6 * 25 = 150." in texts(repeated, "R.1")


def test_a_change_that_cancels_out_is_not_made():
    question = "A crate of 30 kg gains 14 kg. What do 6 crates gain?"
    step = solving(question, "30 + 14 = 44.\n6 * 44 = 264.\n6 * 30 = 180.\n264 - 180 = 84")
    assert texts(step, "R.1")
    assert not any(text.endswith("= 84") for text in texts(step, "R.1"))


def test_the_number_of_a_row_is_no_finding():
    found = texts(reporting("- Shelf 2: 45 tins", "shelf 2 has 45 tins"), "R.1")
    assert found
    assert all("Shelf 2:" in text for text in found)


# R.2


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Each of 20 pupils pays $4.", "The class pays $4 x 20 = $80."),
        ("He rode for 18 days at $3 a ride.", "It cost 18 * 3 = $54."),
        ("She got 1/2 a dozen buns.", "She has 12/2 = 6 buns."),
        ("The shop opens from 2 pm to 9 pm.", "It opens for 9 - 2 = 7 hours."),
        ("It takes $90 and has 4 bills of $7.", "Bills are 4 * $7 = $28.\nIt has $90 - $28 = $62."),
        ("There are 14 players and 3 coaches.", "That is 14 + 3 = 17 people."),
    ],
)
def test_no_operation_is_chosen_that_nobody_would_choose(question, text):
    assert texts(solving(question, text), "R.2") == []


@pytest.mark.parametrize(
    ("question", "text", "wrong"),
    [
        ("Bo has 20. Al has 6 more than Bo.", "Al has 20 + 6 = 26.", "Al has 20 - 6 = 14."),
        ("Bo has 20, twice as many as Al.", "Al has 20 / 2 = 10.", "Al has 20 * 2 = 40."),
        ("Bo has 20 and wins 6.", "Bo has 20 + 6 = 26.", "Bo has 20 - 6 = 14."),
        ("Bo goes 20 km at 5 km per hour.", "It takes 20 / 5 = 4.", "It takes 20 * 5 = 100."),
        ("Bo has 20. Al has 3 times more.", "Al has 20 * 3 = 60.", "Al has 20 + 3 = 23."),
    ],
)
def test_the_confusions_that_people_make_are_kept(question, text, wrong):
    assert texts(solving(question, text), "R.2") == [wrong]


def test_more_for_fewer_comes_first_and_its_reason_keeps_the_currency():
    question = "Bo has $50. Al has $8 less than Bo, and spends $5."
    step = solving(question, "Al has $50 - $8 = $42.\nThen he has $42 - $5 = $37.")
    first, _ = propose(step, "R.2")
    assert first.reason == 'solver added in "$50 + $8 = $58" where it should have subtracted.'


@pytest.mark.parametrize("test", ["a == 'x' or a == 'y'", "a != 1 and a != 2", "a < 2 or a > 9"])
def test_two_tests_of_one_value_keep_their_connective(test):
    word = " or " if " or " in test else " and "
    assert all(word in text for text in coded(f"return {test}"))


@pytest.mark.parametrize(
    "body",
    [
        "if a < b:\n        return 1",
        "if a < 0:\n        a = -a",
        "if a < 0: a, b = -a, 1",
        "for i in range(len(a)):\n        if a[i] != b[i]: return False",
    ],
)
def test_no_bound_moves_where_it_would_seldom_show(body):
    assert not any("<=" in text or "- 1" in text for text in coded(body))


def test_a_bound_comes_after_every_other_slip():
    found = coded("if a < 5:\n        return 1\n    return b > 7")
    assert ["=" in text for text in found] == [False, False, True, True]


# R.3


@pytest.mark.parametrize(
    ("sum_", "first"),
    [
        ("48 + 37 = 85", "75"),
        ("62 - 27 = 35", "45"),
        ("47 * 6 = 282", "242"),
        ("7 * 8 = 56", "49"),
        ("63 / 9 = 7", "8"),
        ("300 * 40 = 12000", "1200"),
        ("2.75 + 1.50 = 4.25", "3.25"),
    ],
)
def test_the_first_slip_is_one_that_the_working_gives(sum_, first):
    assert results(sum_)[0] == first


@pytest.mark.parametrize(
    ("sum_", "wrong"),
    [
        ("2 * 40 = 80", []),
        ("10 * 70 = 700", ["7000"]),
        ("500 + 23 = 523", ["532"]),
        ("400 - 330 = 70", ["80", "60"]),
    ],
)
def test_no_slip_is_made_that_no_working_gives(sum_, wrong):
    assert sorted(results(sum_), reverse=True) == wrong


def test_only_the_last_digits_change_places():
    found = texts(solving("What is 1419 divided by 3 in total?", "The total is 473."), "R.3")
    assert "The total is 437." in found
    assert "The total is 743." not in found


def test_the_reason_quotes_the_wrong_sum():
    first, *_ = propose(solving("Add $48 and $37.", "In all, $48 + $37 = $85."), "R.3")
    assert first.reason == 'solver got its arithmetic wrong in "$48 + $37 = $75".'


# Every mode


@pytest.mark.parametrize("at", [0, 1], ids=["in the prompt", "in the step"])
def test_a_megabyte_is_not_read(at, monkeypatch):
    steps = [("a", "A pen is $12."), ("b", "7 x 12 = 84")]
    assert propose(situation("What do 7 pens cost?", steps), *MODES)
    steps[at] = (steps[at][0], steps[at][1] + " And so on." * 100_000)
    monkeypatch.setattr("misstep.injector.rules.Reading", None)
    assert propose(situation("What do 7 pens cost?", steps), *MODES) == []


def test_a_row_of_data_in_code_is_no_argument():
    question = "Where is parcel 4817? The depots have codes 2210 and 3345."
    assert texts(running(question, "print(track(4817))"), "A.1")
    assert (
        texts(running(question, 'depots = [\n    ("north", 2210),\n]\nprint(depots)'), "A.1") == []
    )


def test_an_address_in_a_long_message_is_left_alone():
    found = "The depot is at 14 Miller Street, Dayton, OH 45402. It holds 380 crates."
    steps = [("scout", call("find"), found), ("scout", PADDING + found), ("clerk", f"So: {found}")]
    changed = texts(situation("How many crates?", steps, at=1, answer="380"), "R.1")
    assert changed
    assert all("Miller Street, Dayton, OH 45402" in text for text in changed)


def test_the_subject_of_the_question_is_no_finding_because_a_link_names_it():
    steps = [
        ("vet", f"The guide to the cat is the third one. {PADDING}"),
        ("clerk", "A cat guide."),
    ]
    link = "https://example.org/guides/cat"
    assert texts(situation("Where is the cat guide?", steps, at=0, answer=link), "R.1") == []
