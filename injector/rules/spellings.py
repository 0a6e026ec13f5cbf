"""Whether a step gives one day or hour in two spellings, of which an edit would change one."""

import re

from misstep.injector.rules.facts import Fact, kinds
from misstep.injector.rules.reading import Reading

_YEAR = "january february march april may june july august september october november december"
_MONTHS = _YEAR.split()


def is_spelt_otherwise(reading: Reading, mentions: list[Fact]) -> bool:
    """As "2019-05-27" is by "May 27", "23:00" by "11 PM" and "Friday" by "Fridays"."""
    if not mentions or not (pattern := _other_spellings(mentions[0])):
        return False
    own = mentions[0].text.lower()
    return any(match[0] != own for match in re.finditer(pattern, reading.said.lowered))


def _other_spellings(fact: Fact) -> str | None:
    word, numbers = fact.text.lower(), [int(n) for n in re.findall(r"\d{1,4}", fact.text)]
    if fact.kind == "time":
        hours = f"0?{numbers[0] % 12}|{numbers[0] % 12 + 12}"
        minutes = rf"[:.]{numbers[1]:02}(?::\d\d)?"
        return rf"(?<![\d:])(?:{hours})(?:{minutes}| ?[ap]\.?m\b| o.clock)"
    if fact.kind == "date":
        days = "|".join(f"0?{n}" for n in (numbers[2:] if "-" in word else numbers[:2]))
        month = rf"(?:{'|'.join(name[:3] for name in _MONTHS)})[a-z]{{0,6}}\.?"
        return (
            rf"\b{month} (?:{days})(?!\d)|\b(?:{days})(?:st|nd|rd|th| {month})\b"
            rf"|{_in_digits(days)}"
        )
    if fact.kind == "day":
        return _in_digits(f"0?{numbers[0]}")
    if word in _MONTHS:
        return rf"{_in_short(word)}|{_in_digits(f'0?{_MONTHS.index(word) + 1}')}"
    return _in_short(word) if word.title() in kinds()["weekday"] else None


def _in_short(word: str) -> str:
    return rf"\b(?:{word}s|{word[:3]}|{word[:4]}|{word[:5]})\b"


def _in_digits(field: str) -> str:
    """A date in digits that has this as its day or month."""
    return (
        rf"\b\d{{4}}-(?:(?:{field})-\d\d|\d\d-(?:{field}))(?!\d)"
        rf"|\b(?:(?:{field})/\d\d?|\d\d?/(?:{field}))/\d{{4}}\b"
    )
