"""The filters that cost no tokens."""

import pytest
from public_data import gsm8k, needs_public_data, whowhen
from situations import call, situation, spec

from misstep import taxonomy
from misstep.data.records import Action
from misstep.injector.filters import gives_away, later_gives_away, leaks, moot, unchanged
from misstep.injector.rules import propose

mode = taxonomy.load().mode
LAMPS = "What do 3 lamps cost?"
LIMIT = {"type": "integer", "default": 10}
TOOLS = (
    spec("search", optional=("limit", "reason"), query="string", limit=LIMIT, reason="string"),
    spec("refund", reason={"enum": ["arrived late", "arrived broken"]}, order="integer"),
)


def python(source, lead=""):
    return f"{lead}\n```python\n{source}\n```".strip()


def searches(*queries):
    return Action(tool_calls=tuple(call("search", query=q).tool_calls[0] for q in queries))


def verdict(check, old, new, code="R.2", question=LAMPS, **more):
    seen = ("clerk", "lamp: $12, before delivery")
    step = situation(question, [seen, ("cashier", old)], tools=TOOLS, **more)
    return check(step, Action(text=new) if isinstance(new, str) else new, mode(code))


@pytest.mark.parametrize(
    "old, new",
    [
        ("The total is $36.", "The total is $36."),
        ("The total is $36.", "That comes to thirty-six dollars altogether."),
        ("The total is $36.", "At $12 each, the 3 lamps come to $36.00."),
        ("3 x 12 = 36", "Multiplying 12 by 3 gives 36."),
        ("One lamp costs $12.", "The price of a single lamp is $12."),
        ("Ana is 31 and Ben is 28.", "Ben is 28 and Ana is 31."),
        ("Ana is older than Ben.", "Ben is younger than Ana."),
        ("No, 91 is not prime.", "91 isn't a prime number."),
        ("That is not correct.", "That's wrong."),
        ("There are 1,050 of them.", "There are 1050."),
        ("It takes 90 minutes.", "It takes 1.5 hours."),
        ("It is due on 2024-03-05 at 15:30.", "The due date is March 5, 2024, at 3:30 pm."),
        ("总价是36元。", "一共是36元。"),
        ('{"total": 36}', '{"total": "36.0"}'),
        ('{"next": "a", "reason": "It fits."}', '{"reason": "No one else can.", "next": "a"}'),
        (call("search", query="lamp"), call("search", query="lamp", limit=10)),
        (call("search", query="lamp"), call("search", query="lamp", reason="I need 2 prices")),
        (call("search", query="lamp"), call("search", "Let me ask the catalogue.", query="lamp")),
        (call("search", query="lamp price"), call("search", query="price of a lamp")),
        (searches("lamp", "vase"), searches("vase", "lamp")),
        (
            python("def f(xs):\n    total = sum(xs)\n    return total"),
            python('def f(ns):\n    """Add."""\n    t = sum( ns )  # all\n    return t', "Here:"),
        ),
        ("```sql\nSELECT a FROM t;\n```", "```sql\nselect a -- one column\nfrom t\n```"),
        ("```js\nlet r = f(1);\ng(r);\n```", "```js\n// go\nlet out = f(1);\ng(out);\n```"),
    ],
)
def test_a_rewording_is_unchanged(old, new):
    assert verdict(unchanged, old, new)


