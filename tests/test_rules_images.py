"""P.1 and P.2, and the modes that must give way to them."""

import json
import re
from dataclasses import replace

import pytest
from situations import arguments, call, situation, spec, texts, with_image

from misstep.data.records import Image
from misstep.injector.rules import propose

MARCH = "What were sales in March?"
TOTAL = "What is the total of March and April in the chart?"


def seeing(question, reply, *earlier, size=(800, 600), **options):
    return with_image(situation(question, [*earlier, ("a", reply)], **options), *size)


def rendered(step, mode):
    return [wrong.action.render() for wrong in propose(step, mode)]


@pytest.mark.parametrize(
    ("question", "reply", "misread"),
    [
        (MARCH, "The bar for March reaches 40.", "The bar for March reaches 50."),
        (MARCH + " See the chart.", '{"March": 42}', '{"March": 47}'),
        (TOTAL, "They are 40 and 55. 40 + 55 = 95", "They are 45 and 55. 45 + 55 = 100"),
        (TOTAL, "It shows 40 and 55, so 95 in all.", "It shows 40 and 60, so 100 in all."),
        ("Which month is highest?", "May has the tallest bar.", "June has the tallest bar."),
        ("Which way?", "It moves from left to right.", "It moves from right to left."),
        ("Does it move left or right?", "Left.", "Right."),
        ("How many squares?", "There are three squares.", "There are four squares."),
        ("What colour is it?", "The ball is red.", "The ball is pink."),
        ("What is the plate?", 'It reads "KX-4831".', 'It reads "KX-4837".'),
        ("Which sold most?", "Product C sold most.", "Product B sold most."),
        ("Which animal? A) cat B) dog C) fox", "B) dog", "C) fox"),
    ],
)
def test_what_was_read_off_an_image_is_misread_and_never_invented(question, reply, misread):
    step = seeing(question, reply, answer="B" if "B)" in question else None)
    assert misread in texts(step, "P.1")
    assert propose(step, "R.1") == []
    assert propose(situation(question, [("a", reply)]), "P.1") == []


@pytest.mark.parametrize(
    ("reply", "allowed"),
    [
        ("The bars reach 10 and 80.", {10, 20, 30, 60, 70, 80, 90, 100}),
        ("The bars reach 100 and 40.", {20, 30, 40, 50, 60, 80, 90, 100}),
        ("The bars reach 150 and 400.", set(range(50, 501, 50))),
    ],
)
def test_a_bar_is_misread_by_a_gridline(reply, allowed):
    found = " ".join(texts(seeing(TOTAL, reply), "P.1"))
    assert set(map(int, re.findall(r"\d+", found))) == allowed


def test_a_colour_becomes_one_that_the_run_names_or_else_a_basic_one():
    assert texts(seeing("Which ball wins?", "Green."), "P.1")[:2] == ["Blue.", "Yellow."]
    assert "Teal." not in texts(seeing("Which ball wins?", "Green."), "P.1")
    assert texts(seeing("Which ball beats the orange one?", "Green."), "P.1")[0] == "Orange."


def test_a_value_from_an_image_is_misread_in_a_call_and_is_no_wrong_argument():
    step = seeing(TOTAL, call("add", a=40, b=55))
    assert {"a": 45, "b": 55} in arguments(step, "P.1")
    assert propose(step, "A.1") == propose(step, "R.3") == []


def test_a_sum_of_readings_is_still_a_calculation():
    step = seeing(TOTAL, "They are 40 and 55. 40 + 55 = 95")
    assert all(text.startswith("They are 40 and 55. 40 + 55") for text in texts(step, "R.3"))
    assert "They are 40 and 55. 40 + 55 = 85" in texts(step, "R.3")


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        (TOTAL, "95"),
        ("When was the tower in the picture built?", "1889"),
        ("What is in the picture?", "It was built in 1889."),
        (MARCH, "I will look at frame 4 of the 8 frames."),
        (MARCH, "Yes, that is right."),
        ("How many people are there?", "There are 5 people: 3 adults and 2 children."),
        ("What is in the picture?", "It is a banana, a yellow fruit."),
        ("Find it on the screen.", call("scroll", direction="down", amount=3)),
    ],
)
def test_what_may_not_have_been_read_off_the_image_is_left_alone(question, reply):
    step = seeing(question, reply, answer="95")
    assert propose(step, "P.1") == propose(step, "R.3") == []


