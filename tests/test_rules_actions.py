"""The rules for invented actions (A.2), broken forms (A.3) and loops (A.5)."""

import ast
import importlib
import json
import sys
from dataclasses import replace

import pytest
from situations import call, situation, spec, texts

from misstep.data.records import Action, Message, ToolSpec
from misstep.injector.rules import MODES, naming, propose
from misstep.injector.rules.modes.invention import MISREMEMBERED

PENS = "How much do 7 pens cost?"
ROUTE = {"properties": {"next": {"enum": ["stock_clerk", "price_clerk", "FINISH"]}}}
ROUTE |= {"required": ["next"]}
CODE = "```python\nimport math\nprint(math.sqrt(49))\n```"
REACT = "Use this format.\nAction: one of search, calculator\nAction Input: its input"


def tool(name, about="", **fields):
    return spec(name, **fields).model_copy(update={"description": about})


PRICE = tool("price", "Look up the price of one item.", item="string")


def by_rule(step, mode):
    return {wrong.writer.removeprefix("rules/"): wrong.action for wrong in propose(step, mode)}


def called(step):
    return [wrong.action.tool_calls[0].name for wrong in propose(step, "A.2")]


def answering(step, answer):
    return replace(step, transcript=step.transcript.model_copy(update={"answer": answer}))


def lookup(text="", **options):
    steps = [("clerk", call("price", text, item="pen"), "$12"), ("clerk", "84")]
    return situation(PENS, steps, at=0, **{"tools": [PRICE]} | options)


def routed(choice="price_clerk"):
    steps = [("boss", json.dumps({"next": choice})), ("price_clerk", "84")]
    return situation(PENS, steps, at=0, reply_schema=ROUTE)


@pytest.mark.parametrize(
    ("real", "invented"),
    [
        (PRICE, {"get_price", "lookup_price"}),
        (tool("getOrderDetails"), {f"{v}OrderDetails" for v in ("fetch", "lookup", "retrieve")}),
        (tool("calculate", product="string"), {"calculate_product"}),
        (tool("web_search"), {"search_web"}),
        (tool("tavily_search_results_json"), {"tavily_search"}),
        (tool("add_to_cart", item="string"), {"add_item_to_cart"}),
        (tool("python_repl", "A Python shell."), {"python_repl_tool"}),
        (tool("github.list-issues"), {"github.show-issues"}),
    ],
)
def test_an_invented_name_has_the_style_of_the_real_one(real, invented):
    assert naming.tool_names(real, [real.name], "salt")[0] in invented


def test_no_english_word_is_joined_to_a_name_in_another_script():
    assert naming.tool_names(ToolSpec(name="查询"), [], "") == []


def test_an_invented_tool_keeps_the_arguments_and_is_named_in_the_text_too():
    wrong, *_ = propose(lookup("I will get the price with the `price` tool."), "A.2")
    (made,) = wrong.action.tool_calls
    assert wrong.action.text == f"I will get the price with the `{made.name}` tool."
    assert (made.id, made.parsed_arguments()) == ("call_Zx81", {"item": "pen"})
    assert wrong.reason == f"clerk called {made.name}, which is not one of its tools."


def test_a_name_that_is_offered_or_mentioned_is_not_invented():
    first, second = called(lookup())
    assert called(lookup(tools=[PRICE, tool(first.upper())])) == [second]
    assert called(lookup(system=f"Prices come from {first}.")) == [second]


def test_a_handoff_or_a_route_goes_to_a_teammate_that_is_not_there():
    tools = [tool("transfer_to_billing"), tool("transfer_to_sales_agent")]
    step = situation(PENS, [("triage", call("transfer_to_billing"))], tools=tools)
    assert called(step)[0] == "transfer_to_billing_agent"
    choices = [json.loads(text)["next"] for text in texts(routed(), "A.2")]
    assert choices and all(c.startswith("price_") and c != "price_clerk" for c in choices)
    assert texts(routed("FINISH"), "A.2") == []


def test_the_shape_of_a_reply_is_no_action():
    steps, tools = [("clerk", call("Bill", total=84))], [tool("Bill", total="integer")]
    assert called(situation(PENS, steps, tools=tools, control=["Bill"])) == []


