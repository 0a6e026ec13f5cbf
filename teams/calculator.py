"""A calculator that is safe on any input: it runs no code, and its numbers are bounded."""

import ast
import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction

_MOST_CHARACTERS = 400
_MOST_BITS = 10_000
_SPELLINGS = str.maketrans({"^": "**", "\u00d7": "*", "÷": "/", "\u2212": "-", "$": "", "\n": " "})
# Python would read "20% - 5" as a remainder.
_PERCENT = re.compile(r"%\s*[-+]")
_FUNCTIONS: dict[str, Callable[[Fraction], float | Fraction]] = {
    "abs": abs,
    "ceil": math.ceil,
    "floor": math.floor,
    "sqrt": math.sqrt,
    "exp": math.exp,
    "ln": math.log,
}
_USAGE = (
    "Write only numbers, brackets, + - * / // % ** and the functions "
    f"{', '.join(_FUNCTIONS)}. Write 1,500 as 1500 and 20% as 0.2."
)


def calculate(expression: str) -> str:
    """Work out an arithmetic expression, such as (12 + 3) * 0.8 or sqrt(2) ** 3."""
    if len(expression) > _MOST_CHARACTERS:
        raise ValueError(f"An expression may have {_MOST_CHARACTERS} characters.")
    if _PERCENT.search(expression):
        raise ValueError(_USAGE)
    try:
        value = _value(ast.parse(expression.translate(_SPELLINGS).strip(), mode="eval").body)
        return str(value) if value.denominator == 1 else f"{float(value):.12g}"
    except SyntaxError:
        raise ValueError(_USAGE) from None
    except ZeroDivisionError:
        raise ValueError("That divides by zero.") from None
    except OverflowError:
        raise ValueError("That number is too long.") from None


def _value(node: ast.expr) -> Fraction:
    result: float | Fraction
    match node:
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            result = number
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
            result = _value(operand) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            result = _OPERATORS[type(sign)](_value(left), _value(right))
        case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
            result = _FUNCTIONS[name](_value(argument))
        case _:
            raise SyntaxError
    # By way of its digits, 0.1 is exactly a tenth.
    is_decimal = isinstance(result, float) and math.isfinite(result)
    value = Fraction(str(result) if is_decimal else result)
    if _bits(value) > _MOST_BITS:
        raise OverflowError
    return value


def _power(base: Fraction, exponent: Fraction) -> float | Fraction:
    if exponent.denominator == 1 and _bits(base) * abs(exponent) <= _MOST_BITS:
        return base**exponent.numerator
    return math.pow(base, exponent)


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


_OPERATORS: dict[type[ast.operator], Callable[[Fraction, Fraction], float | Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
}
