"""The parent's side of a live call: a slot, retries, and a commit before the program sees it."""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

from misstep.data.records import Usage, parse_or_keep
from misstep.data.store import Store
from misstep.models.live import LiveCalls
from misstep.models.replies import NO_REPLY, Reply, Send
from misstep.models.reroute import Route
from misstep.models.spend import Spend
from misstep.replay.codec import Codec
from misstep.replay.embeddings import Embedding
from misstep.replay.jobs import LiveCall, Loan
from misstep.replay.loans import AskWorker, Loans
from misstep.replay.wires import CODECS


class Broker:
    def __init__(self, store: Store, calls: LiveCalls, route: Route | None) -> None:
        self._store = store
        self._calls = calls
        self.route = route
        """What answers in place of the program's own model."""
        self.loans = Loans()
        self._answered: Counter[Route | None] = Counter()
        self.spend = Spend()
        for usage in store.usage():
            self.spend = self.spend.plus(*usage)

    @property
    def answered(self) -> int:
        """Calls that the program's model has answered since the command began."""
        return self._answered[self.route]

    async def serve(self, message: LiveCall | Loan, worker: AskWorker) -> Reply | None:
        if isinstance(message, Loan):
            await self.loans.hold(message, worker)
            return None
        if isinstance(message, Embedding):
            return await self._embed(message, worker)

        async def send() -> Reply:
            if self.route and message.request:
                return await _rerouted(self.route, CODECS[message.wire], message.request)
            return await worker(message.ticket)

        return await self.pay(
            send, message.attempt, message.key, message.wire, self.route, message.blocking
        )

    async def pay(
        self, send: Send, attempt: str, key: str, wire: str, route: Route | None, blocking: bool
    ) -> Reply:
        # Only the same attempt, resumed, may reuse a reply: a wider cache would make repeats agree.
        if paid := self._store.paid_reply(attempt, key):
            return Reply(200, paid)

        async def once() -> Reply:
            reply = await send()
            if not reply.ok:
                worked = self.spend.calls if route == self.route else self._answered[route]
                return replace(reply, worked_before=worked > 0)
            try:
                completion = CODECS[wire].read_reply(json.loads(reply.body))
            except ValueError as error:
                return _unreadable(reply, error)
            model = route.model if route else completion.model
            self._commit(attempt, key, model, completion.usage, reply)
            self._answered[route] += 1
            return reply

        return await self._calls.complete(once, blocking=blocking)

    async def _embed(self, call: Embedding, worker: AskWorker) -> Reply:
        async def once() -> Reply:
            if not (reply := await worker(call)).ok:
                return reply
            body: Any = parse_or_keep(reply.body)
            if not isinstance(body, dict | list) or "error" in body:
                return _unreadable(reply, "it holds no embeddings")
            about = body if isinstance(body, dict) else {}
            usage = Usage(input_tokens=(about.get("usage") or {}).get("total_tokens") or 0)
            self._commit(call.attempt, call.key, about.get("model") or call.model, usage, reply)
            # Runs that asked at the same time all get the first reply, as their replays will.
            return Reply(200, self._store.paid_reply(call.attempt, call.key) or "")

        paid = self._store.paid_reply(call.attempt, call.key)
        return (
            Reply(200, paid) if paid else await self._calls.complete(once, blocking=call.blocking)
        )

    def _commit(self, attempt: str, key: str, model: str, usage: Usage, reply: Reply) -> None:
        self._store.save_reply(attempt, key, model, usage, reply.body)
        self.spend = self.spend.plus(model, 1, usage.input_tokens, usage.output_tokens)


async def _rerouted(route: Route, codec: Codec, request: str) -> Reply:
    settings, *messages = codec.as_chat(codec.split(json.loads(request)))
    if not (reply := await route.complete({**settings, "messages": messages})).ok:
        return reply
    try:
        return Reply(200, json.dumps(codec.from_chat(json.loads(reply.body))))
    except ValueError as error:
        return _unreadable(reply, error)


def _unreadable(reply: Reply, why: object) -> Reply:
    return Reply(NO_REPLY, f"The reply cannot be read ({why}): {reply.body[:200]}")