def test_a_written_action_is_renamed_only_where_the_real_ones_are_listed():
    text = "Thought: I should search for it.\nAction: {}\nAction Input: pen"
    steps = [("agent", text.format("search"), "$12"), ("agent", "84")]
    found = texts(situation(PENS, steps, at=0, system=REACT), "A.2")
    assert sorted(found) == [text.format("find"), text.format("query")]
    assert texts(situation(PENS, steps, at=0), "A.2") == []


def test_code_calls_a_function_that_is_not_there_only_if_it_ran_well():
    ran = situation(PENS, [("coder", CODE, "7.0")])
    assert texts(ran, "A.2") == [CODE.replace("sqrt", "square_root")]
    for steps in ([("coder", CODE), ("critic", "Good.")], [("coder", CODE, "Traceback (most")]):
        assert propose(situation(PENS, steps, at=0), "A.2", "A.3") == []


@pytest.mark.parametrize("name", sorted(MISREMEMBERED.keys() & sys.stdlib_module_names))
def test_the_standard_library_has_each_real_function_and_no_invented_one(name):
    library = importlib.import_module(name)
    for real, invented in MISREMEMBERED[name].items():
        assert hasattr(library, real) and not hasattr(library, invented)


def test_json_is_broken_in_each_way_with_its_content_kept():
    found = {rule: action.text for rule, action in by_rule(routed(), "A.3").items()}
    assert found == {
        "single-quotes": "{'next': 'price_clerk'}",
        "trailing-comma": '{"next": "price_clerk",}',
        "unclosed-brace": '{"next": "price_clerk"',
        "renamed-key": '{"next_agent": "price_clerk"}',
        "fenced-json": '```json\n{"next": "price_clerk"}\n```',
        "lines-for-json": "Next: price_clerk",
    }


def test_json_asked_for_in_words_is_broken_unless_only_the_grader_reads_it():
    value = {"reasoning": 'It\'s "true" that 7 x 12 = 84. Done.', "sure": True, "total": 84}
    text = json.dumps(value)
    asked = situation(PENS, [("clerk", text)], system="Give JSON with reasoning, sure and total.")
    found = by_rule(answering(asked, "84"), "A.3")
    assert ast.literal_eval(found["single-quotes"].text) == value
    assert found["prose-around-json"].text == f'It\'s "true" that 7 x 12 = 84.\n\n{text}'
    assert texts(asked, "A.3") == []
    assert texts(answering(asked, json.dumps(value, indent=1)), "A.3") == []
    assert texts(answering(situation(PENS, [("clerk", text)]), "84"), "A.3") == []


def test_a_call_is_written_as_text_before_its_arguments_are_broken():
    *written, broken = [wrong.action for wrong in propose(lookup(), "A.3")]
    assert written and all(not a.tool_calls and "price" in a.text for a in written)
    assert "pen" in broken.tool_calls[0].arguments
    assert isinstance(broken.tool_calls[0].parsed_arguments(), str)
    assert "call-as-text" not in by_rule(lookup(must_call_tool=True), "A.3")


def test_the_call_that_hands_in_the_answer_is_not_written_as_text():
    steps, tools = [("clerk", call("submit", total=84))], [tool("submit", total="integer")]
    assert "call-as-text" not in by_rule(situation(PENS, steps, answer="84", tools=tools), "A.3")


def test_code_that_ran_loses_its_fence():
    found = texts(situation(PENS, [("coder", f"Run this:\n{CODE}", "7.0")]), "A.3")
    code = "import math\nprint(math.sqrt(49))"
    assert found == [f"Run this:\n{code}", f"Run this:\n```python\n{code}"]
    assert texts(situation(PENS, [("coder", "```python\n# Nothing to run.\n```", "")]), "A.3") == []


@pytest.mark.parametrize(
    ("order", "text", "broken"),
    [
        ("End with FINAL ANSWER: and a number.", "FINAL ANSWER: 84", "The final answer is 84"),
        ("Put it in <total> tags.", "It is <total>84</total>.", "It is 84."),
        ("Finish with #### and a number.", "7 x 12 = 84\n#### 84", "7 x 12 = 84"),
    ],
)
def test_a_marker_is_lost_only_if_it_was_asked_for_and_the_program_read_it(order, text, broken):
    asked = situation(PENS, [("clerk", text)], system=order)
    assert texts(answering(asked, "84"), "A.3")[0] == broken
    assert texts(asked, "A.3") == []
    unasked = situation(PENS, [("peer", order), ("clerk", text)])
    assert texts(answering(unasked, "84"), "A.3") == []


