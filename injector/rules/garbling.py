"""The ways in which models spoil the form of JSON and keep its content."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import JsonValue

from misstep.injector.rules.facts import sentences
from misstep.injector.rules.reading import ASIDE

_OTHER_KEYS = {
    "next": "next_agent",
    "answer": "result",
    "result": "answer",
    "total": "total_amount",
    "action": "tool",
    "tool": "tool_name",
    "score": "rating",
    "label": "category",
    "steps": "plan",
}
_STRING_OR_WORD = re.compile(r'"(?:[^"\\]|\\.)*+"|true|false|null')
_PYTHON = {"true": "True", "false": "False", "null": "None"}


class Garbled(NamedTuple):
    rule: str
    text: str
    fault: str
    """Completes "wrote its JSON ..."."""


def bad_syntax(text: str) -> Iterator[Garbled]:
    """From the text of an object that is not empty."""
    quoted = _STRING_OR_WORD.sub(lambda m: _PYTHON.get(m[0]) or repr(json.loads(m[0])), text)
    yield Garbled("single-quotes", quoted, "with single quotes")
    body = text[:-1].rstrip()
    yield Garbled("trailing-comma", f"{body},{text[len(body) :]}", "with a trailing comma")
    yield Garbled("unclosed-brace", body, "without its closing brace")


def other_keys(text: str, required: list[str]) -> Iterator[Garbled]:
    """With the first key that the reader needs, and that has a likely variant, named otherwise."""
    for key in required:
        new = _OTHER_KEYS.get(key) or key.partition("_")[2] or key
        if new != key and not ASIDE.match(key) and text.count(f'"{key}"') == 1:
            fault = f'with the key "{new}" where "{key}" was required'
            if f'"{new}"' not in text:
                yield Garbled("renamed-key", text.replace(f'"{key}"', f'"{new}"'), fault)
                return


def in_prose(text: str, value: dict[str, JsonValue]) -> Iterator[Garbled]:
    """After a sentence of its own reasoning, or as lines of text."""
    asides = (v for key, v in value.items() if ASIDE.match(key) and isinstance(v, str) and v)
    if remark := next(asides, None):
        opening = sentences(remark)[0].strip()
        yield Garbled("prose-around-json", f"{opening}\n\n{text}", "after a line of prose")
    if all(isinstance(item, str | int | float) for item in value.values()):
        lines = (f"{key.replace('_', ' ').capitalize()}: {item}" for key, item in value.items())
        yield Garbled("lines-for-json", "\n".join(lines), "as lines of plain text")
