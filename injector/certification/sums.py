"""The arithmetic by which one number comes of others."""

import itertools
import math
import operator
import re
from collections.abc import Collection, Iterable

Shift = tuple[float, float]
"""A value in the seed, and what it is in the fork."""

_MOST_TERMS = 12
_CENT = 0.006
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
# One sum of whole numbers that is no part of a longer one.
_PLAIN_SUM = re.compile(
    r"(?:^|(?<=[a-z.:,] ))(?<!\b[xX] )"
    r"(\d{1,12}) ([-+*]) (\d{1,12}) = (\d{1,12})(?=$|[.,](?: |$)| so\b)",
    re.MULTILINE,
)


def is_worked_out(value: float, terms: Iterable[float]) -> bool:
    near = list(terms)[-_MOST_TERMS:]
    for a, b in itertools.permutations(near, 2):
        results = (a + b, a - b, a * b, a * b / 100, a / b if b else math.nan)
        if any(math.isclose(value, result, abs_tol=_CENT) for result in results):
            return True
    return False


def right_result(text: str) -> int | None:
    """What a sum that the text gets wrong should have come to."""
    for a, sign, b, said in _PLAIN_SUM.findall(text[:4000]):
        if (right := _OPERATIONS[sign](int(a), int(b))) != int(said):
            return int(right)
    return None


def is_passed_on(
    earlier: Shift, later: Shift, factors: Collection[float], known: Collection[float]
) -> bool:
    """Whether what made the seed's later value of its earlier one makes the fork's too.

    `factors` are the numbers in the step, and `known` those that it may use without saying so.
    """
    (before, after), (old, new) = earlier, later
    moved = after - before
    # The way in which a value moves matters: a slip goes against it as often as with it.
    is_subtracted = len(factors) > 3 or any(_is(old, k - before) for k in known)
    for k in (1, *factors):
        if _is(new - old, k * moved) or (is_subtracted and _is(new - old, -k * moved)):
            return True
    if not (before and after and old):
        return False
    scales = [(after / before, old / before), (after / before, before / old)]
    for ratio, by in [*scales, (before / after, old * before)]:
        rounding = (1 if new % 1 == 0 else 0.01) * max(1, abs(ratio))
        if abs(new - old * ratio) < rounding and _is_a_factor(by, known):
            return True
    return False


def _is_a_factor(factor: float, known: Collection[float]) -> bool:
    """Between close values there is always some ratio, so it must be one that the run could use."""
    forms = (form for k in known for form in (k, k / 100, 1 + k / 100, 1 - k / 100))
    whole = [round(factor)] * (round(factor) > 1)
    return any(math.isclose(factor, form, rel_tol=0.001) for form in [*whole, *forms])


def _is(a: float, b: float) -> bool:
    return math.isclose(a, b, abs_tol=_CENT)