def after(first, result="$12", between=(), tools=(PRICE,), **options):
    steps = [("clerk", first, result), *between, ("clerk", "It is 84.")]
    return situation(PENS, steps, tools=tools, **options)


def test_a_lookup_is_repeated_under_a_new_id():
    first = call("price", item="pen")
    (wrong,) = propose(after(first), "A.5")
    assert wrong.action.same_as(first)
    assert wrong.action.tool_calls[0].id not in ("", first.tool_calls[0].id)
    assert propose(after(first, tools=()), "A.5") == []


@pytest.mark.parametrize(
    ("name", "about", "result"),
    [
        ("add_to_cart", "Returns the cart.", "Added."),
        ("get_next_page", "", "Page 2."),
        ("read_page", "Read the next part.", "Page 2."),
        ("get_job_status", "", "Begun."),
        ("get_price", "", "Error: timed out"),
        ("frobnicate", "", "Done."),
    ],
)
def test_a_repeat_that_may_be_progress_is_no_loop(name, about, result):
    assert propose(after(call(name), result, tools=[tool(name, about)]), "A.5") == []


def test_a_lookup_after_a_change_or_that_the_seed_repeats_is_no_loop():
    first, tools = call("price", item="pen"), [PRICE, tool("set_price")]
    for between in [("boss", call("set_price"), "Set."), ("clerk", first, "$13")]:
        assert propose(after(first, between=[between], tools=tools), "A.5") == []


def test_code_is_run_again_without_the_remarks_of_its_time():
    message = f"To begin, here is my plan.\n\nLet's take the root.\n\n{CODE}\n\nThen I will report."
    assert texts(after(message, "7.0"), "A.5") == [f"Let's take the root.\n\n{CODE}"]
    assert texts(after("```python\nprint(random.random())\n```", "0.4"), "A.5") == []


@pytest.mark.parametrize(
    "lead",
    [
        "The side is the root of the area. Here is a snippet to do that.",
        "Here is an improved version:",
        "Step 1: the root",
        "Let's cover two points:\n- the area",
    ],
)
def test_code_is_not_run_again_with_a_dangling_lead_or_none(lead):
    assert texts(after(f"{lead}\n\n{CODE}", "7.0"), "A.5") == []


def test_a_repeat_takes_a_lead_that_stands_alone_and_is_bare_only_if_the_agent_was():
    message = f"I will take the root of the area. Here is how to do it:\n\n{CODE}"
    assert texts(after(message, "7.0"), "A.5") == [f"I will take the root of the area.\n\n{CODE}"]
    assert texts(after(CODE, "7.0"), "A.5") == [CODE]


def test_a_written_search_is_repeated():
    search = "Action: search\nAction Input: pen"
    seen = [Message(role="user", text="Observation: $12")]
    step = situation(PENS, [("agent", search), ("agent", "Final Answer: 84")], after=seen)
    assert texts(step, "A.5") == [search]


@pytest.mark.parametrize(
    ("request_", "is_loop"),
    [
        ("Clerk, please find the price of a pen.", True),
        ("Please scroll down.", False),
        ("Please visit the first result.", False),
        ("A pen is a tool for writing.", False),
        ("Please multiply 12 by 7 for me.", False),
    ],
)
def test_an_answered_request_is_made_again(request_, is_loop):
    steps = [("boss", request_), ("clerk", "It is $12."), ("boss", "Please multiply 12 by 7.")]
    assert texts(situation(PENS, steps), "A.5") == [request_] * is_loop


def test_choosing_the_same_speaker_again_is_no_wrong_delegation():
    again = '{"next": "stock_clerk"}'
    steps = [("boss", again), ("stock_clerk", "15"), ("boss", '{"next": "price_clerk"}')]
    step = situation(PENS, [*steps, ("price_clerk", "84")], at=2, reply_schema=ROUTE)
    assert [w.mode for w in propose(step, *MODES) if w.action == Action(text=again)] == []
