"""Tells a reading of the clock from a date or a number that only looks like one."""

import re
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache

Period = tuple[float, float]
"""From and until, in epoch seconds."""

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)(?![a-z])"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?(?![\d:])"
WEEKDAY = r"(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?(?![a-z])"
DATE = (
    r"(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d))(?!\d)"
    rf"|(?:{_DAY}(?: of |[ -]))?{_MONTH}(?:\.? {{1,2}}{_DAY})?(?:,?[ -]\d{{4}}(?!\d))?"
    r"|(?<=:\d\d )20\d\d(?!\d)"
)
TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm](?![a-z]))?(?!\d)"
EPOCH = r"[12]\d{9}(?:\.\d+|(?:\d{3}){1,3})?(?![0-9A-Za-z])"

ZONES = range(-12 * 3600, 14 * 3600 + 1, 900)
"""Each offset from UTC that a program may tell the time in."""

_DAY_SECONDS = 86400
_DATE_PARTS = ("%Y", "%y", "%m", "%d", "%B", "%b", "%A", "%a", "%Y%m%d")
_TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?[.\d ]*([ap])?m?|(\d\d)(\d\d)(\d\d)()")


def usual_zones() -> set[int]:
    return {0, time.localtime().tm_gmtoff}


def readings(span: str, periods: Iterable[Period], zone: int) -> set[str]:
    """The formats in which this zone's clock showed the span, in one of the periods."""
    span = span.lower()
    return {form for period in periods for form in _forms(span, period, zone)}


def _forms(span: str, period: Period, zone: int) -> Iterable[str]:
    since, until = int(period[0]), int(period[1])
    if re.fullmatch(EPOCH, span):
        return ["%s"] * (since <= int(span[:10]) <= until)
    if shown := _TIME_OF_DAY.fullmatch(span):
        hour, minute, second, half = shown.groups()[:4] if shown[1] else shown.groups()[4:]
        hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
        last = hours * 3600 + int(minute) * 60 + int(second or 59)
        slack = 0 if second else 59
        return ["%X"] * ((last - since - zone) % _DAY_SECONDS <= until - since + slack)
    words = re.findall(r"0*(\d+|[a-z]{3,})", span)
    days = range((since + zone) // _DAY_SECONDS, (until + zone) // _DAY_SECONDS + 1)
    return [form for day in days for form in _spellings(words, _parts(day))]


def _spellings(words: list[str], parts: dict[str, str]) -> list[str]:
    forms = [""] if words else []
    for word in words:
        fitting = [part for part, text in parts.items() if text == word]
        forms = [form + part for form in forms for part in fitting if part not in form]
    return forms


@lru_cache(maxsize=256)
def _parts(day: int) -> dict[str, str]:
    moment = datetime.fromtimestamp(day * _DAY_SECONDS, UTC)
    return {part: moment.strftime(part).lower().lstrip("0") for part in _DATE_PARTS}
