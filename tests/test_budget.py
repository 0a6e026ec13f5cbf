"""Limits on dollars, tokens and calls, and the prices behind them."""

import asyncio
import itertools
import json
import random

import pytest
from shapes import PROGRAMS
from simulated_model import completion, tasks

import misstep
from misstep.data.charges import Charge
from misstep.data.settings import Limits
from misstep.data.store import open_store
from misstep.models.budget import Budget, LimitReached
from misstep.models.live import LiveCalls
from misstep.models.prices import Prices, parse_prices
from misstep.models.replies import Reply
from misstep.replay import billing
from misstep.replay.broker import Broker
from misstep.replay.codecs import openai_chat
from misstep.replay.codecs.wires import CODECS
from misstep.replay.embeddings import Embedding

REQUEST = {"model": "gpt-4o", "messages": [{"role": "user", "content": "Go on. " * 100}]}


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path, write=True, create=True) as opened:
        yield opened


def broker_of(store, **limits):
    budget = Budget(Limits(**limits), Prices(), store.charges())
    return Broker(store, LiveCalls(128, 0), None, budget)


def pay_for(broker, send, count):
    async def all_at_once():
        names = (f"{broker.spend.calls} {number}" for number in range(count))
        calls = [broker.pay(send, n, "", openai_chat.NAME, None, False, REQUEST) for n in names]
        return await asyncio.gather(*calls, return_exceptions=True)

    return asyncio.run(all_at_once())


@pytest.mark.parametrize(
    ("limit", "most", "measure"),
    [("budget", 2, "dollars"), ("max_tokens", 200_000, "tokens"), ("max_calls", 50, "calls")],
)
def test_a_limit_holds_with_many_calls_in_flight_and_on_resuming(store, limit, most, measure):
    chance, sent, in_flight = random.Random(0), [], set()

    async def send():
        # The first reply is short, and so says little of those that follow.
        body = completion("word " * (chance.randrange(1500) if sent else 1), prompt_tokens=200)
        in_flight.add(body["id"])
        sent.append(len(in_flight))
        await asyncio.sleep(0)
        in_flight.remove(body["id"])
        return Reply(200, json.dumps(body))

    broker = broker_of(store, **{limit: most})
    assert isinstance(pay_for(broker, send, 400)[-1], LimitReached)
    assert 0.98 * most < getattr(broker.spend, measure) <= most
    assert max(sent) > 30

    resumed = broker_of(store, **{limit: most})
    assert isinstance(*pay_for(resumed, send, 1), LimitReached)
    assert resumed.spend.calls == len(sent)


@pytest.mark.parametrize(
    "body", [completion("Yes.") | {"usage": None}, completion("Y", finish_reason="error")]
)
def test_a_reply_with_no_usage_or_of_no_use_is_not_free(store, body):
    async def send():
        return Reply(200, json.dumps(body))

    pay_for(broker_of(store, budget=1), send, 1)
    spend = broker_of(store).spend
    assert spend.input_tokens > 150 and spend.dollars > 0


def test_embeddings_count(store):
    async def worker(_):
        return Reply(200, json.dumps({"data": []}))

    async def embed(name):
        call = Embedding(name, "", "", 0, None, False, "text-embedding-3-small", 600)
        return (await broker.serve(call, worker)).ok

    broker = broker_of(store, max_tokens=1000)
    assert [asyncio.run(embed(name)) for name in "aba"] == [True, False, True]
    assert isinstance(broker.refusal, LimitReached)


def test_nothing_is_sent_once_a_reply_could_not_be_kept(store):
    sent = itertools.count()

    async def send():
        next(sent)
        return Reply(200, json.dumps(completion("Yes.")))

    broker = broker_of(store)
    store._db.execute("pragma query_only = on")
    assert all(isinstance(result, Exception) for result in pay_for(broker, send, 3))
    assert next(sent) == 1


CACHED = [
    {"choices": [{"message": {}}]}
    | {"usage": {"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 800}}},
    {"output": [], "usage": {"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 800}}},
    {"content": [], "usage": {"input_tokens": 200, "cache_read_input_tokens": 800}},
    {"candidates": [{}]}
    | {"usageMetadata": {"promptTokenCount": 1000, "cachedContentTokenCount": 800}},
]


@pytest.mark.parametrize(("wire", "reply"), list(zip(CODECS, CACHED, strict=True)))
def test_cached_input_has_its_own_price(wire, reply):
    charge = billing.charge_for("mine", CODECS[wire].read_reply(reply).usage, reply)
    assert Prices(parse_prices("mine=10,50,1")).dollars(charge) == pytest.approx(0.0028)


def test_writing_to_a_cache_and_long_prompts_cost_more():
    dollars = Prices().dollars
    plain = Charge("claude-sonnet-4-5", 1000, 0)
    assert dollars(plain._replace(cache_writes=1000)) == pytest.approx(1.25 * dollars(plain))
    long = Charge("gemini-2.5-pro", 300_000, 0)
    assert dollars(long) == pytest.approx(2 * dollars(long, calls=2))


@pytest.mark.parametrize("price", ["m=1", "m=1,x", "m=-1,2", "m=nan,1", "m"])
def test_a_mistyped_price_is_refused(price):
    with pytest.raises(misstep.MisstepError, match="MODEL=INPUT,OUTPUT"):
        parse_prices(price)


def test_a_run_stops_at_its_budget_and_a_larger_one_pays_for_nothing_twice(model, tmp_path):
    def generate(**options):
        program = f"{PROGRAMS}/indiscreet.py:discreet"
        return misstep.generate(program, tasks=tasks(8), out=tmp_path, traces=6, **options)

    with pytest.raises(misstep.MisstepError, match="--price house-model=INPUT,OUTPUT"):
        generate(budget=0.02)
    assert not model.requests

    model.jitter = 0.02
    stopped = generate(price="house-model=1,2")
    assert "--budget 0.02" in stopped.shortfall
    assert 0.015 < stopped.spend.dollars <= 0.02
    assert stopped.spend.calls == len(model.requests)
    assert "outage" not in {*stopped.recordings, *stopped.forks}

    done = generate(budget=float("inf"))
    assert (done.traces, done.shortfall, done.spend.calls) == (6, None, len(model.requests))
    with open_store(tmp_path) as store:
        paid = store._db.execute("select attempt, key from calls").fetchall()
        subjects = [attempt.subject for attempt in store.attempts()]
    assert (len(paid), len(subjects)) == (len(set(paid)), len(set(subjects)))
