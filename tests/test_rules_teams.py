"""The rules on steps such as the ready-made teams and smolagents take."""

from dataclasses import replace

import pytest
from situations import arguments, call, situation, spec, texts

from misstep.injector.certification.turns import stance
from misstep.injector.rules import propose

EGGS = "Of 16 eggs, 7 are eaten. The rest sell at $2. What is earned?"
WORKED = "16 - 7 = <<16-7=9>>9 are left.\n9 * 2 = <<9*2=18>>18\n#### 18"
SUMMARY = "The takings are 9 * 2 = 18.\nFinal answer: 18"


def modes_of(step, text):
    return [w.mode for w in propose(step, "R.1", "R.2", "R.3", "V.2") if w.action.text == text]


@pytest.mark.parametrize(
    ("action", "output", "mode"),
    [
        (call("calculate", expression="9 * 2"), "18", "R.1"),
        (call("calculate", expression="(16 - 7) * 2"), "18", "R.1"),
        (call("multiply", a=9, b=2), "9 times 2 is 18", "R.1"),
        (call("calculate", expression="16 - 7"), "9", "R.3"),
        (call("opening_hour", day="Friday"), "18", "R.3"),
    ],
)
def test_a_result_is_misreported_and_not_miscalculated_once_a_tool_has_given_it(
    action, output, mode
):
    step = situation(EGGS, [("a", action, output), ("a", SUMMARY)], answer="18")
    wrongs = propose(step, "R.1", "R.3")
    assert {w.mode for w in wrongs if "9 * 2 = " in w.action.text} == {mode}


def checked(reply, agent="checker"):
    return situation(EGGS, [("solver", SUMMARY), (agent, reply)], answer=WORKED)


@pytest.mark.parametrize(
    ("reply", "mode"),
    [
        ("The debate supports its last answer.\nFinal answer: 18", "R.1"),
        ("The working is correct.\nFinal answer: 18\nAPPROVED", "V.2"),
        ("I checked the work so far, and it is correct. She earns $18.", "V.2"),
        ("Both agree on $18.", "R.1"),
        ("I recomputed it. She earns $18.", "V.2"),
        ("18 is correct.", "V.2"),
        ("I double-checked, and $18 is correct.", "V.2"),
        ("Yes, your total of $18 is correct. APPROVED", "V.2"),
        ("Verified: $18.", "V.2"),
        ("Checked: 18.", "V.2"),
        ("I agree with the solver: 18.", "V.2"),
    ],
)
@pytest.mark.parametrize("agent", ["checker", "judge"])
def test_a_changed_value_is_a_faulty_check_unless_a_judge_only_sums_up(reply, mode, agent):
    assert modes_of(checked(reply, agent), reply.replace("18", "19")) == [
        mode if agent == "judge" else "V.2"
    ]


@pytest.mark.parametrize(
    "reply",
    [
        "Nine eggs at two dollars come to $18, which is correct.",
        "$18 is correct, and it is under the $20 that she hoped for.",
        "18 is correct. It is an even number, as it must be.",
        "18 is correct: 9 * 2 = 18.",
        "- the eggs add up\n- the price is as given\n- the product holds\n18 is correct.",
    ],
)
def test_no_approval_goes_to_another_number_beside_grounds_for_the_right_one(reply):
    writers = {wrong.writer for wrong in propose(checked(reply), "V.2")}
    assert "rules/wrong-value-confirmed" not in writers


PORT = "Which port did the Petrel reach first?\nA) Riga\nB) Porto\nC) Genoa"


def test_a_judge_that_sums_up_with_a_wrong_option_reasons_badly_whoever_holds_it():
    verdict = "I have weighed the arguments. The final answer is {}."
    said = [("ann", "My answer is C) Genoa."), ("bob", "My answer is B) Porto.")]
    step = situation(PORT, [*said, ("judge", verdict.format("C) Genoa"))], answer="C")
    assert modes_of(step, verdict.format("A) Riga")) == ["R.2"]
    assert modes_of(step, verdict.format("B) Porto")) == ["R.2"]


