"""The one place where live calls are limited and retried."""

import asyncio
from contextlib import nullcontext

import tenacity

from misstep.models.replies import TIMEOUT_SECONDS, Reply, Send, no_reply

_LONGEST_WAIT = 120
_backoff = tenacity.wait_exponential(multiplier=0.25, max=30) + tenacity.wait_random(0, 0.1)


class LiveCalls:
    def __init__(self, concurrency: int, retries: int) -> None:
        self._slots = asyncio.Semaphore(concurrency)
        self._retries = retries

    async def complete(self, send: Send, *, blocking: bool = False) -> Reply:
        """The first good reply, or the last bad one.

        A `blocking` call has stopped its worker's event loop. It does not queue for a slot, since
        every other run on that loop, and any slot that those hold, would wait with it.
        """

        async def once() -> Reply:
            async with nullcontext() if blocking and self._slots.locked() else self._slots:
                try:
                    return await asyncio.wait_for(send(), TIMEOUT_SECONDS)
                except TimeoutError:
                    return no_reply(TimeoutError(f"no reply in {TIMEOUT_SECONDS} s"))

        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_result(lambda reply: reply.worth_retrying),
            stop=tenacity.stop_after_attempt(self._retries + 1),
            wait=_wait,
            retry_error_callback=_last_reply,
        )
        return await retrying(once)


def _last_reply(state: tenacity.RetryCallState) -> Reply:
    assert state.outcome
    reply: Reply = state.outcome.result()
    return reply


def _wait(state: tenacity.RetryCallState) -> float:
    try:
        return min(float(_last_reply(state).retry_after or ""), _LONGEST_WAIT)
    except ValueError:
        return _backoff(state)
