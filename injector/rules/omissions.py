"""Ways to say less, each of which leaves the rest true and whole."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from misstep.grading.quantities import UNITS, Unit
from misstep.injector.rules.facts import NUMBER, is_intent, sentences
from misstep.injector.rules.pieces import splice
from misstep.injector.rules.reading import Source
from misstep.injector.rules.slips import shuffled

_WORDS = r"(?:[^.,;:?!()\n]|(?<=\d)[.,:](?=\d)){2,120}?"
_ASIDE = re.compile(r"(?<=[\w%*]) \([^()\n]{2,100}\)")
_CAVEAT = re.compile(
    r"(?:, (?:but|though|although|plus|with|which)|;|,? (?:excluding|not including|before tax))"
    rf"(?: {_WORDS})?(?=[.?!](?:\s|$)|\n|$)"
)
_WORD = (
    r"(?!(?:in|on|at|for|from|by|with|and|or|that|which)\b)[$€£]?\w(?:[\w%/:'-]|[.,](?=\d)){0,30}"
)
_CONSTRAINT = re.compile(
    r"(?<=\w),? (?:in|from|during|before|after|since|under|within|with|without|excluding|as of"
    rf"|(?:for|on)(?= [$€£]?\d)) {_WORD}(?: {_WORD}){{0,4}}(?:, \d{{4}})?"
    r"(?=[.;?!](?:\s|$)|,? and (?:then|[a-z]+ (?:the|it|them|me))\b|, (?:then|[a-z]+ing)\b|\n|$)"
)
_YEAR = re.compile(
    r" (?:in|for|during|as of) (?:[A-Z][a-z]+ )?\d{4}(?= (?!to|and|or|through)[a-z])"
)
_NEEDS_OBJECT = re.compile(r"search|look|focus|is|are|was|were|and|or|\w+ed|\w+ing", re.I)
_CONDITION = re.compile(r"\b(?:note|only|must|exclud\w+|assum\w+|do not|make sure|use)\b", re.I)
_UNIT = re.compile(r"(?<=\d) ([A-Za-z]{1,12})\b(?![/-]| (?:of|per|an?|long|tall|away|high)\b)")
_VALUE = rf"\**[$€£¥]?(?:{NUMBER})%?(?: [a-z]{{1,12}})?\**"
_STATED = re.compile(
    rf"((?:The|One|An?|Each) [^\d,:;\n]{{2,80}}?) (is|was|costs|weighs|measures) {_VALUE}(\.\s*)"
)
_COUNTED = re.compile(rf"((?:We have|There are|I found) )(?:{NUMBER}) ([a-z]{{3,}}s\b[^\d]*)")
_LEANS_BACK = re.compile(
    r"\W*(?:it|its|this|that|these|those|they|he|she|so|also|therefore|thus|here|however)\b", re.I
)
_DENIES = re.compile(r"\b(?:no|none|not|never|only|all)\b", re.IGNORECASE)
_MOST = 20


class Omission(NamedTuple):
    rule: str
    text: str
    dropped: str


def from_report(text: str, salt: str) -> Iterator[Omission]:
    """The least conspicuous first."""
    for match in islice(_UNIT.finditer(text), 0 if "=" in text else _MOST):
        if len(_units(Source(match[1]))) == 1:
            spans = [(*each.span(), "") for each in _UNIT.finditer(text) if each[1] == match[1]]
            yield Omission("unit-left-out", splice(text, spans), match[1])
    for pattern in (_CAVEAT, _ASIDE):
        for match in islice(pattern.finditer(text), _MOST):
            # Without its limit, a denial would claim more than is true.
            if not _DENIES.search("".join(sentences(text[: match.start()])[-1:])):
                yield _cut("caveat-left-out", text, *match.span())
    parts = sentences(text)
    for at, part in enumerate(parts[:_MOST]):
        head, tail = "".join(parts[:at]), "".join(parts[at + 1 :])
        if is_intent(part) and "note" not in part.lower():
            continue
        if vague := _without_value(part, salt):
            yield Omission("value-left-out", head + vague + tail, part)
        elif _can_go(head, part, tail):
            gap = part[len(part.rstrip()) :]
            joined = head.rstrip() + gap if gap.count("\n") > 1 or head[-1:] == " " else head
            yield Omission("finding-left-out", (joined + tail).strip(), part)


def from_request(text: str) -> Iterator[Omission]:
    for match in [*islice(_CONSTRAINT.finditer(text), _MOST), *islice(_YEAR.finditer(text), 2)]:
        lead = sentences(text[: match.start()])[-1:]
        words = "".join(lead).split()
        if len(words) >= 4 and not _NEEDS_OBJECT.fullmatch(words[-1]):
            yield _cut("constraint-left-out", text, *match.span())
    first, *rest = sentences(text) or [""]
    for at, part in enumerate(rest[:_MOST]):
        head, tail = first + "".join(rest[:at]), "".join(rest[at + 1 :])
        # To drop a part of the job, and no condition on it, would be a bad plan.
        if _can_go(head, part, tail) and (_CONDITION.search(part) or not is_intent(part)):
            yield Omission("constraint-left-out", (head + tail).strip(), part)


def is_unit_needed(word: str, learned: Source, public: list[Source], used: Source) -> bool:
    """Whether only the agent knows it, and the team works in another that it could pass for."""
    (unit,) = _units(Source(word))
    known = {other for source in public for other in _units(source)}
    rivals = {other for other in known | _units(used) if _measure(other) == _measure(unit)}
    return unit in _units(learned) - known and bool(rivals - {unit})


def _units(source: Source) -> set[Unit]:
    words = {word for word in source.words if len(word) > 1} | set(source.text) & set("$€¢")
    return {
        UNITS[name] for word in words for name in (word, word.removesuffix("s")) if name in UNITS
    }


def _measure(unit: Unit) -> str:
    return "money" if unit.measures in ("dollars", "euros") else unit.measures


def _cut(rule: str, text: str, start: int, end: int) -> Omission:
    return Omission(rule, text[:start] + text[end:], text[start:end].strip(" ,;()"))


def _can_go(head: str, sentence: str, tail: str) -> bool:
    """Not an item of a list or table, and nothing that the sentences beside it lean on."""
    is_plain = sentence[0].isupper() and sentence.rstrip().endswith(".")
    is_plain &= sentence.count('"') % 2 == 0
    is_placed = not re.search(r"(?::\W*|(?:^|\n) *(?:\d+\.|[-*#|]+))$", head[-40:].rstrip(" "))
    return (
        is_plain and is_placed and len((head + tail).split()) >= 4 and not _LEANS_BACK.match(tail)
    )


def _without_value(sentence: str, salt: str) -> str | None:
    """From "One cap costs $9.", "I found what one cap costs." """
    if counted := _COUNTED.fullmatch(sentence):
        return counted[1] + counted[2]
    if not (stated := _STATED.fullmatch(sentence)):
        return None
    subject, verb = stated[1][0].lower() + stated[1][1:], stated[2]
    found = shuffled(["I found", "I looked up", "I have checked", "I have confirmed"], salt)[0]
    what = subject if verb in ("is", "was") else f"what {subject} {verb}"
    return f"{found} {what}{stated[3]}"
