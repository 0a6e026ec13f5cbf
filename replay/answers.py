"""Reads the answer out of what a program returned."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

_ANSWER_KEYS = ("structured_response", "answer", "final_answer", "output")
_STOP_REASON = re.compile(r"Text '(.+?)' mentioned")


def answer_text(result: Any) -> str:
    if isinstance(result, Mapping):
        for key in _ANSWER_KEYS:
            if result.get(key) is not None:
                return answer_text(result[key])
    for name in ("final_output", "output"):
        if not isinstance(result, Mapping | BaseModel) and hasattr(result, name):
            return answer_text(getattr(result, name))
    if isinstance(messages := _part(result, "messages"), list) and messages:
        return _last_word(messages, str(_part(result, "stop_reason")))
    if hasattr(result, "chat_message"):
        return answer_text(result.chat_message)
    if hasattr(result, "content") and hasattr(result, "type"):
        return answer_text(result.content)
    if isinstance(result, BaseModel):
        return result.model_dump_json()
    if isinstance(result, dict | list):
        return json.dumps(result, ensure_ascii=False, default=str)
    return "" if result is None else str(result)


def _last_word(messages: list[Any], stop_reason: str) -> str:
    """The last message, or the one before it where the last does nothing but stop the team."""
    stop_words = {"TERMINATE", *_STOP_REASON.findall(stop_reason)}
    texts = [answer_text(_part(message, "content") or message) for message in messages[-2:]]
    only_stops = texts[-1].strip(" \n.!*") in stop_words
    # The first message is the question, which may well hold the right answer among its words.
    return texts[0] if only_stops and len(messages) > 2 else texts[-1]


def _part(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
