"""Grade against a reference that is a date or a time of day."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from misstep.grading.prose import Mention, Span
from misstep.grading.weighing import weigh

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?\b"
_DATE = re.compile(
    rf"(?i)\b(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d"
    rf"|(?:{_MONTH} (?:the )?{_DAY}|{_DAY}(?: of)?[ -]{_MONTH})(?:,?[ -]\d{{4}})?)(?!\d)"
)
_TIME = re.compile(
    r"(?i)(?<![\d:])(?=\d\d?(?::\d\d\b|(?:\.\d\d)? ?[ap]\.?m\b))(\d\d?)(?:[:.](\d\d))?(?::(\d\d))?"
    r"(?: ?([ap])\.?m\b)?"
)

Reading = tuple[int | None, ...]


@dataclass(frozen=True)
class Moment(Span):
    readings: frozenset[Reading]
    """Year, month and day, or hour, minute and second. 03/04/2024 has two."""


def is_moment(reference: str) -> bool:
    return any(pattern.fullmatch(reference.rstrip(".")) for pattern in (_DATE, _TIME))


def grade(reference: str, text: str) -> bool | None:
    find = _dates if _DATE.match(reference) else _times
    expected = next(find(reference))
    mentions = [Mention(text, m.start, m.end, _compare(expected, m)) for m in find(text)]
    return weigh(mentions) if mentions else None


def _compare(expected: Moment, given: Moment) -> bool | None:
    same_readings = expected.readings == given.readings
    if same_readings and (
        len(given.readings) == 1 or _numbers(expected.text) == _numbers(given.text)
    ):
        return True
    fits = any(
        all(a == b or None in (a, b) for a, b in zip(ours, theirs, strict=True))
        for ours in expected.readings
        for theirs in given.readings
    )
    return None if fits or not expected.readings else False


def _numbers(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", text)]


def _dates(text: str) -> Iterator[Moment]:
    for found in _DATE.finditer(text):
        numbers = _numbers(found[0])
        readings: set[tuple[int | None, int, int]]
        if name := re.search(_MONTH, found[0].lower()):
            day, *year = numbers
            readings = {(year[0] if year else None, _MONTHS.index(name[0][:3]) + 1, day)}
        elif numbers[0] > 31:
            readings = {(numbers[0], numbers[1], numbers[2])}
        else:
            first, second, last = numbers
            years = [last] if last > 99 else [1900 + last, 2000 + last]
            readings = {(y, *pair) for y in years for pair in [(first, second), (second, first)]}
        yield Moment(text, *found.span(), frozenset(r for r in readings if r[1] <= 12))


def _times(text: str) -> Iterator[Moment]:
    for found in _TIME.finditer(text):
        hour, minute, second = (int(digits or 0) for digits in found.groups()[:3])
        if found[4]:
            hours = {hour % 12 + 12 * (found[4].lower() == "p")}
        else:
            hours = {hour % 12, hour % 12 + 12} if 1 <= hour <= 12 else {hour}
        yield Moment(text, *found.span(), frozenset((h, minute, second) for h in hours))
