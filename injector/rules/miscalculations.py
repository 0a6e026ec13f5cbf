"""The wrong results that working a sum out can really give, the likeliest first."""

import ast
from collections.abc import Iterator
from decimal import Decimal

from misstep.injector.rules.arithmetic import Equation
from misstep.injector.rules.slips import miscounts

Slips = Iterator[tuple[str, Decimal]]

_HARD_TABLE = 5
"""The times tables below this are not got wrong."""


def miscalculations(value: Decimal, equation: Equation | None) -> Slips:
    """With no sum to go by, any near miss will do."""
    terms = {operand.value for operand in equation.operands} if equation else set()
    for slip, new in _slips_in(equation) if equation else miscounts(value):
        is_near = value / 2 <= new <= value * 2 or slip == "factor-of-ten"
        # "10 x 60 = 60" is no slip that gets past its writer.
        if is_near and new > 0 and new != value and new not in terms:
            yield slip, new


def _slips_in(equation: Equation) -> Slips:
    value = equation.result.value
    operation, terms = equation.last_operation
    if min(value, *terms) <= 0:
        return
    is_rounded = equation.evaluate({}) != value
    if is_rounded or any(len(str(_digits(term))) > 15 for term in terms):
        yield from miscounts(value)
        return
    if operation in (ast.Add, ast.Sub):
        yield from _in_columns(value, terms, -1 if operation is ast.Sub else 1)
    elif operation is ast.Mult:
        yield from _in_a_product(value, *sorted(map(_digits, terms)))
    elif _digits(terms[1]) > 1 and _digits(value) >= _HARD_TABLE:
        yield from (("times-table", value + step * _unit(value)) for step in (1, -1))
    zeros = sum(abs(_unit(term).adjusted()) for term in terms)
    if operation in (ast.Mult, ast.Div) and (zeros > 1 or min(map(_unit, terms)) < 1):
        shifted, finest = (value / 10, value * 10), min(_unit(value), Decimal(1))
        yield from (("factor-of-ten", new) for new in shifted if _unit(new) >= finest)
    if _digits(value) > 100 or (operation is ast.Mult and _digits(value) == value > 20):
        yield from (slip for slip in miscounts(value) if slip[0] == "swapped-digits")


def _in_columns(value: Decimal, terms: list[Decimal], sign: int) -> Slips:
    """Only a column that has something to add or take away can go wrong."""
    unit = min(map(_unit, terms))
    first, *rest = numbers = [int(term / unit) for term in terms]
    columns = [10**place for place in range(len(str(max(numbers))))]
    carries = [c for c in columns[1:] if not 0 <= first % c + sign * sum(n % c for n in rest) < c]
    yield from (("carry", value - sign * column * unit) for column in carries)
    yield from (("carry", value + sign * column * unit) for column in carries[:1])
    worked = [c for c in columns if sum(n // c % 10 > 0 for n in numbers) > 1 or c * 10 in carries]
    for column in worked[:2]:
        yield from (("off-by-one", value + step * column * unit) for step in (1, -1))
    if unit == 1 and 1 in worked:
        yield from (("miscount", value + step) for step in (2, -2))


def _in_a_product(value: Decimal, small: int, large: int) -> Slips:
    if small == 1:
        return
    unit = value / (small * large)
    for column in (10**place for place in range(1, len(str(large)))):
        carry = large % column * (small % 10) // column
        yield from [("carry", value - carry * column * unit)] if carry else ()
    for factor, other in [(large, small), (small, large)]:
        if factor >= _HARD_TABLE and (factor == large or large <= 12):
            yield from (("times-table", value + step * other * unit) for step in (-1, 1))
    if large > 10 and small * large % 5:
        yield from (("off-by-one", value + step * unit) for step in (1, -1))


def _unit(value: Decimal) -> Decimal:
    """The place of its last digit that is not a zero."""
    return Decimal(10) ** int(value.normalize().as_tuple().exponent)


def _digits(value: Decimal) -> int:
    """Without its point and its closing zeros."""
    return int(value / _unit(value))
