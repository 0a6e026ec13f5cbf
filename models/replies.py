"""An upstream reply, and what a failed one means."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from misstep.data.records import parse_or_keep

TIMEOUT_SECONDS = 600
NO_REPLY = 0
"""The status of a call that got no usable reply at all."""
# OpenAI says this with a 429, and Anthropic and Google with a 400.
_DEAD_ENDS = ("insufficient_quota", "credit balance is too low", "API_KEY_INVALID")


@dataclass(frozen=True)
class Reply:
    status: int
    body: str
    retry_after: str | None = None
    worked_before: bool = False
    """The endpoint has answered other calls, so a 403 or 404 may be about this request alone."""

    @property
    def ok(self) -> bool:
        return self.status == 200

    @property
    def hopeless(self) -> bool:
        """No call will work until the user acts: a bad key, an unknown model, a spent quota."""
        refusals = (401, 402) if self.worked_before else (401, 402, 403, 404)
        return self.status in refusals or (not self.ok and any(s in self.body for s in _DEAD_ENDS))

    @property
    def worth_retrying(self) -> bool:
        passing = self.status in (NO_REPLY, 408, 409, 429) or self.status >= 500
        return passing and not self.hopeless

    def explain(self) -> str:
        match parse_or_keep(self.body):
            case {"error": {"message": str(message)}} | {"error": str(message)}:
                pass
            case _:
                message = self.body
        return (f"HTTP {self.status}: " if self.status else "") + message[:500]


Send = Callable[[], Awaitable[Reply]]


def no_reply(error: BaseException) -> Reply:
    return Reply(NO_REPLY, f"{type(error).__name__}: {error}")
