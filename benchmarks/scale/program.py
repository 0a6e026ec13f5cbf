"""A calculator and a reporter on bare httpx, which starts and runs on little CPU."""

import os
import re

import httpx

_CLIENT = httpx.AsyncClient(base_url=os.environ["OPENAI_BASE_URL"], timeout=120, trust_env=False)


async def ask(role: str, text: str) -> str:
    messages = [
        {"role": "system", "content": f"You are the {role}."},
        {"role": "user", "content": text},
    ]
    body = {"model": "gpt-4o-mini", "messages": messages}
    response = await _CLIENT.post("/chat/completions", json=body)
    return str(response.raise_for_status().json()["choices"][0]["message"]["content"])


async def solve(question: str) -> str:
    report = await ask("reporter", await ask("calculator", question))
    return str(next(reversed(re.findall(r"-?\d+(?:[.,]\d+)*", report)), report))
