"""Grade against a reference that is one number."""

import re
from fractions import Fraction

from misstep.grading.prose import Mention, marked_answers, sentences
from misstep.grading.quantities import PERCENT, UNITS, Quantity, find_quantities
from misstep.grading.weighing import weigh

_SIGN_IN_WORDS = re.compile(
    r"(?i)\b(?:los[est]\w*|below|decreas\w+|declin\w+|drop\w*|f[ae]ll\w*|down|less|lower|fewer|owe\w*"
    r"|debt|deficit|short|overdrawn|negative|minus|reduc\w+|BCE?)\b"
)
_BOUND = re.compile(
    r"(?i)(?:\b(?:than|at least|at most|up to|over|under|between)|[<>≤≥]=?|\d ?-|\d to)(?<!->) ?$"
)
_PART_OF_NAME = re.compile(r"(?i)(?:[a-z_#]|[a-z]-|\bstep |\d[.:/])$")
_ABOUT = re.compile(r"(?i)(?:about|around|roughly|approx\w*\.?|nearly|almost|[~≈]) ?$")
_OPERATOR_BEFORE = re.compile(r"(?:[+*/^÷]|[\w)] ?-| x|plus|minus|times|divided by) ?\(?$")
_OPERATOR_AFTER = re.compile(r"\)? ?(?:[-+*/^÷]|x|plus|minus|times|divided by) ?[($]*\.?\d")
_UNEVALUATED = re.compile(
    r"(?i)\d\)? ?(?:[-+*/^÷:]|\bx|plus|minus|times|divided by|out of|over) ?[({$]*-?\d|\d!(?=.)"
    r"|\\[a-z]|sqrt|[√π]|\b(?:pi|squared|cubed)\b|\b0[xb][\da-f]|\d,\d\d?(?!\d)|\d\.\.\."
    r"|\b\w+ty[ -]0|\b0 0\b"  # Number words that we read only in part, and "nineteen ninety".
)
_OTHER_NUMERALS = re.compile(
    r"(?i)\b(?:half|halves|quarters?|(?:third|fourth|fifth|sixth|seventh|eighth|ninth|tenth)s?"
    r"|first|second|twelfth|\w+(?:teenth|tieth|dredth)s?|twice|thrice|doubled?|tripled?|couple|pair"
    r"|both|decade|century|fortnight|noon|midnight|(?-i:[IVXLCDM]{2,}))\b|[\u3400-\u9fff]"
)
_IMPLIED = {
    0: re.compile(r"(?i)\b(?:no|none|nothing|nobody|nil|never|not|free|empty|even|same)\b|n't"),
    1: re.compile(r"(?i)\b(?:an?(?! total)|single|once|only)\b"),
}
_EQUALS = re.compile(r"(?i)=|(?<=[\d)]) (?:is|equals|makes|gives|comes to)(?= \$?-?\d)")
_ENGLISH = re.compile(
    r"(?i)\b(?:the|is|are|was|will|you|this|that|it|to|have|with|looks|I"
    r"|\w*error|unknown|failed|invalid|missing|found|please|done|approved?|transferred)\b"
    r"|^(?:no|nothing)(?: [a-z]+){1,3}\W*$"
)
_BREAKDOWN = re.compile(r"(?im)^(?:[\w' ]*breakdown|details|calculation|working):$")
_TOTAL = re.compile(r"(?i)\b(?:total|due|owe[ds]?|answer|result|final|net|balance)\b")
_RATE = re.compile(r"(?i)\b(?:rates?|per|each|apiece|hourly|unit price)\b")


def as_quantity(reference: str) -> Quantity | None:
    """The reference's number, if it is one with at most a unit or a noun after it."""
    match find_quantities(reference):
        case [only] if re.fullmatch(r"\+?|[a-z] ?= ?", only.before) and re.fullmatch(
            r"(?: ?°[CF]?|st|nd|rd|th|(?:[ /][a-z]+){0,3})\.?", only.rest
        ):
            return only
    return None


def grade(expected: Quantity, text: str, question: str) -> bool | None:
    found = find_quantities(text)
    mentions = [Mention(text, q.start, q.end, _judge(expected, q, question)) for q in found]
    if not found:
        verdict = False if _ENGLISH.search(text) else None
    elif _only_feeds_a_sum(mentions):
        verdict = False
    else:
        given = {quantity.value for quantity in find_quantities(question)} - {expected.value}
        working = [
            mention
            for mention, quantity in zip(mentions, found, strict=True)
            if quantity.value in given or _is_operand(mention) or quantity.text.lower() == "one"
            if not (mention.verdict and quantity.text.lower() == "one")
        ]
        verdict = weigh(mentions, working=working)
        if verdict is None and _opens_with_the_answer(mentions, working, question):
            return True
    return None if verdict is False and _may_say_it_otherwise(expected, text, found) else verdict


