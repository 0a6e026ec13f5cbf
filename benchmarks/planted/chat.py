"""The LangGraph teams' client. It is bare httpx, which takes far less CPU than an SDK."""

import os

import httpx

from .simulation import Json

_CLIENT = httpx.AsyncClient(base_url=os.environ["OPENAI_BASE_URL"], timeout=120, trust_env=False)


async def chat(model: str, messages: list[Json], **settings: object) -> Json:
    body = {"model": model, "messages": messages, **settings}
    response = await _CLIENT.post("/chat/completions", json=body)
    message: Json = response.raise_for_status().json()["choices"][0]["message"]
    return message
