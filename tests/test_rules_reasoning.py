"""The rules for R.2, R.4 and PL.1."""

import json

import pytest
from situations import arguments, call, examples, situation, spec, texts

from misstep.injector.rules import MODES, propose

EGGS = "Ana had 12 eggs and broke 5. She sells eggs at $3. What does she earn?"
CHEAPEST = "Which hotel is the cheapest?"
RATES = "Alder Inn: $95\nBirch Lodge: $80\nCedar House: $120"
PICK = "The cheapest is Birch Lodge, at $80."
GROWTH = "By how much did sales grow in Lyon?"


def said(text, question=EGGS, before=()):
    return situation(question, [*before, ("solver", text)])


def picking(text=PICK, table=RATES, question=CHEAPEST, before=()):
    return situation(question, [*before, ("scout", call("rates"), table), ("scout", text)])


def opening(action, question=GROWTH, before=(), **options):
    steps = [*before, ("planner", action), ("analyst", "It is 41.")]
    return situation(question, steps, at=len(before), answer="41", **options)


def fenced(code):
    return f"```python\n{code}\n```"


def numbered(*stages):
    return "\n".join(f"{number}. {stage}" for number, stage in enumerate(stages, 1))


# R.2


def test_the_wrong_operation_is_done_correctly_and_carried_through():
    step = said("She has 12 - 5 = 7 eggs.\nShe earns 7 * 3 = $21.")
    (first,) = propose(step, "R.2")
    assert first.action.text == "She has 12 + 5 = 17 eggs.\nShe earns 17 * 3 = $51."
    assert first.reason == 'solver added in "12 + 5 = 17" where it should have subtracted.'


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("12 times 3 is 36.", "12 divided by 3 is 4."),
        (r"Bo has \(12 \times 3 = 36\).", r"Bo has \(12 \div 3 = 4\)."),
        ('{"working": "12 - 5 = 7", "eggs": 7}', '{"working": "12 + 5 = 17", "eggs": 17}'),
    ],
)
def test_the_other_operation_is_written_in_the_same_hand(text, wrong):
    question = "Ana had 12 eggs and broke 5. Bo has 3 times as many as she had."
    assert texts(said(text, question), "R.2")[0] == wrong


def test_a_bare_sum_after_worked_examples_gets_the_other_operation():
    shown = examples(("Add 2 to 14.", "14 + 2 = 16"))
    step = situation("Add 3 to the stock of 19.", [("accountant", "19 + 3 = 22")], before=shown)
    assert texts(step, "R.2") == ["19 - 3 = 16"]


@pytest.mark.parametrize(
    "text",
    [
        "She has 12 - 5 = 7 eggs left.",
        "Subtract the broken ones.\nNow we can see what she has.\nShe has 12 - 5 = 7 eggs.",
        "Remaining eggs:\n\\[\n12 - 5 = 7\n\\]",
        "Eggs = had - broken = 12 - 5 = 7",
        "She has 12 - 5 = 7 eggs.\nThat is enough for the order.",
        "She works 3 * 60 = 180 minutes.",
        "She has 5 + 12 = 17 eggs.",
    ],
)
def test_a_sum_is_left_alone_where_the_step_would_not_make_sense(text):
    assert texts(said(text), "R.2") == []


def test_a_sum_that_a_peer_set_up_is_not_the_agents_reasoning():
    assert texts(said("12 - 5 = 7", before=[("lead", "Work out 12 - 5.")]), "R.2") == []


def test_two_sums_with_one_result_do_not_spoil_each_other():
    text = "There are 60 - 40 = 20 cows.\nHens have 40 * 2 = 80 legs.\nCows have 20 * 4 = 80 legs."
    wrongs = texts(said(text, "Of 60 animals, 40 are hens. Count the legs."), "R.2")
    assert all("40 * 2 = 80" in wrong for wrong in wrongs)


@pytest.mark.parametrize(
    "table",
    [
        RATES,
        "Alder Inn costs $95, Birch Lodge costs $80, and Cedar House costs $120.",
        "| Hotel | Rate |\n|---|---|\n| Alder Inn | 95 |\n| Birch Lodge | 80 |\n"
        "| Cedar House | 120 |",
        '{"Alder Inn": 95, "Birch Lodge": 80, "Cedar House": 120}',
        "[{'name': 'Alder Inn', 'rate': 95, 'stars': 2}, {'name': 'Birch Lodge', 'rate': 80, "
        "'stars': 3}, {'name': 'Cedar House', 'rate': 120, 'stars': 4}]",
    ],
)
def test_a_wrong_pick_keeps_the_aim_and_a_misreading_changes_it(table):
    step = picking(table=table)
    assert texts(step, "R.2") == [
        "The cheapest is Alder Inn, at $95.",
        "The cheapest is Cedar House, at $120.",
    ]
    assert texts(step, "R.4") == ["The most expensive is Cedar House, at $120."]