def _judge(expected: Quantity, given: Quantity, question: str) -> bool | None:
    verdict = _compare(expected, given)
    if verdict:
        padded = re.match(r"0\d", expected.text) and expected.text != given.text
        item_number = not given.before and re.match(r"[.)] \S", given.rest) and "\n" in given.source
        qualified = _BOUND.search(given.before) or _PART_OF_NAME.search(given.before)
        nouns = {quantity.noun.removesuffix("s") for quantity in (expected, given)}
        other_thing = len(nouns - {""}) > 1 and not (expected.unit and given.unit)
        return None if padded or item_number or qualified or other_thing else True
    signed_in_words = given.value == -expected.value and (
        _SIGN_IN_WORDS.search(given.before + given.after + question) or given.before.endswith("-")
    )
    as_share = given.value * 100 == expected.value and re.search(r"(?i)percent|%", question)
    return None if signed_in_words or (as_share and not given.unit) else verdict


def _compare(expected: Quantity, given: Quantity) -> bool | None:
    # Each factor puts the given number in the reference's unit: the first surely, the rest perhaps.
    sure, perhaps = [Fraction(1)], list[Fraction]()
    if expected.unit and given.unit:
        if expected.unit.measures == given.unit.measures:
            sure = [given.unit.size / expected.unit.size]
        else:
            sure, perhaps = [], sure
    elif PERCENT in (expected.unit, given.unit):
        sure.append(PERCENT.size if given.unit else 1 / PERCENT.size)
    elif given.unit:
        alike = {unit.size for unit in UNITS.values() if unit.measures == given.unit.measures}
        perhaps = [given.unit.size / size for size in alike]
        if given.unit.measures == "time":
            perhaps += [Fraction(n) ** power for n in (4, 30, 52) for power in (1, -1)]
    if any(_equal(expected, given, factor) for factor in sure):
        return True
    readings = {
        value * factor
        for value in (given.value, *given.other_readings)
        for factor in sure + perhaps
    }
    if readings & {expected.value, *expected.other_readings}:
        return None
    return None if any(_rounds_to(expected, given, factor) for factor in sure) else False


def _equal(expected: Quantity, given: Quantity, factor: Fraction) -> bool:
    gap = abs(expected.value - given.value * factor)
    float_noise = any(0 < q.precision < 1e-9 for q in (expected, given))
    return gap == 0 or (float_noise and gap * 10**14 < abs(expected.value))


def _rounds_to(expected: Quantity, given: Quantity, factor: Fraction) -> bool:
    value, precision = given.value * factor, given.precision * factor
    gap, size = abs(expected.value - value), max(abs(expected.value), abs(value))
    if _ABOUT.search(given.before) and given.value % 10 == 0 and gap * 20 <= size:
        return True
    return gap < max(expected.precision, precision) and gap * 3 <= size


def _opens_with_the_answer(mentions: list[Mention], working: list[Mention], question: str) -> bool:
    """Whether the right total comes first, and other numbers are only its breakdown or a rate."""
    first = next((mention for mention in mentions if mention not in working), mentions[0])
    if not (first.verdict and _TOTAL.search(first.before + first.after)):
        return False
    if first.is_denied() or first.is_doubted() or marked_answers(first.source):
        return False
    end = first.end + len(first.after)
    breakdown = _BREAKDOWN.search(first.source, first.end)
    asks_for_no_rate = question and not _RATE.search(question)
    for other in (m for m in mentions if m.start > first.start and not m.verdict):
        sentence = other.before + other.after
        is_part = breakdown and other.start > breakdown.start()
        is_rate = asks_for_no_rate and _RATE.search(sentence) and other.is_led_in()
        is_result = "=" in other.before or (other not in working and _TOTAL.search(sentence))
        if is_result or not (is_part or is_rate or (other in working and other.start < end)):
            return False
    return True


def _is_operand(number: Mention) -> bool:
    beside_operator = _OPERATOR_BEFORE.search(number.before) or _OPERATOR_AFTER.match(number.after)
    return bool(beside_operator) and "=" in number.after


def _only_feeds_a_sum(mentions: list[Mention]) -> bool:
    """Whether the right value occurs only as in "42 + 1 = 43"."""
    right = [mention for mention in mentions if mention.verdict is not False]
    checks = re.search(r"(?i)check|verif|confirm|indeed|since|because", mentions[0].source)
    return bool(right) and not checks and all(map(_is_operand, right))


def _may_say_it_otherwise(expected: Quantity, text: str, found: list[Quantity]) -> bool:
    """Whether the conclusion is in a form that we do not evaluate: "6 * 7", "two thirds"."""
    numbered = [span for span in sentences(text) if found and span.holds(found[-1])]
    marks = [mark for mark in marked_answers(text) if any(map(mark.holds, found))]
    conclusion = (marks or numbered)[-1].main_clause().text if found else text
    start = text.rfind(conclusion) + max((m.end() for m in _EQUALS.finditer(conclusion)), default=0)
    end = text.rfind(conclusion) + len(conclusion)
    # A fraction or a power of ten that we did read is no longer a riddle.
    rest = text[start:end]
    for quantity in found:
        if start <= quantity.start < end:
            rest = rest.replace(quantity.text, "0", 1)
    if _UNEVALUATED.search(rest):
        return True
    if marks and re.match(r"\W*0(?! ?-?[^\W\d])", rest):
        return False
    worded = rest if found and re.match(r"(?i)\w*[a-z]", found[-1].text) else ""
    implied = _IMPLIED.get(expected.value.numerator) if expected.value.denominator == 1 else None
    small = abs(expected.value) <= 12
    unread = rest if small and found else worded if found else text
    return bool(_OTHER_NUMERALS.search(unread) or (implied and implied.search(text)))
