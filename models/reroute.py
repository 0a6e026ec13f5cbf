"""`--model`: answers the program's live calls with a model that the user named instead."""

import json
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from misstep.data.errors import MisstepError
from misstep.data.secrets import Secrets
from misstep.models.quiet import QUIET
from misstep.models.replies import NO_REPLY, TIMEOUT_SECONDS, Reply, retry_after

LOCAL = "local"
_BROKEN_OFF = re.compile(
    "error|malformed|unspecified|unexpected|missing|too_many|insufficient", re.I
)


@dataclass(frozen=True)
class Route:
    model: str
    complete: Callable[[dict[str, Any]], Awaitable[Reply]]
    """Takes a Chat Completions request."""
    concurrency: int | None = None
    """How many calls in flight keep the model busy, where that is known."""


@asynccontextmanager
async def open_route(model: str, otherwise: str = "`local`") -> AsyncIterator[Route]:
    if model != LOCAL:
        yield _through_litellm(model, otherwise)
        return

    from misstep.models.local.pool import LocalModel

    async with LocalModel() as local:

        async def complete(request: dict[str, Any]) -> Reply:
            status, body = await local.complete(request)
            return Reply(status, json.dumps(body))

        yield Route(LOCAL, complete, concurrency=2 * local.servers)


def _through_litellm(model: str, otherwise: str) -> Route:
    for name, value in QUIET.items():
        os.environ.setdefault(name, value)
    # Importing it takes seconds.
    import litellm

    litellm.suppress_debug_info = True
    try:
        litellm.get_llm_provider(model)
    except litellm.exceptions.BadRequestError:
        raise MisstepError(
            f"litellm does not know the model {model!r}. "
            f"Name it as PROVIDER/MODEL, or use {otherwise}."
        ) from None

    async def complete(request: dict[str, Any]) -> Reply:
        ours = {"model": model, "max_retries": 0, "timeout": TIMEOUT_SECONDS, "drop_params": True}
        try:
            response = await litellm.acompletion(**{**request, **ours})
        except Exception as error:
            status = getattr(error, "status_code", None) or NO_REPLY
            headers = getattr(error, "litellm_response_headers", None) or {}
            # OpenAI's code for a spent quota is not in litellm's message.
            said = f"{error} {getattr(error, 'body', None) or ''}".strip()
            return Reply(status, Secrets().hide(said), retry_after(headers))
        body = response.model_dump(warnings=False)
        for choice in body["choices"]:
            # litellm calls it a normal stop when the provider broke off.
            own = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
            if choice["finish_reason"] == "stop" and _BROKEN_OFF.search(own or ""):
                choice["finish_reason"] = "error"
        return Reply(200, json.dumps(body, default=str))

    return Route(model, complete)
