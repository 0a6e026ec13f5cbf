"""Six steps by five agents, one of whom asks a price service and hides its failures in text."""

import json
import os
from collections.abc import Awaitable, Callable
from typing import Any

import httpx

import misstep

Json = dict[str, Any]
NO_PRICE = "No price could be had."

_CLIENT = httpx.AsyncClient(timeout=120, trust_env=False)
_ITEM = {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]}
_TOOLS = [{"type": "function", "function": {"name": "price", "parameters": _ITEM}}]


@misstep.tool
async def price(item: str) -> str:
    try:
        response = await _CLIENT.get(os.environ["PRICE_SERVICE"], params={"item": item})
        return response.raise_for_status().text
    except httpx.HTTPError:
        return NO_PRICE


async def _complete(request: Json) -> Json:
    url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
    response = await _CLIENT.post(url, json=request)
    return dict(response.raise_for_status().json())


async def team(
    question: str,
    complete: Callable[[Json], Awaitable[Json]],
    look_up: Callable[..., Awaitable[str]],
) -> str:
    history: list[Json] = [{"role": "user", "content": question}]
    for role in ("counter", "looker", "calculator", "reviewer", "reporter"):
        system = {"role": "system", "content": f"You are the {role}."}
        tools = {"tools": _TOOLS} if role == "looker" else {}
        with misstep.agent(role):
            while True:
                request = {"model": "gpt-4o-mini", "messages": [system, *history], **tools}
                history.append(said := (await complete(request))["choices"][0]["message"])
                if not said.get("tool_calls"):
                    break
                for call in said["tool_calls"]:
                    found = await look_up(**json.loads(call["function"]["arguments"]))
                    history.append({"role": "tool", "tool_call_id": call["id"], "content": found})
    return str(said["content"])


async def solve(question: str) -> str:
    return await team(question, _complete, price)
