"""Near misses of a fact, each with the name of its slip, the likeliest first."""

import random
import re
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from decimal import ROUND_DOWN, ROUND_UP, Decimal
from typing import TypeVar

from misstep.injector.rules.facts import Fact, kin, to_decimal, unaccented

T = TypeVar("T")

_NEARBY = (1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 7, -7)
_CLOSE_KIN = 5


def near_misses(fact: Fact, salt: str) -> list[tuple[str, str]]:
    """The first few are equally good, and in a fixed order a detector could learn them."""
    slips = list(nearest_first(fact, salt))
    if fact.kind == "word":
        return slips
    if fact.kind == "number":
        slips.sort(key=lambda slip: not fact.value / 2 <= to_decimal(slip[1]) <= fact.value * 2)
    good = _CLOSE_KIN if fact.kind == "number" and fact.value >= 10 else 2
    return shuffled(slips[:good], salt + fact.text) + slips[good:]


def nearest_first(fact: Fact, salt: str) -> Iterator[tuple[str, str]]:
    if fact.kind == "year" or looks_like_year(fact):
        yield from (("other-year", str(int(fact.text) - step)) for step in _NEARBY)
    elif fact.kind == "number":
        yield from ((slip, written_like(fact.text, new)) for slip, new in miscounts(fact.value))
    elif fact.kind == "word":
        yield from (("same-kind", word) for word in alike(fact.text, kin(fact.text), salt))
    elif fact.kind == "id":
        yield from _mistyped(fact.text)
    elif fact.kind != "label":
        yield from ((f"other-{fact.kind}", new) for new in _shifted(fact))


def looks_like_year(fact: Fact) -> bool:
    is_recent = fact.text.isdigit() and len(fact.text) == 4 and "1900" < fact.text < "2040"
    return is_recent and not fact.is_amount


def miscounts(value: Decimal) -> Iterator[tuple[str, Decimal]]:
    """Slips act on the digits that carry the value: 130,000 becomes 140,000, never 130,001."""
    value = value.to_integral_value() if value % 1 == 0 else value
    places = decimals(f"{value:f}")
    digits = f"{value:f}".replace(".", "").lstrip("0")
    significant = digits[: max(2, len(digits.rstrip("0")))] or "0"
    unit = Decimal(10) ** (max(0, len(digits) - len(significant)) - places)
    slips = [("off-by-one", value + unit), ("off-by-one", value - unit)]
    if len(significant) > 1:
        slips[:0] = [("carry", value - 10 * unit), ("carry", value + 10 * unit)]
        slips.insert(1, ("swapped-digits", int(significant[:-2] + significant[:-3:-1]) * unit))
    if places or digits.endswith("0"):
        slips += [("factor-of-ten", value * 10), ("factor-of-ten", value / 10)]
    if unit < 1:
        slips += [("rounding", value.quantize(unit * 10, way)) for way in (ROUND_DOWN, ROUND_UP)]
    if len(significant) > 2:
        slips += [("carry", value + 100 * unit), ("carry", value - 100 * unit)]
    slips += [("miscount", value + step * unit) for step in _NEARBY[2:8]]
    if len(significant) > 1:
        slips += [("carry", value + 20 * unit), ("carry", value - 20 * unit)]
    for slip, new in slips:
        is_shortened = slip == "swapped-digits" and new.adjusted() < value.adjusted()
        if new > 0 and new != value and new == round(new, places) and not is_shortened:
            yield slip, new


def decimals(number: str) -> int:
    return len(number.partition(".")[2])


def written_like(model: str, value: Decimal) -> str:
    """With the model's separators and decimal places, and more places only if it needs them."""
    places = max(decimals(model), decimals(f"{value.normalize():f}"))
    text = f"{value:{',' if ',' in model else ''}.{places}f}"
    return text.removeprefix("0") if model.startswith(".") else text


def cased_like(model: str, word: str) -> str:
    if model.islower():
        return word.lower()
    return word.upper() if model.isupper() else word[:1].upper() + word[1:]


def alike(word: str, words: list[str], salt: str) -> list[str]:
    """The other words of a list, its neighbours first."""
    own, lowered = unaccented(word).lower(), [other.lower() for other in words]
    place = lowered.index(own) if own in lowered else sum(map(ord, word))
    order = sorted(range(len(words)), key=lambda index: abs(index - place % len(words)))
    others = [cased_like(word, words[index]) for index in order if lowered[index] != own]
    return shuffled(others[:_CLOSE_KIN], salt) + others[_CLOSE_KIN:]


def shuffled(items: Iterable[T], salt: str) -> list[T]:
    distinct = list(dict.fromkeys(items))
    return random.Random(salt).sample(distinct, len(distinct))


def misspellings(text: str, salt: str) -> list[str]:
    """With its accents lost, or a letter dropped, doubled or swapped with the next."""
    letters: list[str] = []
    for character in text:
        # A mark, such as an Indic vowel sign, moves with its letter.
        is_mark = bool(letters) and unicodedata.category(character)[0] == "M"
        letters.append(letters.pop() + character if is_mark else character)
    slips = []
    for at, letter in enumerate(letters):
        head, tail = "".join(letters[:at]), letters[at + 1 :]
        # First letters are seldom mistyped.
        if letter[0].isalpha() and (len(letters) == 1 or (at and letters[at - 1][0].isalpha())):
            slips += [head + "".join(tail), head + letter * 2 + "".join(tail)]
            if tail and tail[0][0].isalpha():
                slips.append(head + tail[0] + letter + "".join(tail[1:]))
    return [new for new in [unaccented(text), *shuffled(slips, salt)] if new not in (text, "")]


def _transposed(digits: str) -> Iterator[str]:
    for at in reversed(range(len(digits) - 1)):
        swapped = digits[:at] + digits[at + 1] + digits[at] + digits[at + 2 :]
        if swapped != digits and (swapped[0] != "0" or digits[0] == "0"):
            yield swapped


def _mistyped(identifier: str) -> Iterator[tuple[str, str]]:
    *_, run = re.finditer(r"\d{1,12}", identifier)
    head, digits, tail = identifier[: run.start()], run[0], identifier[run.end() :]
    yield from (("swapped-digits", head + new + tail) for new in _transposed(digits))
    for step in _NEARBY:
        if int(digits) + step > 0:
            yield "wrong-digit", head + str(int(digits) + step).zfill(len(digits)) + tail


def _shifted(fact: Fact) -> Iterator[str]:
    """Another day or hour, in a range that is valid under any month and either clock."""
    if fact.kind == "date" and "-" in fact.text:
        try:
            day = date.fromisoformat(fact.text)
            yield from [str(day + timedelta(days=step)) for step in _NEARBY]
        except (ValueError, OverflowError):
            pass
        return
    if re.match(r"0+:\d\d:|.*\.", fact.text):
        return  # A duration, whose first field is not an hour.
    first, *rest = re.split(r"(?=[:/])", fact.text, maxsplit=1)
    value = int(to_decimal(first))
    low, high = (1, 12) if rest and value <= 12 else (13, 23) if fact.kind == "time" else (1, 28)
    for step in _NEARBY:
        if low <= value + step <= high:
            yield str(value + step).zfill(len(first) if first[0] == "0" else 1) + "".join(rest)
