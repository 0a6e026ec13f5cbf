"""Explains drift: a diff of the two requests, and the likely cause."""

import difflib
import json
import re
from collections.abc import Iterator
from typing import Any

from misstep.data.inline import marked_in
from misstep.replay.volatile import UUID

KEPT_STATE = (
    "state kept between runs. Build agents, memories and caches inside the function, "
    "or reset them when it starts"
)
_TIME = re.compile(
    r"\d:\d\d|\d{4}[-/]\d\d[-/]\d\d|\d\d?/\d\d?/\d{2,4}|\b1\d{9}|\b20\d{6}[_T-]?\d{4}|datetime\(|"
    r"\b(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b|"
    r"\b(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d"
)
_ID = re.compile(rf"{UUID}|\b0x[0-9a-f]+|(?<![0-9a-z])(?=\d*[a-f])[0-9a-f]{{8,}}\b")
_SHOWN_LINES = 14
_SHOWN_WIDTH = 160


def explain(headline: str, recorded: Any, seen: Any) -> str:
    old, new = list(_lines(recorded)), list(_lines(seen))
    diff = list(difflib.unified_diff(old, new, lineterm="", n=1))[2:]
    removed = "\n".join(line[1:] for line in diff if line.startswith("-"))
    added = "\n".join(line[1:] for line in diff if line.startswith("+"))
    split_at = _first_difference(removed.partition("\n")[0], added.partition("\n")[0])
    shown = [_shorten(line, split_at) for line in diff if not line.startswith("@@")]
    if len(shown) > _SHOWN_LINES:
        shown[_SHOWN_LINES:] = [f"  ({len(shown) - _SHOWN_LINES} more lines)"]
    cause = _cause(removed, added)
    return "\n".join([headline, "--- recorded", "+++ replayed", *shown, f"Likely cause: {cause}."])


def _cause(removed: str, added: str) -> str:
    if set(marked_in(removed)) != set(marked_in(added)):
        return (
            "another image. The same run must draw the same pixels, so keep clocks and random "
            "choices out of them, or have a tool return the image"
        )
    if sorted(re.findall(r"\w+", removed)) == sorted(re.findall(r"\w+", added)):
        return "set order, or parallel work that ends in another order. Sort the items"
    at = _first_difference(removed, added)
    before, now = (text[max(0, at - 40) : at + 40] for text in (removed, added))
    if _ID.findall(before) != _ID.findall(now) and _ID.search(before) and _ID.search(now):
        return "a uuid or another random id. Keep it out of the prompt, or derive it from the task"
    before, now = (text[max(0, at - 20) : at + 20] for text in (removed, added))
    if _TIME.search(before) and _TIME.search(now):
        return "a timestamp that is not plainly the present. Pass a fixed time with the task"
    return f"{KEPT_STATE}; or else a random choice, or live data that no tool fetched"


def _lines(value: Any, label: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key in sorted(value):
            yield from _lines(value[key], key)
    elif isinstance(value, list):
        for item in value:
            yield from _lines(item, label)
    else:
        text = value if isinstance(value, str) else json.dumps(value)
        yield from (f"{label}: {line}" if label else line for line in text.split("\n"))


def _first_difference(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def _shorten(line: str, around: int) -> str:
    sign, text = line[0], line[1:]
    start = max(0, min(around - _SHOWN_WIDTH // 2, len(text) - _SHOWN_WIDTH)) if sign != " " else 0
    end = start + _SHOWN_WIDTH
    return f"{sign} {'…' * (start > 0)}{text[start:end]}{'…' * (end < len(text))}"
