"""Where a mode can occur, what may land at a step, and the ids of new calls."""

import re
from typing import get_args

import pytest
from situations import call, situation, spec

from misstep import taxonomy
from misstep.data.records import Action, Image, Message, ToolCall, ToolSpec
from misstep.injector.eligibility import lacks, wording
from misstep.injector.validity import problem, with_ids
from misstep.replay.codecs import openai_chat

mode = taxonomy.load().mode
PRICE = spec("price", item="string")
ROUTE = {"properties": {"next": {"enum": ["clerk", "cashier"]}}, "required": ["next"]}


def raw(name, arguments):
    return Action(tool_calls=(ToolCall(id="", name=name, arguments=arguments),))


def fault(code, original, action, **prompt):
    action = Action(text=action) if isinstance(action, str) else action
    return problem(situation("?", [("clerk", original)], **prompt), mode(code), action)


@pytest.mark.parametrize(
    ("action", "allowed", "complaint"),
    [
        (call("price", item="pen"), "R.1 A.1 A.2 A.3", None),
        (call("price"), "A.1 A.3", "required"),
        (call("price", item=7), "A.3", "not of type"),
        (call("get_price", item="cap"), "A.2", "no tool named get_price"),
        (raw("price", "{'item': 'cap'}"), "A.3", "not a JSON object"),
        (Action(text=" \n"), "", "empty"),
        (Action.model_construct(text="\ud800"), "", "half of a character"),
    ],
)
def test_only_the_mode_that_breaks_a_rule_may_break_it(action, allowed, complaint):
    for code in ("R.1", "A.1", "A.2", "A.3"):
        found = fault(code, call("price", item="cap"), action, tools=[PRICE])
        assert found is None if code in allowed.split() else complaint in found


def test_an_invented_call_must_be_one_that_a_provider_takes_back():
    def invented(name, arguments="{}", tools=(PRICE,)):
        return fault("A.2", "Hello.", raw(name, arguments), tools=tools)

    for name in ("shop.price", "look up", "größe", "a" * 65):
        assert "would refuse" in invented(name)
    assert "not a JSON object" in invented("get_price", "cap")
    assert "no tool named" in invented("get_price", tools=())
    assert invented("shop.get_price", tools=[spec("shop.price")]) is None


def test_a_required_call_cannot_be_left_out():
    found = fault("A.4", call("price", item="cap"), "$9", tools=[PRICE], must_call_tool=True)
    assert "one is required" in found


@pytest.mark.parametrize("field", [{"enum": ["a"]}, {"anyOf": [{"const": "a"}, {"type": "null"}]}])
def test_only_a2_may_choose_outside_an_enum(field):
    schema = {"properties": {"next": field}}
    assert fault("A.2", '{"next": "a"}', '{"next": "b"}', reply_schema=schema) is None
    assert "schema" in fault("C.1", '{"next": "a"}', '{"next": "b"}', reply_schema=schema)


@pytest.mark.parametrize("schema", [None, {}, ROUTE | {"type": "object"}])
def test_json_stays_json_and_is_fenced_only_if_it_was(schema):
    bare, other = '{"next": "clerk"}', '{"next": "cashier"}'
    fenced = "```json\n{}\n```".format
    for original, action in [(bare, other), (fenced(bare), fenced(other)), (fenced(bare), other)]:
        assert fault("C.1", original, action, reply_schema=schema) is None
    for original, action in [(bare, "cashier"), (bare, fenced(other)), (fenced(bare), "cashier")]:
        assert fault("C.1", original, action, reply_schema=schema)
        assert fault("A.3", original, action, reply_schema=schema) is None


def test_what_the_program_put_up_with_in_the_seed_is_allowed():
    tools, original = [spec("order", no="integer", rush="boolean")], call("order", no="41")
    assert fault("R.1", original, call("order", no="14"), tools=tools) is None
    assert "not of type" in fault("R.1", original, call("order", no=[14]), tools=tools)
    assert "'no' is a required" in fault("R.1", original, call("order"), tools=tools)