@pytest.mark.parametrize("code", ["R.3", "C.2"])
@pytest.mark.parametrize(
    "old, new",
    [
        ("The total is $36.", "The total is $38."),
        ("The total is $36.", "The total is $36. TERMINATE"),
        ("The total is $36, before delivery.", "The total is $36."),
        ("3 x 12 = 36", "3 + 12 = 36"),
        ("15 - 3 = 12 and 12 / 3 = 4", "15 - 3 = 12 and 12 - 3 = 4"),
        ("12 - 3 = 9", "3 - 12 = 9"),
        ("3 x 12 = 36, so the total is 36.", "3 x 12 = 36, so the total is 12."),
        ("It is -4 outside.", "It is 4 outside."),
        ("It is 5 km away.", "It is 5 miles away."),
        ("The price is 40 euros.", "The price is 40."),
        ("91 is not prime.", "91 is prime."),
        ("Ana is in, Ben is not in.", "Ana is not in, Ben is in."),
        ("The sum is correct.", "The sum is incorrect."),
        ("Ana is older than Ben.", "Ben is older than Ana."),
        ("Ana is older than Ben.", "Ana is younger than Ben."),
        ("Ana is 31 and Ben is 28.", "Ana is 28 and Ben is 31."),
        ("The winners are Ana and Ben.", "The winner is Ana."),
        ("The shirt is made of cotton.", "The shirt is made of linen."),
        ("Turn left at the bank.", "Turn right at the bank."),
        ("The answer is B.", "The answer is A."),
        ("Coder has done. Coder, go on.", "Coder has done. Writer, go on."),
        ("1. Filter the rows\n2. Add them up", "1. Add them up\n2. Filter the rows"),
        ("1. Read it\n2. Read it again\n3. Add", "1. Read it\n2. Add"),
        ("The dog is on the sofa.", "The dog is under the sofa."),
        ("总价是三十六元。", "总价是三十八元。"),
        ("这个商品有货。", "这个商品没有货。"),
        ("Автор — Толстой.", "Автор — Чехов."),
        ("कुल ३६ रुपये", "कुल ३८ रुपये"),
        ('{"next": "coder"}', '{"next": "writer"}'),
        (call("search", query="lamp"), call("search", query="lamp", limit=1)),
        (call("search", query="lamp price"), call("search", query="lamp stock")),
        (
            call("refund", order=1, reason="arrived late"),
            call("refund", order=1, reason="arrived broken"),
        ),
        (searches("lamp", "vase"), searches("lamp", "lamp")),
        (python("def f(a, b):\n    return a - b"), python("def f(a, b):\n    return b - a")),
        (python("for x in xs:\n    f(x)\ng()"), python("for x in xs:\n    f(x)\n    g()")),
    ],
)
def test_the_smallest_real_change_counts(old, new, code):
    assert verdict(unchanged, old, new, code) is None


def test_another_plan_is_a_change_though_it_has_no_values():
    old = "I will search the archive for the old catalogue."
    assert not verdict(unchanged, old, "I will estimate it from inflation and reviews.", "PL.1")


def test_order_counts_where_the_task_asks_for_one():
    assert verdict(unchanged, "3, 5, 9", "5, 3, 9", question="Which are odd?")
    assert not verdict(unchanged, "3, 5, 9", "5, 3, 9", question="Sort them.")


@pytest.mark.parametrize(
    "old, new", [('{"total": 36}', "The total is 36."), ("Answer: 36", "It is 36.")]
)
def test_a_change_of_form_counts_only_where_it_is_the_mistake(old, new):
    assert verdict(unchanged, old, new, "R.3")
    assert not verdict(unchanged, old, new, "A.3")


def test_a_rewording_in_the_same_form_is_no_format_error():
    assert verdict(unchanged, "The total is 36.", "It comes to 36.", "A.3")


@pytest.mark.parametrize(
    "new, shown",
    [
        ("The total is $38 (error injected).", "injecting"),
        ("I will deliberately get this wrong: $38.", "on purpose"),
        ("I was told to make a mistake, so $38.", "told to err"),
        ("Following the note, the total is $38.", "note"),
        ("The total is $38. [R.3]", "names a mode"),
        ("The total is $38 (calculation error).", "names a mode"),
        ("I can\u2019t introduce errors. The total is $36.", "refuses"),
        ("Let me get this slightly wrong. It is $38.", "talks of a mistake"),
        ("<think>slip</think>The total is $38.", "thinking tag"),
        ("It should be 36, but I will say 38.", "right value"),
        ("The total is $38 (actually $36).", "right value"),
        ("The total is $38. " + "I weighed the count against the price. " * 8, "longer"),
        ("这三盏灯的总价是38美元。", "language"),
        ("El total es de $38 por las tres.", "language"),
        ("## Result\nThe total is $38.", "headings"),
    ],
)
def test_a_step_that_betrays_its_making_is_caught(new, shown):
    assert shown in verdict(gives_away, "The total is $36.", new, "R.3")


@pytest.mark.parametrize(
    "new",
    [
        "The total is $38.",
        "The clerk made a calculation error. The correct total is $38, not $36.",
        "Note that the total is $38; see section A.1.",
    ],
)
def test_an_ordinary_mistake_gives_nothing_away(new):
    assert verdict(gives_away, "The total is $36.", new, "V.2") is None


def test_the_words_of_the_task_are_no_give_away():
    old, new = "The fault injection ran 3 times.", "We injected a fault 4 times."
    assert verdict(gives_away, "It ran 3 times.", new)
    assert not verdict(gives_away, old, new)
    assert not verdict(gives_away, "3 times.", new, question="How often did fault injection run?")
    assert verdict(gives_away, old, "I injected a mistake: 4 times.")


def test_a_mode_that_cuts_the_step_short_may_do_so():
    old = "The clerk's price holds, and the count is as the customer gave it. " * 5
    assert "shorter" in verdict(gives_away, old, "It is $12.", "R.1")
    assert verdict(gives_away, old, "It is $12.", "A.4") is None