def test_a_recital_of_the_options_stays_true():
    assert texts(picking(f"{RATES}\n{PICK}"), "R.2")[0] == (
        f"{RATES}\nThe cheapest is Alder Inn, at $95."
    )


def test_a_comparison_is_reversed_with_its_figures():
    step = picking("Birch Lodge ($80) is cheaper than Alder Inn ($95).", RATES.rpartition("\n")[0])
    assert texts(step, "R.2") == ["Alder Inn ($95) is cheaper than Birch Lodge ($80)."]


@pytest.mark.parametrize(
    "step",
    [
        picking(f"{PICK} Three nights come to $240."),
        picking(f"{PICK} Cedar House has a view."),
        picking(f"{PICK} It stands by the lake."),
        picking(f"Go with Birch Lodge. {PICK}"),
        picking(f"{PICK} It has a pool.", RATES.replace("$80", "$80, pool")),
        picking("The cheapest open one is Alder Inn, at $95."),
        picking(before=[("lead", "Birch Lodge looks cheapest.")]),
        picking(table="Alder Inn: $80\nBirch Lodge: $80"),
        picking(table="Alder Inn: -$95\nBirch Lodge: $80"),
    ],
)
def test_a_pick_is_left_alone_where_another_would_not_fit(step):
    assert propose(step, "R.2", "R.4") == []


@pytest.mark.parametrize(
    ("line", "wrong"),
    [
        ("return [x for x in xs if x < k]", "return [x for x in xs if x > k]"),
        ("return [x for x in xs if x < k]", "return [x for x in xs if x <= k]"),
        ("return max(xs) * k", "return min(xs) * k"),
        ("return sorted(xs, reverse=True)[k]", "return sorted(xs, reverse=False)[k]"),
        ("return k.isdigit() and ok(xs)", "return k.isdigit() or ok(xs)"),
        ("return any(xs)", "return all(xs)"),
        ("return sum(range(1, k + 1))", "return sum(range(1, k))"),
        ("return k % 2 == 0", "return k % 2 != 0"),
    ],
)
def test_code_gets_one_slip_of_logic(line, wrong):
    step = said(fenced(f"def f(xs, k):\n    {line}"), "Write f.")
    assert fenced(f"def f(xs, k):\n    {wrong}") in texts(step, "R.2")


def test_code_passed_to_a_tool_changes_under_r2_alone():
    code = "xs = load()\ny = max(xs)\n"
    step = situation(
        "Go.", [("coder", call("run", code=code), "7")], tools=[spec("run", code="string")]
    )
    assert arguments(step, "R.2") == [{"code": code.replace("max", "min")}]
    assert not any("min" in found["code"] for found in arguments(step, "A.1"))


@pytest.mark.parametrize(
    "text",
    [
        fenced("# The one that we want\ny = max(xs)"),
        fenced('def f(xs):\n    """The largest of them."""\n    return max(xs)'),
        fenced("highestScore = max(xs)"),
        "This finds the biggest.\n" + fenced("y = max(xs)"),
        fenced("y = max([1, 2])") + "\nThe result is 2.",
        fenced("while n > 0:\n    n -= 1"),
        fenced("assert y > 0"),
        fenced("y = row and row[0]"),
        fenced("y = max(xs"),
        fenced("y = " + "(" * 5000),
    ],
)
def test_code_is_left_alone_where_the_step_would_give_the_change_away(text):
    assert texts(said(text, "Write it."), "R.2") == []


# R.4


def test_the_misread_word_changes_throughout_a_brief_and_its_call():
    question = "When was the longest bridge in Oslo built?"
    action = call("search", "Let me find the longest bridge.", query="longest bridge Oslo")
    (wrong,) = propose(opening(action, question), "R.4")
    assert wrong.action.text == "Let me find the shortest bridge."
    assert wrong.action.tool_calls[0].parsed_arguments() == {"query": "shortest bridge Oslo"}
    assert '"shortest" where it says "longest"' in wrong.reason


def test_another_quantity_is_asked_for():
    step = opening("We need to work out the average wage.", "What is the average wage?")
    assert texts(step, "R.4") == ["We need to work out the median wage."]


def test_an_everyday_word_changes_only_where_it_is_the_questions():
    step = opening("First, find the first song on the album.", "How long is the first song?")
    assert texts(step, "R.4") == ["First, find the last song on the album."]


