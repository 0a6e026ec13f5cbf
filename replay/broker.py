"""The parent's side of a live call: a slot, retries, and a commit before the program sees it."""

import json
from collections import Counter
from dataclasses import replace

from misstep.data.store import Store
from misstep.models.live import LiveCalls
from misstep.models.replies import NO_REPLY, Reply, Send
from misstep.models.reroute import Route
from misstep.models.spend import Spend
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

        async def send() -> Reply:
            if self.route and message.request:
                request = CODECS[message.wire].unstreamed(json.loads(message.request))
                return await self.route.complete(request)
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
                return Reply(NO_REPLY, f"The reply cannot be read ({error}): {reply.body[:200]}")
            model, usage = route.model if route else completion.model, completion.usage
            self._store.save_reply(attempt, key, model, usage, reply.body)
            self.spend = self.spend.plus(model, 1, usage.input_tokens, usage.output_tokens)
            self._answered[route] += 1
            return reply

        return await self._calls.complete(once, blocking=blocking)