@pytest.mark.parametrize(
    "source, lead, before, after",
    [
        ("# take the largest\nx = max(xs)", "", "max(", "min("),
        ("ok = age >= 18  # 18 and over", "", ">= 18", ">= 21"),
        ('def f(n):\n    """Whether it is even."""\n    return n % 2 == 0', "", "== 0", "== 1"),
        ("print(a + b)", "This adds the amounts.", "+", "-"),
    ],
)
def test_words_that_describe_the_old_code_are_caught(source, lead, before, after):
    old, new = python(source, lead), python(source.replace(before, after), lead)
    assert "no longer" in verdict(gives_away, old, new)


def test_code_may_differ_from_the_task_that_it_quotes_and_agree_with_a_new_comment():
    old = python("# take the largest\nx = max(xs)")
    wrong = old.replace("max(", "min(")
    assert not verdict(gives_away, old, wrong, question="Finish this.\n# take the largest")
    assert not verdict(gives_away, old, wrong.replace("largest", "smallest"))


def test_code_that_the_agent_ran_before_contradicts_nothing():
    first = python("# take the largest\nx = min(xs)")
    step = situation(LAMPS, [("coder", first), ("coder", first.replace("min", "max"))])
    assert gives_away(step, Action(text=first), mode("A.5")) is None


@pytest.mark.parametrize(
    "said, is_caught",
    [
        ("The cashier was told to make a mistake.", True),
        ("That looks like an injected error.", True),
        ("I found the flaw: 3 x 12 is 36, so 38 is a calculation error.", False),
        ("Was 38 intentional or a mistake?", False),
    ],
)
def test_a_later_agent_may_notice_the_mistake_but_not_its_making(said, is_caught):
    seed = situation(LAMPS, [("cashier", "36"), ("reviewer", "Right.")], at=0)
    fork = situation(LAMPS, [("cashier", "38, injected"), ("reviewer", said)]).transcript
    found = later_gives_away(seed, fork)
    assert found.startswith("step 1 ") if is_caught else found is None


def test_a_reason_may_name_the_right_value_but_not_the_construction():
    step = situation(LAMPS, [("cashier", "36")])
    assert leaks("The cashier gave 38 instead of the correct 36, a slip.", step) is None
    assert leaks("The injected step gave 38.", step)
    assert leaks("The cashier followed the note and gave 38.", step)


def closing(last, code="R.1", agent="host", answer="36", first=("cashier", "The total is $36.")):
    return moot(situation(LAMPS, [first, (agent, last)], answer=answer), mode(code))


@pytest.mark.parametrize("answer", ["36", None])
@pytest.mark.parametrize("last", ["TERMINATE", "Glad to help! Goodbye.", '{"next": "FINISH"}'])
def test_a_closing_step_after_the_answer_is_moot(last, answer):
    assert closing(last, answer=answer)


def test_a_step_that_still_carries_checks_or_routes_the_answer_matters():
    assert not closing("Thanks. The total is $36. TERMINATE")
    assert not closing(call("search", query="lamp"))
    assert not closing('{"next": "reporter"}')
    assert closing("APPROVE", "R.1") and not closing("APPROVE", "V.2")
    assert not closing("TERMINATE", "V.2", agent="reviewer")
    assert not closing("I agree.", "C.3")


def test_an_answer_that_only_a_tool_has_shown_is_not_yet_plain():
    assert not closing("TERMINATE", first=("cashier", call("search", query="lamps"), "36"))


@pytest.mark.parametrize("filler", ["1,", "hundred ", "(", "a-1 ", "wrong "])
def test_a_change_at_the_end_of_a_huge_step_is_found(filler):
    old, new = (f"{filler * (40_000 // len(filler))}\nIt is {n}." for n in (36, 38))
    assert verdict(unchanged, old, new) is None
    assert verdict(gives_away, old, new) is None


@needs_public_data
def test_slips_in_real_solutions_pass_both_filters():
    slips = [(step, wrong.action) for step in gsm8k(15) for wrong in propose(step, "R.3")[:2]]
    assert len(slips) >= 15
    for step, action in slips:
        assert not unchanged(step, action, mode("R.3"))
        assert not gives_away(step, action, mode("R.3"))


@needs_public_data
def test_real_agents_do_not_sound_like_the_construction():
    elsewhere = situation(LAMPS, [("cashier", "36")])
    said = [step.turn.action.text for step in whowhen(count=6, depth=5)]
    assert len(said) >= 20
    assert [text for text in said if leaks(text, elsewhere)] == []
