"""Spans that differ from run to run and mean nothing: uuids, and readings of the clock."""

import re
from datetime import date, timedelta

UUID = r"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}"
_MOMENT = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?"
_SPAN = re.compile(f"({UUID}|{_MOMENT})")


def waivable(recorded: str, seen: str, said: str = "") -> set[str] | None:
    """The kinds of volatile span that two texts differ in, or None if they differ in more.

    A span that a model repeated (it is in `said`) is not waived: the program would then hold one
    value and the replayed agents another.
    """
    old, new = _SPAN.split(recorded), _SPAN.split(seen)
    if old[::2] != new[::2]:
        return None
    kinds = set()
    for before, now in zip(old[1::2], new[1::2], strict=True):
        if before == now:
            continue
        if before in said:
            return None
        if re.fullmatch(UUID, before) and re.fullmatch(UUID, now):
            kinds.add("a uuid")
        elif now[:10] in _days_around_today():
            kinds.add("a timestamp")
        else:
            return None
    return kinds


def alike(recorded: str | None, seen: str | None) -> bool:
    return recorded == seen or waivable(recorded or "", seen or "") is not None


def _days_around_today() -> list[str]:
    return [str(date.today() + timedelta(days=shift)) for shift in (-1, 0, 1)]