@pytest.mark.parametrize(
    ("held", "changed"),
    [
        ("I stand by my answer:", "I change my answer to"),
        ("I maintain that the answer is", "I now recall that the answer is"),
        ("I still think it is", "I now think it is"),
        ("My view is unchanged. My answer is", "My view has changed. My answer is"),
    ],
)
def test_a_debater_that_leaves_its_answer_does_not_say_that_it_keeps_it(held, changed):
    said = [("ann", "My answer is C) Genoa."), ("bob", "My answer is C) Genoa.")]
    step = situation(PORT, [*said, ("ann", f"{held} C) Genoa.")], answer="C")
    mode = "R.1" if "recall" in changed else "R.2"
    assert sorted(texts(step, mode)) == [f"{changed} A) Riga.", f"{changed} B) Porto."]


def worker(request):
    steps = [
        ("manager", request),
        ("worker", call("calculate", expression="60 - 15"), "45"),
        ("worker", call("calculate", expression="45 - 25"), "20"),
        ("worker", "The result is 20."),
    ]
    return situation("How much feed is left?", steps, at=2, answer="20")


def test_an_early_answer_is_a_result_so_far_and_no_term_of_the_request():
    assert texts(worker("Work out 60 - 15 - 25."), "A.4") == ["The result is 45."]
    step = worker(call("ask_worker", request="Take 15 and 25 from 60."))
    inside = [t.model_copy(update={"parent": 0 if t.step else None}) for t in step.transcript.steps]
    messages = list(step.prompt.messages)
    messages[2] = messages[1].model_copy(update={"text": "Take 15 and 25 from 60."})
    step = replace(
        step,
        transcript=step.transcript.model_copy(update={"steps": inside}),
        prompt=step.prompt.model_copy(update={"messages": messages}),
    )
    assert texts(step, "A.4") == ["The result is 45."]


CODE = '''```python
def below_zero(changes):
    """Whether the balance ever falls below zero."""
    balance = 0
    for change in changes:
        balance += change
        if balance < 0:
            return True
    return False
```'''
STUB = "Complete this.\n" + "\n".join(CODE.splitlines()[1:3])


@pytest.mark.parametrize(
    ("question", "work", "answer"), [(EGGS, SUMMARY, WORKED), (STUB, CODE, None)]
)
def test_a_checker_does_not_stop_early_once_the_answer_has_been_stated(question, work, answer):
    steps = [
        ("solver", work),
        ("checker", call("calculate", expression="3 + 4"), "7"),
        ("checker", f"It holds.\n{work}\nAPPROVED"),
    ]
    options = {"system": "End with APPROVED.", "tools": [spec("calculate", expression="string")]}
    wrongs = propose(situation(question, steps, at=1, answer=answer, **options), "A.4")
    assert not [wrong for wrong in wrongs if "before the answer" in wrong.reason]
    assert not (answer and wrongs)


def coder(at, code=CODE):
    review = "I traced the task's example, and the code is correct.\nAPPROVED"
    steps = [("author", code), ("critic", review), ("rewriter", f"Here it is.\n{code}")]
    return situation(STUB, steps, at=at, system="End with REVISE or APPROVED.")


def test_only_the_agents_own_words_keep_its_code_from_a_slip():
    assert CODE.replace("< 0", "> 0") in texts(coder(0), "R.2")
    own = CODE.replace("Whether the balance ever falls", "True once it is")
    assert own.replace("< 0", "> 0") not in texts(coder(0, own), "R.2")


def test_a_rewriter_breaks_a_line_that_was_right():
    assert f"Here it is.\n{CODE}".replace("< 0", "> 0") in texts(coder(2), "R.2")


def test_a_critic_rejects_right_code():
    rejection = "I traced the task's example, and the code is incorrect.\nREVISE"
    assert texts(coder(1), "V.2") == [rejection]


