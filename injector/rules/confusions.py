"""Which operations are really taken for each other, going by how the run words their terms."""

import re

from misstep.injector.rules.facts import NUMBER, Fact, to_decimal
from misstep.injector.rules.reading import SPELLED, Reading
from misstep.injector.rules.slips import looks_like_year

_FACTORS = ("twice", "half", "double")
_AMOUNT = re.compile(rf"(?<![\w/.:])(?:{NUMBER}|(?:{'|'.join(SPELLED)})\b)")
# Each pattern reads a wording, in which # stands for the number.
_MORE_OR_FEWER = re.compile(r"#\S* (?:\w+ ){0,2}(?:more|less|fewer|\w+er than|older|younger)\b")
_GAINED = re.compile(
    r"\b(?:add\w*|gain\w*|g[eo]ts?|receiv\w+|earn\w*|w[io]ns?|finds?|found|another|extra"
    r"|additional|(?:increas\w+|rais\w+|r[io]ses?|gr[eo]ws?|up) by) \W?#"
)
_TIMES_AS_MANY = re.compile(r"# times (?:as|the|that|more|\w+er than|what)\b")
_TIMES_MORE = re.compile(r"# times (?:more|\w+er than)\b")
_RATE = re.compile(r"# (?:mph|\w+(?: per | an? |/)(?:second|minute|hour|gallon|lit[er]{2}))\b")
_CLOCK = re.compile(r"#(?::\d\d| ?[ap]\.?m\b| o.clock)")
_REACH = 4000


def rank(reading: Reading, swap: str, left: Fact, right: Fact) -> int | None:
    """Lower for a commoner confusion of two operators, and None for one that nobody makes."""
    taken = _wordings(reading, right)
    either = f"{_wordings(reading, left)}\n{taken}"
    if _CLOCK.search(either) or looks_like_year(left) or looks_like_year(right):
        return None
    is_priced = "money" in (left.measure, right.measure)
    is_inverted = swap in ("*/", "/*")
    commonest_first = [
        swap in ("+-", "-+") and _MORE_OR_FEWER.search(taken),
        is_inverted and _TIMES_AS_MANY.search(taken),
        # A gain or a loss can be taken the wrong way, but the parts of a total are not subtracted.
        (swap == "+-" and _GAINED.search(taken)) or (swap == "-+" and taken),
        is_inverted and not is_priced and _RATE.search(either),
        swap == "*+" and _TIMES_MORE.search(either),
    ]
    return next((place for place, holds in enumerate(commonest_first) if holds), None)


def _wordings(reading: Reading, fact: Fact) -> str:
    """Each place where the agent was given this number, with the words around it."""
    found = []
    for text in (reading.question.lowered[:_REACH], reading.observed.lowered[-_REACH:]):
        text = text.replace("#", " ")
        for match in _AMOUNT.finditer(text):
            (start, end), said = match.span(), match[0]
            if fact.key == (SPELLED[said] if said.isalpha() else to_decimal(said)):
                number = "# times" if said in _FACTORS else "#"
                found.append(text[max(0, start - 20) : start] + number + text[end : end + 40])
    return "\n".join(found)
