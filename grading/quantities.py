"""Find the numbers in text, however they are written, with their units."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

from misstep.grading.prose import Span


@dataclass(frozen=True)
class Unit:
    measures: str
    size: Fraction


_UNIT_NAMES = {
    "time": "ms millisecond=0.001; s sec second=1; min minute=60; h hr hour=3600; day=86400;"
    "week=604800; month=2628000; yr year=31536000",
    "length": "mm millimeter millimetre=0.001; cm centimeter centimetre=0.01; m meter metre=1;"
    "km kilometer kilometre=1000; inch inches=0.0254; ft foot feet=0.3048; yd yard=0.9144;"
    "mi mile=1609.344",
    "mass": "mg milligram=0.001; g gram=1; kg kilo kilogram=1000; tonne=1000000;"
    "oz ounce=28.349523125; lb pound=453.59237; ton=907184.74",
    "volume": "ml milliliter millilitre=1; l liter litre=1000; cup=236.5882365; pint=473.176473;"
    "quart=946.352946; gal gallon=3785.411784",
    "dollars": "¢ cent=0.01; $ usd dollar=1",
    "euros": "€ eur euro=1",
    "share": "% percent pct=0.01",
}
UNITS = {
    name: Unit(measures, Fraction(size))
    for measures, units in _UNIT_NAMES.items()
    for names, size in (unit.split("=") for unit in units.split(";"))
    for name in names.split()
}
PERCENT = UNITS["%"]

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_ONES += " fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_ONES.split())}
_WORDS |= {word: 20 + 10 * index for index, word in enumerate(_TENS.split())}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "lakh": 10**5, "million": 10**6}
_SCALES |= {"crore": 10**7, "billion": 10**9, "trillion": 10**12}
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}

_SCALE = "|".join(_SCALES)
_ONE_TO_NINE = "|".join(_ONES.split()[1:10])
_SMALL = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[- ](?:{_ONE_TO_NINE}))?|{'|'.join(_WORDS)})\b"
_NUMBER = re.compile(
    rf"""(?ix)
    (?P<sign> (?<![\w)%-])-(?=\S) | (?<!\d\ )\b(?:minus|negative)\  )?
    (?P<currency> [$€£¥₹]\ ? )? (?P<late_sign> (?<=[$€£¥₹])- )?
    (?: (?:(?P<whole>\d+)(?:\ and)?\ )? (?P<over>\d+)\ ?/\ ?(?P<under>0*[1-9]\d*) (?![.,/]?\d)
      | (?P<digits> \d{{1,3}}(?:[ '_]\d{{3}}(?!\d))+(?:[.,]\d+)?
                  | \d+(?:[.,]\d+)* | (?<![\w.])\.\d+ )
        (?: (?:e|\ ?[*x]\ ?10\^\{{?) (?P<power>[-+]?\d{{1,3}}) (?!\d) \}}? )?
      | \b(?P<words> (?:{_SMALL}|(?:{_SCALE})\b)
            (?: [ -](?:{_SCALE})\b (?:,?\ (?:and\ )?{_SMALL})? | (?<=hundred)\ (?:and\ )?{_SMALL}
              | (?<=thousand),?\ (?:and\ )?{_SMALL} )*
            (?:\ point(?:\ (?:zero|{_ONE_TO_NINE})\b)+)? ) )
    (?P<half> \ and\ a\ half\b )?
    (?: \ ?(?P<scale>{_SCALE})s?\b )?
    (?: (?=[ -]?(?P<noun> per\ cent\b | [%¢€] | [$](?!\d) | [^\W\d_]+ )) )?
    """
)


@dataclass(frozen=True)
class Quantity(Span):
    value: Fraction
    precision: Fraction
    """The worth of its last digit; zero for a fraction, which is exact."""
    other_readings: tuple[Fraction, ...] = ()
    """What else the writer may have meant: 1000 by "1.000", or 5 by "5 million"."""
    unit: Unit | None = None
    noun: str = ""
    """The word after it."""


def find_quantities(text: str) -> list[Quantity]:
    found: list[Quantity] = []
    for quantity in (one for match in _NUMBER.finditer(text) for one in _read(match)):
        if found and (joined := _join(found[-1], quantity)):
            found[-1] = joined
        else:
            found.append(quantity)
    return found


def _read(found: re.Match[str]) -> Iterator[Quantity]:
    precision, others = Fraction(1), list[Fraction]()
    if found["over"]:
        value = _exact(found["whole"] or "0") + _exact(found["over"]) / _exact(found["under"])
        precision = Fraction(0)
        if found["under"].endswith("0"):  # "42/50" may be a score of 42.
            others = [_exact(found["over"])]
    elif found["words"]:
        value, precision = _spelled(found["words"].lower())
    elif readings := _readings(found["digits"]):
        value, *others = map(_exact, readings)
        precision = Fraction(1, 10 ** len(readings[0].partition(".")[2]))
    else:  # "1,2,3" is several numbers.
        for part in re.finditer(r"\d+(?:\.\d+)?", found["digits"]):
            start, end = (found.start("digits") + offset for offset in part.span())
            sign = -1 if found["sign"] and not part.start() else 1
            yield Quantity(found.string, start, end, sign * _exact(part[0]), precision)
        return
    value += Fraction(bool(found["half"]), 2)
    noun = (found["noun"] or "").lower().replace(" ", "")
    unit = UNITS.get((found["currency"] or "").strip()) or _unit(noun)
    scale = Fraction(_SCALES.get((found["scale"] or "").lower(), 1))
    end = found.end("noun") if _unit(noun) else found.end()
    if noun in _SHORT_SCALES:
        if found["currency"] or (noun in ("k", "bn") and found.start("noun") == found.end()):
            scale, end = Fraction(_SHORT_SCALES[noun]), found.end("noun")
        else:
            others.append(value * _SHORT_SCALES[noun])
    if scale != 1:
        others.append(value / scale)
    scale *= Fraction(10) ** int(found["power"] or 0)
    factor = -scale if found["sign"] or found["late_sign"] else scale
    other_readings = tuple(other * factor for other in others)
    yield Quantity(
        found.string,
        found.start(),
        end,
        value * factor,
        precision * scale,
        other_readings,
        unit,
        noun,
    )


def _unit(word: str) -> Unit | None:
    return UNITS.get(word) or UNITS.get(word.removesuffix("s"))


def _exact(digits: str) -> Fraction:
    return Fraction(Decimal(digits))


def _readings(digits: str) -> list[str]:
    """The plain decimals that digits with separators may stand for, the likeliest first."""
    bare, swapped = digits.replace(",", ""), digits.replace(".", "").replace(",", ".")
    if re.search(r"[ '_]", digits):
        return [re.sub(r"[ '_]", "", digits).replace(",", "."), *re.findall(r"\d+", digits)]
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits) and not digits.endswith(",000"):
        return [bare, swapped]
    if re.fullmatch(r"\d*\.?\d+|\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?", digits):
        return [bare]
    if re.fullmatch(r"\d{1,3}(?:\.\d{3})+(?:,\d+)?", digits):
        return [swapped]
    return []


def _spelled(words: str) -> tuple[Fraction, Fraction]:
    whole, _, decimals = words.partition(" point ")
    total = group = 0
    for word in re.findall(r"\w+", whole):
        if word in _WORDS:
            group += _WORDS[word]
        elif word in _SCALES:
            group = (group or 1) * _SCALES[word]
            if _SCALES[word] > 100:
                total, group = total + group, 0
    digits = "".join(str(_WORDS[word]) for word in decimals.split())
    return total + group + _exact(f"0.{digits}"), Fraction(1, 10 ** len(digits))


def _join(big: Quantity, small: Quantity) -> Quantity | None:
    """One quantity from two such as "1 hour and 30 minutes"."""
    if not (
        big.unit and small.unit and big.source[big.end : small.start] in (" ", ", ", " and ", "")
    ):
        return None
    if big.unit.measures != small.unit.measures or big.unit.size <= small.unit.size:
        return None
    ratio = small.unit.size / big.unit.size
    return replace(
        big,
        end=small.end,
        value=big.value + small.value * ratio,
        precision=small.precision * ratio,
        other_readings=(big.value, small.value),
    )
