"""The parent's side of a live call: a slot, retries, and a commit before the program sees it."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import replace

from misstep.data.store import Store
from misstep.models.live import LiveCalls
from misstep.models.replies import NO_REPLY, Reply
from misstep.models.reroute import Route
from misstep.models.spend import Spend
from misstep.replay.jobs import LiveCall
from misstep.replay.wires import CODECS


class Broker:
    def __init__(
        self, store: Store, calls: LiveCalls, model: str | None, route: Route | None
    ) -> None:
        self._store = store
        self._calls = calls
        self._model = model
        self._route = route
        self.answered = 0
        """Calls that the model has answered since the command began."""
        self.spend = Spend()
        for usage in store.usage():
            self.spend = self.spend.plus(*usage)

    async def complete(self, call: LiveCall, send: Callable[[int], Awaitable[Reply]]) -> Reply:
        # Only the same attempt, resumed, may reuse a reply: a wider cache would make repeats agree.
        if paid := self._store.paid_reply(call.attempt, call.key):
            return Reply(200, paid)
        codec = CODECS[call.wire]

        async def once() -> Reply:
            if self._route and call.request:
                reply = await self._route.complete(codec.unstreamed(json.loads(call.request)))
            else:
                reply = await send(call.ticket)
            if not reply.ok:
                return replace(reply, worked_before=self.spend.calls > 0)
            try:
                completion = codec.read_reply(json.loads(reply.body))
            except ValueError as error:
                return Reply(NO_REPLY, f"The reply cannot be read ({error}): {reply.body[:200]}")
            model, usage = self._model or completion.model, completion.usage
            self._store.save_reply(call.attempt, call.key, model, usage, reply.body)
            self.spend = self.spend.plus(model, 1, usage.input_tokens, usage.output_tokens)
            self.answered += 1
            return reply

        return await self._calls.complete(once, blocking=call.blocking)
