"""One long conversation, in the task's wire format. The model is sent all of it at each step."""

import os
from typing import Any

import httpx

_ROOT = os.environ["OPENAI_BASE_URL"].removesuffix("/v1")
_KEY = os.environ["OPENAI_API_KEY"]
_HEADERS = {"authorization": f"Bearer {_KEY}", "x-api-key": _KEY, "x-goog-api-key": _KEY}
_HEADERS["anthropic-version"] = "2023-06-01"
_CLIENT = httpx.Client(base_url=_ROOT, headers=_HEADERS, trust_env=False)


def solve(question: str, task: dict[str, Any]) -> str:
    turns: list[dict[str, Any]] = []
    say = {"chat": _chat, "responses": _responses, "anthropic": _anthropic, "gemini": _gemini}
    said = [say[task["wire"]](turns, f"{question} Round {n}.") for n in range(task["steps"])]
    return said[-1]


def _post(path: str, **body: object) -> Any:
    return _CLIENT.post(path, json=body).raise_for_status().json()


def _chat(turns: list[dict[str, Any]], text: str) -> str:
    turns.append({"role": "user", "content": text})
    reply = _post("/v1/chat/completions", model="gpt-4o-mini", messages=turns)
    turns.append(reply["choices"][0]["message"])
    return str(turns[-1]["content"])


def _responses(turns: list[dict[str, Any]], text: str) -> str:
    earlier = {"previous_response_id": turns[-1]["id"]} if turns else {}
    turns.append(_post("/v1/responses", model="gpt-4o-mini", input=text, **earlier))
    return str(turns[-1]["output"][-1]["content"][0]["text"])


def _anthropic(turns: list[dict[str, Any]], text: str) -> str:
    # The mark for the prompt cache moves on with each step, so no request begins the next.
    block = {"type": "text", "text": text}
    marked = {"role": "user", "content": [{**block, "cache_control": {"type": "ephemeral"}}]}
    reply = _post("/v1/messages", model="claude", max_tokens=100, messages=[*turns, marked])
    turns.append({"role": "user", "content": [block]})
    turns.append({"role": "assistant", "content": reply["content"]})
    return str(reply["content"][-1]["text"])


def _gemini(turns: list[dict[str, Any]], text: str) -> str:
    turns.append({"role": "user", "parts": [{"text": text}]})
    reply = _post("/v1beta/models/gemini:generateContent", contents=turns)
    turns.append(reply["candidates"][0]["content"])
    return str(turns[-1]["parts"][-1]["text"])
