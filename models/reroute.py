"""`--model`: answers the program's live calls with a model that the user named instead."""

import json
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from misstep.data.errors import MisstepError
from misstep.data.secrets import Secrets
from misstep.models.replies import NO_REPLY, TIMEOUT_SECONDS, Reply

LOCAL = "local"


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
    # Importing litellm takes seconds, and it fetches lists from GitHub unless told not to.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    import litellm

    litellm.suppress_debug_info = True
    try:
        litellm.get_llm_provider(model)
    except litellm.exceptions.BadRequestError:
        raise MisstepError(
            f"litellm does not know the model {model!r}. "
            f"Name it as PROVIDER/MODEL, or use {otherwise}."
        ) from None
    secrets = Secrets()

    async def complete(request: dict[str, Any]) -> Reply:
        ours = {"model": model, "max_retries": 0, "timeout": TIMEOUT_SECONDS, "drop_params": True}
        try:
            response = await litellm.acompletion(**{**request, **ours})
        except Exception as error:
            status = getattr(error, "status_code", NO_REPLY)
            headers = getattr(error, "litellm_response_headers", None) or {}
            return Reply(status, secrets.hide(str(error)), headers.get("retry-after"))
        return Reply(200, json.dumps(response.model_dump(warnings=False), default=str))

    return Route(model, complete)