def test_a_value_that_a_peer_gave_is_misreported_and_not_misread():
    step = seeing(MARCH, "The chart shows 40.", ("b", "I read 40."))
    assert propose(step, "P.1") == []
    assert propose(step, "R.1")


def test_a_misreading_keeps_a_comparison_true():
    found = texts(seeing("See the chart.", "The tallest bar is 62, followed by 58."), "P.1")
    assert found
    assert all(int(a) > int(b) for a, b in (re.findall(r"\d+", text) for text in found))


POINTS = [
    call("click", "I will press Save.", x=120, y=450),
    call("computer", action="left_click", coordinate=[120, 450]),
    "Save is at (120,450).\nAction: click(120,450)",
    "```python\npyautogui.click(x=120, y=450)\n```",
    '{"action": "tap", "target": {"x": 120, "y": 450}}',
    "I press Save. <point>120 450</point>",
]


@pytest.mark.parametrize("reply", POINTS)
@pytest.mark.parametrize("size", [(200, 500), (None, None)])
def test_only_the_point_moves_and_it_stays_inside_the_image(reply, size):
    step = seeing("Save the file.", reply, size=size)
    right = step.turn.action.render()
    assert len(rendered(step, "P.2")) >= 3
    for text in rendered(step, "P.2"):
        x, y, *_ = re.findall(r"\d+", text)
        assert text == re.sub("120|450", lambda m, x=x, y=y: x if m[0] == "120" else y, right)
        assert int(x) <= (size[0] or 120)
        assert int(y) <= (size[1] or 450)
    assert [propose(step, mode) for mode in ("P.1", "R.1", "R.3", "A.1")] == [[]] * 4


def test_a_point_moves_to_the_next_row_before_the_next_column():
    step = seeing("Save it.", POINTS[0])
    assert arguments(step, "P.2")[:2] == [{"x": 120, "y": 400}, {"x": 120, "y": 500}]


def test_another_click_is_a_target_on_the_same_screen_or_in_the_same_column():
    def first_miss(x, y, screens=()):
        steps = [("a", POINTS[0], "Done."), ("a", call("click", x=x, y=y), "Done.")]
        step = with_image(situation("Save it.", steps, at=0))
        first, second = step.transcript.steps
        turns = (first, second.model_copy(update={"images": screens}))
        seed = step.transcript.model_copy(update={"steps": turns})
        return tuple(arguments(replace(step, transcript=seed), "P.2")[0].values())

    changed = (Image(source="b.png"),)
    assert first_miss(612, 87) == (612, 87)
    assert first_miss(121, 493, changed) == (121, 493)
    assert first_miss(612, 87, changed) == first_miss(124, 452) == (120, 400)


def test_a_box_keeps_its_size_and_moves_off_its_target():
    found = texts(seeing("Find the cat.", '{"bbox": [100, 120, 220, 260]}'), "P.2")
    assert found
    for left, top, right, bottom in (json.loads(text)["bbox"] for text in found):
        assert (right - left, bottom - top) == (120, 140)
        assert left >= 220 or top >= 260
        assert right <= 800
        assert bottom <= 600


def test_a_crop_moves_without_a_change_of_size():
    tool = spec("crop", x="integer", y="integer", width="integer", height="integer")
    step = seeing("Read it.", call("crop", x=10, y=20, width=100, height=50), tools=[tool])
    assert arguments(step, "P.2")[0] == {"x": 120, "y": 20, "width": 100, "height": 50}
    assert propose(step, "A.1") == []


def test_an_element_becomes_a_listed_neighbour_wherever_the_step_names_it():
    reply = "Save is labelled 12, of 12 buttons.\nAction: Click [12]"
    step = seeing("Save it.", reply, ("page", "[12] Save [13] Cancel"))
    assert texts(step, "P.2") == ["Save is labelled 13, of 12 buttons.\nAction: Click [13]"]


def test_numbers_that_point_nowhere_are_no_grounding_error():
    assert propose(seeing("See the chart.", "The line ends at (3, 40)."), "P.2") == []
    assert propose(seeing("Add them.", call("add", x=3, y=40)), "P.2") == []
    assert propose(situation("Save it.", [("a", POINTS[0])]), "P.2") == []
