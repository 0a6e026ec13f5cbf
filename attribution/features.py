"""The position, length and style of each step, as numbers. Words and names are left out."""

import string
from collections import Counter

import numpy as np
from numpy.typing import ArrayLike, NDArray

from misstep.attribution.cases import View

_MOST_CHARACTERS = 4000
_CLASSES = (
    *(string.ascii_lowercase, string.ascii_uppercase, string.digits, " ", "\n"),
    *(".", ",", "!", "?", ":;", "\"'", "()", "[]{}", "*_#`", "=+-/<>%$"),
)
_OTHER, _NOTHING = len(_CLASSES), len(_CLASSES) + 1
_CLASS_OF_BYTE = bytes(
    next((place for place, members in enumerate(_CLASSES) if chr(byte) in members), _OTHER)
    for byte in range(256)
)


def features(view: View) -> NDArray[np.float32]:
    """A row for each step."""
    count = len(view.steps)
    places = np.arange(count)
    lengths = np.array([len(step.text) for step in view.steps])
    style = np.array([_style(step.text) for step in view.steps], dtype=np.float32)
    columns: list[ArrayLike] = [
        places,
        count - 1 - places,
        (places + 0.5) / count,
        np.full(count, count),
        _turns(view),
        lengths,
        lengths / (lengths.mean() + 1),
        count - np.searchsorted(np.sort(lengths), lengths, side="right"),
        style,
        # A step may stand out only beside the others of its run.
        style[:, 2:] - style[:, 2:].mean(axis=0),
    ]
    return np.column_stack(columns).astype(np.float32)


def _turns(view: View) -> list[tuple[int, int]]:
    """How many steps each step's speaker takes before it, and after it."""
    total = Counter(step.speaker for step in view.steps)
    taken: Counter[str] = Counter()
    turns = []
    for step in view.steps:
        turns.append((taken[step.speaker], total[step.speaker] - taken[step.speaker] - 1))
        taken[step.speaker] += 1
    return turns


def _style(text: str) -> list[float]:
    """The classes of the first and the last character, and then each class's share."""
    kept = text[:_MOST_CHARACTERS] + text[_MOST_CHARACTERS:][-1:]
    classes = kept.encode(errors="surrogatepass").translate(_CLASS_OF_BYTE) or bytes([_NOTHING])
    size = len(classes)
    return [classes[0], classes[-1], *[classes.count(one) / size for one in range(_NOTHING)]]