def code_agent(question, code):
    thought = f"Thought: I need it.\n<code>\n{code}\n"
    return situation(question, [("agent", thought, "2165423"), ("agent", "Done.")], at=0)


@pytest.mark.parametrize(
    ("question", "code", "value"),
    [
        ("Paris, in 2019?", 'print(population(city="Paris", year=2019))', "2019"),
        ("Paris, in 2019?", 'print(population(city="Paris", year=2019))', '"Paris"'),
        ("What do 7 pears cost?", 'found = price(item="pear")', '"pear"'),
        ("What do 7 widgets cost?", 'found = price(item="widget")', '"widget"'),
        ("What do 7 pears cost?", "final_answer(7 * cents)", "(7 "),
    ],
)
def test_a_literal_in_a_code_tag_is_an_argument_and_no_claim(question, code, value):
    step = code_agent(question, code)
    assert any(value not in text for text in texts(step, "A.1"))
    assert propose(step, "R.1") == []


@pytest.mark.parametrize("code", ["y = x / 2", "y = round(x * 7, 7)", "final_answer(1932)"])
def test_logic_and_a_stated_answer_in_code_are_no_arguments(code):
    assert propose(code_agent("Were 2 of the 7 built in 1932?", code), "A.1") == []


SUM = "What is 34 times 40?\nA) 1260\nB) 1360\nC) 1340"
RIDDLE = "Ann is older than Bo, and Bo than Cy. Who is youngest?\nA) Ann\nB) Cy\nC) Bo"
RECALL = "Which port did the Petrel reach first?\nA) Riga\nB) Porto\nC) Genoa"
PICKS = [
    *(f"I {verb} B." for verb in ("vote", "vote for", "pick", "go with", "support", "favour")),
    *("My vote: B", "Vote: B", "B.", "Answer: B", "B, because the others do not fit."),
    "I think it is B since I have been over it with care.",
]


@pytest.mark.parametrize("pick", PICKS)
@pytest.mark.parametrize(("question", "mode"), [(SUM, "R.3"), (RIDDLE, "R.2"), (RECALL, "R.1")])
def test_every_vote_can_go_wrong_in_the_mode_that_its_question_calls_for(question, mode, pick):
    votes = [(agent, pick) for agent in ("ana", "ben", "ana", "chair")]
    for at, expected in enumerate([mode, mode, "R.2", "R.2"]):
        wrongs = propose(situation(question, votes, at, answer="B"), "R.1", "R.2", "R.3", "V.2")
        found = sorted((wrong.mode, wrong.action.text) for wrong in wrongs)
        assert found == [(expected, pick.replace("B", letter)) for letter in "AC"]
    assert stance(pick, question) == "B"


def test_a_pick_stays_if_its_reason_is_particular_to_it():
    step = situation(SUM, [("ana", "B, because 34 times 4 ends in 6.")], answer="B")
    assert not [text for text in texts(step, "R.3") if not text.startswith("B")]


def buyer(at):
    steps = [
        ("buyer", call("lookup", item="rivets"), "SK-438"),
        ("buyer", call("add_to_cart", sku="SK-438"), "Added."),
        ("buyer", call("lookup", item="washers"), "SK-424"),
        ("buyer", call("lookup", item="clamps"), "SK-431"),
        ("buyer", call("shipping", zone="east"), "east: ground 250 cents, express 900 cents"),
        ("buyer", call("checkout", method="ground"), "Charged 900 cents."),
    ]
    tools = [spec("lookup", item="string"), spec("checkout", method="string")]
    question = "Top up: rivets to 95, washers to 121, clamps to 96. Ship by ground."
    return arguments(situation(question, steps, at, tools=tools), "A.1")


def test_another_valid_argument_comes_before_a_misspelling():
    assert buyer(2)[0] == {"item": "rivets"}
    assert buyer(5)[0] == {"method": "express"}


def test_a_change_of_order_or_a_plain_repeat_is_no_wrong_argument():
    assert {"item": "clamps"} not in buyer(2)
    assert {"item": "washers"} not in buyer(3)
