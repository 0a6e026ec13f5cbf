"""What a request may cost and what a reply did, in any wire format."""

import re
from typing import Any

from misstep.data.charges import Charge
from misstep.data.records import Usage
from misstep.models.budget import Order
from misstep.replay.codecs.codec import Body

_BYTES_PER_TOKEN = 4
_TOKENS_PER_FILE = 1500
_ENCODED_FILE = re.compile(r"(?<![\w+/-])[\w+/-]{2000,}", re.ASCII)
_OUTPUT_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens")


def order_for(request: Body, model: str | None) -> Order:
    settings = {**request, **(request.get("generationConfig") or {})}
    most = next(
        (n for n in map(settings.get, _OUTPUT_LIMITS) if isinstance(n, int) and n > 0), None
    )
    return Order(model or str(request.get("model") or ""), tokens_in(request), most)


def tokens_in(value: object) -> int:
    """A rough count."""
    text, files = _ENCODED_FILE.subn("", str(value))
    return len(text.encode(errors="replace")) // _BYTES_PER_TOKEN + files * _TOKENS_PER_FILE


def guess(model: str, order: Order, said: object) -> Charge:
    return Charge(model, order.input_tokens, tokens_in(said))


def charge_for(model: str, usage: Usage, reply: Body) -> Charge:
    told: dict[str, Any] = reply.get("usage") or reply.get("usageMetadata") or {}
    told = told | (told.get("prompt_tokens_details") or told.get("input_tokens_details") or {})

    def count(*names: str) -> int:
        return next(filter(None, map(told.get, names)), 0)

    reads = count("cached_tokens", "cache_read_input_tokens", "cachedContentTokenCount")
    writes = count("cache_write_tokens", "cache_creation_input_tokens")
    # Some gateways leave cached tokens out of the input.
    asked = usage.input_tokens + (reads + writes) * (reads + writes > usage.input_tokens)
    return Charge(model, asked, usage.output_tokens, reads, writes)
