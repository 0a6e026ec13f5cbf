"""What must hold for any input, tried on seeded random ones."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from simulated_model import completion

from misstep.data import blobs
from misstep.data.attempts import Attempt, Outcome
from misstep.data.records import Action, Message, Prompt, ToolCall, Usage
from misstep.data.store import open_store
from misstep.data.tape import Step, Tape
from misstep.injector.ledger import Ledger
from misstep.replay.codecs.wires import CODECS
from misstep.replay.matching import Matcher
from misstep.replay.volatile import differ_in_stamps_alone

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
every_codec = pytest.mark.parametrize("codec", CODECS.values(), ids=CODECS)

# What breaks naive code: quotes, line ends, a null, an emoji and half of one.
texts = st.text('ab 7"\\\n\r\0{}é\u2028😀\ud83d', max_size=12)
words = texts.map("w{}w".format)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)
calls = st.builds(
    ToolCall,
    id=st.uuids().map(lambda made: f"call_{made.hex}"),
    name=st.sampled_from(["price", "add"]),
    arguments=st.dictionaries(texts, values, max_size=2).map(json.dumps),
)
actions = st.builds(Action, text=words, tool_calls=st.lists(calls, max_size=2).map(tuple))


def step(place, request, branch="", lane=0, action=Action()):  # noqa: B008
    ticks = {"index": place, "started": 2 * place, "finished": 2 * place + 1}
    rest = {"agent": "a", "origin": "live", "model": "m", "wire": "w", "reply": "", "lane": lane}
    return Step(**ticks, **rest, branch=branch, request=request, action=action, usage=Usage())


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield lambda: open_store(Path(folder), write=True, create=True)


@seeded
@given(
    st.lists(st.tuples(st.sampled_from("pq"), st.sampled_from("xy"), st.integers(0, 1))), st.data()
)
def test_in_any_order_of_arrival_a_request_gets_the_next_step_of_its_own_lane(asked, data):
    steps = [step(place, *request) for place, request in enumerate(asked)]
    matcher, taken = Matcher(Tape(steps=steps)), {request: [] for request in asked}
    for request, branch, lane in data.draw(st.permutations(asked)):
        assert not matcher.take("elsewhere", lane, lambda _: True)
        found = matcher.take(branch, lane, lambda one, request=request: one.request == request)
        taken[request, branch, lane].append(found.index)
    assert not matcher.unused
    for request, places in taken.items():
        assert places == [place for place, one in enumerate(asked) if one == request]


@seeded
@given(texts, st.integers(0, 9999), st.integers(1, 9999), st.uuids(version=4))
def test_a_changed_number_is_never_taken_for_a_stamp(text, number, change, stamp):
    def request(total):
        return [{"role": "user", "content": f"{text} Order {stamp} at 2026-03-01 10:00 is {total}"}]

    assert differ_in_stamps_alone(request(number), request(number))
    assert not differ_in_stamps_alone(request(number), request(number + change))


@seeded
@given(st.lists(values, max_size=4), st.lists(values, max_size=4))
def test_requests_have_one_key_only_if_they_are_the_same_and_share_what_they_begin_with(one, more):
    stored = {}
    key = blobs.put_chain(stored, one)
    known = len(stored)
    longer = blobs.put_chain(stored, one + more)
    assert (key == longer) == (not more)
    assert len(stored) - known <= 2 * len(more)
    assert json.dumps(blobs.get_chain(stored, longer)) == json.dumps(one + more)


@every_codec
@seeded
@given(actions, actions)
def test_a_swapped_reply_reads_as_the_action_and_keeps_its_usage(codec, own, wrong):
    reply = codec.with_action(codec.from_chat(completion("Hello.", prompt_tokens=7)), own)
    before = json.dumps(reply)
    _, delivered = codec.deliver({}, codec.with_action(reply, wrong))
    read = codec.read_reply(json.loads(delivered))
    assert (read.action.text, read.usage.input_tokens) == (wrong.text, 7)
    assert read.action.same_as(wrong)
    assert json.dumps(reply) == before


@every_codec
@seeded
@given(words, words)
def test_a_request_reads_as_it_was_written_whether_or_not_it_streams(codec, system, user):
    messages = (Message(role="system", text=system), Message(role="user", text=user))
    request = codec.write_request(Prompt(messages=messages), None)
    assert codec.read_prompt(codec.split(request)).messages == messages
    assert codec.split({**request, "stream": True}) == codec.split(request)


@every_codec
@seeded
@given(st.data())
def test_a_damaged_reply_is_read_or_refused_and_raises_nothing_else(codec, data):
    reply = part = codec.with_action(codec.from_chat(completion("Hello.")), data.draw(actions))
    while True:
        key = data.draw(st.sampled_from(list(part) if isinstance(part, dict) else range(len(part))))
        if not (isinstance(part[key], dict | list) and part[key] and data.draw(st.booleans())):
            break
        part = part[key]
    part[key] = data.draw(values)
    try:
        assert isinstance(codec.read_reply(reply).action.render(), str)
    except ValueError as refusal:
        assert str(refusal)


@seeded
@given(st.lists(st.tuples(actions, values), max_size=3), texts)
def test_a_tape_comes_back_from_the_store_as_it_went_in(made, answer):
    stored, history = {}, [message for _, message in made]
    keys = [blobs.put_chain(stored, history[: place + 1]) for place in range(len(made))]
    steps = [step(n, keys[n], action=action) for n, (action, _) in enumerate(made)]
    tape = Tape(steps=steps, blobs=stored, answer=answer)
    attempt = Attempt(id="s1", task_id="t", detail=answer)
    with scratch() as opened:
        with opened() as store:
            store.save_attempt(attempt, tape)
        with opened() as store:
            assert (store.attempts(), store.tape("s1")) == ([attempt], tape)


@seeded
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(Outcome)), max_size=12))
def test_a_reopened_ledger_counts_alike_and_resumes_only_what_was_interrupted(events):
    with scratch() as opened, opened() as store:
        ledger, last = Ledger(store), {}
        for task, outcome in events:
            attempt, earlier = ledger.begin(task), last.get(task)
            if earlier:
                assert (attempt.id == earlier.id) == (earlier.outcome == Outcome.PENDING)
            last[task] = ledger.save(attempt.ended(outcome))
        reopened = Ledger(store)
        assert reopened.recordings == ledger.recordings
        assert {task: reopened.latest(f"task {task}") for task in last} == last