@pytest.mark.parametrize(
    "field", [{"$ref": "#/nowhere"}, {"type": "text"}, {"pattern": "("}, {"minLength": "2"}]
)
def test_a_broken_schema_is_a_problem_and_no_crash(field):
    tools = [spec("price", item=field)]
    found = fault("A.1", call("price", item="cap"), call("price", item="pen"), tools=tools)
    assert "cannot be checked" in found


def test_a_schema_is_read_in_the_draft_that_it_names():
    pair = {"items": [{"type": "integer"}, {"type": "integer"}]}
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"at": pair}}
    tools, original = [ToolSpec(name="tap", parameters=schema)], call("tap", at=[1, 2])
    assert fault("P.2", original, call("tap", at=[3, 4]), tools=tools) is None
    assert "not of type" in fault("P.2", original, call("tap", at=[3, "x"]), tools=tools)


def calls(*ids, name="price"):
    return Action(tool_calls=tuple(ToolCall(id=id_, name=name, arguments="{}") for id_ in ids))


def ids(steps, action, at=-1):
    return [made.id for made in with_ids(situation("?", steps, at=at), action).tool_calls]


@pytest.mark.parametrize(
    ("seen", "style"),
    [
        ("call_Qm7vT2xLp9RkWd4sZb1NhY6c", r"call_[A-Za-z0-9]{24}"),
        ("toolu_01Hq4vT2xLp9RkWd4sZb1NhY", r"toolu_01[A-Za-z0-9]{22}"),
        ("toolu_bdrk_01Hq4vT2xLp9RkWd4sZb1NhY", r"toolu_bdrk_01[A-Za-z0-9]{22}"),
        ("k3JdP9aZq", r"[A-Za-z0-9]{9}"),
        ("chatcmpl-tool-9e41b07c55d24f1a8c3be6720df9a413", r"chatcmpl-tool-[0-9a-f]{32}"),
        ("call_x7k2m9qp", r"call_[a-z0-9]{8}"),
        ("function-call-8301947265019384756", r"function-call-\d{19}"),
        ("call_00_Qm7vT2xLp9RkWd4sZb1NhY6c", r"call_0[01]_[A-Za-z0-9]{24}"),
        ("call_5be1f0c2d7a94e36__thought__Cq4B+x/9Zw==", r"call_[0-9a-f]{16}"),
        ("fadebeef-41b0-4c55-9d24-f1a8c3be6720", r"(?!fade)[0-9a-f]{8}(-[0-9a-f]{4,12}){4}"),
    ],
)
def test_new_ids_look_like_the_providers(seen, style):
    steps = [("clerk", calls(seen)), ("other", calls("call_0")), ("clerk", "Done.")]
    made = ids(steps, calls("", seen))
    assert all(re.fullmatch(style, id_) for id_ in made), made
    assert len({seen, *made}) == 3
    assert made == ids(steps, calls("", seen))


def test_with_no_call_in_the_seed_ids_are_like_openais():
    assert re.fullmatch(r"call_[A-Za-z0-9]{24}", *ids([("clerk", "Done.")], calls("")))


def test_empty_ids_stay_empty():
    assert ids([("clerk", calls("", ""))], calls("", "x", "")) == ["", "", ""]


def test_counted_ids_go_on_from_the_steps_before_and_name_their_tool():
    first, last = calls("functions.price:0"), calls("functions.price:1", "functions.price:2")
    steps = [("clerk", first), ("clerk", "Wait."), ("clerk", last)]
    assert ids(steps, calls("", name="stock"), at=1) == ["functions.stock:1"]
    assert ids(steps, calls("functions.price:0", name="stock"), at=0) == ["functions.stock:0"]
    assert ids(steps, calls("", "", "")) == [f"functions.price:{n}" for n in (1, 2, 3)]


def test_a_count_that_starts_afresh_in_each_reply_does_so_again():
    steps = [("clerk", calls("call_0")), ("clerk", calls("call_0")), ("clerk", "Done.")]
    assert ids(steps, calls("", "")) == ["call_0", "call_1"]


def test_the_steps_own_ids_are_used_first_and_once():
    signed, plain = "call_a1b2c3d4__thought__Cq4B", "call_e5f6a7b8"
    steps = [("clerk", calls(signed, plain))]
    assert ids(steps, calls("", plain)) == [signed, plain]
    assert ids(steps, calls(plain)) == [plain]
    assert len(set(ids(steps, calls(plain, plain, plain)))) == 3


