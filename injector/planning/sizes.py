"""How large an error is, in a few classes: a reviewer may miss a small one and catch a large."""

import re
from bisect import bisect

from misstep.data.records import Action

_NUMBER = re.compile(r"\d{1,15}(?:\.\d{1,15})?")
_BOUNDS = (0.01, 0.03, 0.1, 0.3, 0.8)


def size_of(wrong: Action, original: Action) -> str:
    """By the first number that changed, as a share of what it was."""
    old, new = (_NUMBER.findall(action.render()) for action in (original, wrong))
    if len(old) != len(new):
        return "rewritten"
    for was, now in zip(map(float, old), map(float, new), strict=True):
        if was != now:
            place = bisect(_BOUNDS, abs(now - was) / (was or 1))
            return f"under {_BOUNDS[place]:.0%}" if place < len(_BOUNDS) else "large"
    return "words"