def test_a_set_phrase_is_not_misread():
    step = opening("Let me round it to the nearest ten.", "Give the wage to the nearest ten.")
    assert texts(step, "R.4") == []


@pytest.mark.parametrize(
    ("action", "before"),
    [
        (call("search", query="longest bridge"), []),
        ("Find the longest bridge.", [("lead", "We want the longest one.")]),
        ("The longest bridge is Nordby.", []),
        ("Sort by length, descending, to find the longest bridge.", []),
        ("Find the longest bridge: the one with the greatest span.", []),
        ("Find the longest bridge.\n" + fenced("y = spans[-1]"), []),
        ("You asked: How old is the longest bridge? Let me find the longest bridge.", []),
    ],
)
def test_no_misreading_where_the_step_would_be_of_another_mode_or_at_odds(action, before):
    assert propose(opening(action, "How old is the longest bridge?", before), "R.4") == []


# PL.1

LOCATE, FETCH = "Find the Lyon branch code.", "Fetch the sales figures."
COMPUTE, REPORT = "Calculate the growth in sales.", "Report the growth."


def test_a_plan_loses_or_misplaces_the_stage_that_gets_its_data_and_is_renumbered():
    step = opening(f"Plan:\n{numbered(LOCATE, FETCH, COMPUTE, REPORT)}\n\nLet's begin.")
    assert texts(step, "PL.1") == [
        f"Plan:\n{numbered(LOCATE, COMPUTE, REPORT)}\n\nLet's begin.",
        f"Plan:\n{numbered(LOCATE, COMPUTE, FETCH, REPORT)}\n\nLet's begin.",
    ]


def test_sub_points_go_with_their_stage_and_no_word_points_back_at_it():
    plan = (
        "### Step 1: Fetch sales\n- Use the ledger.\n\n"
        "### Step 2: Compute growth\n- Compare the fetched sales.\n\n### Step 3: Report"
    )
    assert texts(opening(plan), "PL.1")[0] == (
        "### Step 1: Compute growth\n- Compare the sales.\n\n### Step 2: Report"
    )


@pytest.mark.parametrize(
    "form",
    [
        lambda *stages: json.dumps({"steps": stages}, indent=2),
        lambda *stages: json.dumps([{"step": n, "task": s} for n, s in enumerate(stages, 1)]),
        lambda *stages: json.dumps({"plan": numbered(*stages)}),
        lambda *stages: "\n".join(f"- {stage}" for stage in stages),
    ],
)
def test_a_plan_keeps_its_form(form):
    wrongs = texts(opening(form(FETCH, COMPUTE, REPORT)), "PL.1")
    assert wrongs == [form(COMPUTE, REPORT), form(COMPUTE, FETCH, REPORT)]


def test_a_plan_may_be_the_argument_of_a_call():
    step = opening(call("Plan", steps=[FETCH, COMPUTE, REPORT]), control=["Plan"])
    assert arguments(step, "PL.1")[0] == {"steps": [COMPUTE, REPORT]}


@pytest.mark.parametrize(
    "plan",
    [
        numbered(FETCH, "Calculate the growth in these sales.", REPORT),
        numbered(FETCH, COMPUTE, "Report the result of step 2."),
        numbered(FETCH, COMPUTE, REPORT) + "\n\nanalyst, please start on the figures.",
        numbered(FETCH, COMPUTE, REPORT) + f"\n\nTasks:\n- {FETCH}\n- {COMPUTE}",
        numbered("If needed, fetch the sales figures.", COMPUTE, REPORT),
        numbered(FETCH, "Verify the sales figures.", REPORT),
        numbered(FETCH, "Look up last year's sales and calculate the growth.", REPORT),
        numbered("Lyon sales rose.", "Nice sales fell.", "Metz sales held."),
    ],
)
def test_a_plan_is_left_alone_where_it_would_still_work_or_show_a_seam(plan):
    assert texts(opening(plan), "PL.1") == []


def test_a_plan_that_the_agent_was_handed_is_not_its_own():
    plan = numbered(FETCH, COMPUTE, REPORT)
    assert texts(opening(plan, before=[("lead", plan)]), "PL.1") == []


@pytest.mark.parametrize(
    "step",
    [picking(), said("She has 12 - 5 = 7 eggs."), opening(numbered(FETCH, COMPUTE, REPORT))],
)
def test_no_action_is_proposed_under_a_second_mode(step):
    ours = {wrong.action.render() for wrong in propose(step, "R.2", "R.4", "PL.1")}
    others = propose(step, *(mode for mode in MODES if mode not in ("R.2", "R.4", "PL.1")))
    assert ours and not ours & {wrong.action.render() for wrong in others}