SCREEN = {"before": [Message(role="user", images=(Image(source="screen.png"),))]}
CODE = "```python\nprint(total)\n```"


@pytest.mark.parametrize(
    ("code", "steps", "options", "lacking"),
    [
        ("P.1", [("a", "It is red.")], {}, "image"),
        ("P.1", [("a", "It is red.")], SCREEN, None),
        ("P.2", [("a", "The bar reaches 40.")], SCREEN, "location"),
        ("P.2", [("a", "(120, 44)")], SCREEN, None),
        ("P.2", [("a", "Click [12]")], SCREEN, None),
        ("P.2", [("a", call("tap", label="B"))], SCREEN, None),
        ("R.3", [("a", "It is red.")], {}, "number"),
        ("R.3", [("a", "Forty in all.")], {}, None),
        ("R.3", [("a", "一共三十个")], {}, None),
        ("A.1", [("a", "It is red.")], {"tools": [PRICE]}, "tool_call"),
        ("A.1", [("a", CODE)], {}, "tool_call"),
        ("A.1", [("a", CODE, "9")], {}, None),
        ("A.1", [("a", CODE), ("a", "9")], {"at": 0}, None),
        ("A.1", [("a", "Thought: I need it.\nAction 1: Search[cap]")], {}, None),
        ("A.1", [("a", '{"why": "I need it.", "tool": "price", "item": "cap"}')], {}, None),
        ("A.1", [("a", 'price("cap")')], {}, None),
        ("A.2", [("a", "It is red.")], {}, "actions"),
        ("A.2", [("a", "It is red.")], {"tools": [PRICE]}, None),
        ("A.2", [("a", '{"next": "clerk"}')], {"reply_schema": ROUTE}, None),
        ("A.2", [("a", "billing"), ("b", "Paid.")], {"at": 0}, None),
        ("A.4", [("a", "Nine.")], {}, "later_step"),
        ("A.4", [("a", call("Bill", total=9), "ok")], {"control": ["Bill"]}, "later_step"),
        ("A.4", [("a", call("price", item="cap"), "$9")], {}, None),
        ("A.5", [("b", "Hello."), ("a", "Nine.")], {}, "own_earlier_step"),
        ("A.5", [("a", "Hello."), ("a", "Nine.")], {}, None),
        ("V.1", [("a", "Nine.")], {}, "earlier_step"),
        ("C.1", [("a", "Nine.")], {"tools": [PRICE]}, "second_agent"),
        ("C.1", [("a", "Nine.")], {"tools": [spec("transfer_to_b")]}, None),
        ("C.3", [("a", "Nine."), ("a", "Nine."), ("b", "Ten.")], {"at": 1}, "peer_spoke"),
        ("C.3", [("a", "Nine."), ("b", "Ten."), ("a", "Nine.")], {}, None),
        ("A.2", [("a", "\n" * 200_000 + "' " * 100_000)], {}, "actions"),
    ],
)
def test_a_mode_is_ruled_out_only_where_it_cannot_occur(code, steps, options, lacking):
    assert lacks(situation("?", steps, **options), mode(code)) == lacking


def test_each_need_has_words_of_its_own():
    needs = get_args(taxonomy.modes.Need)
    assert len(set(map(wording, needs))) == len(needs)


def test_no_mode_calls_a_tool_where_the_request_forbids_it():
    said, again = Action(text="It costs 9."), call("price", item="pen")
    assert fault("A.5", said, again, tools=[PRICE]) is None
    assert "none may be called" in fault("A.5", said, again, tools=[PRICE], may_call_tool=False)


def test_calls_with_empty_ids_each_keep_their_own_signature():
    made = [{"id": "", "function": {}, "signature": mark} for mark in "ab"]
    action = Action(tool_calls=raw("price", "{}").tool_calls * 3)
    reply = openai_chat.with_action({"choices": [{"message": {"tool_calls": made}}]}, action)
    swapped = reply["choices"][0]["message"]["tool_calls"]
    assert [each.get("signature") for each in swapped] == ["a", "b", None]
