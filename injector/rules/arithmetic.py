"""The sums that a step shows, and how a changed number runs through them."""

import ast
import operator
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations, permutations

from misstep.injector.rules.facts import Fact, Key
from misstep.injector.rules.pieces import splice
from misstep.injector.rules.slips import decimals

_OPERATIONS: dict[type[ast.operator], Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_SPELLINGS = {
    "*": r"\\times|\\cdot|[\u00d7\u00b7]|\b[xX](?=\s*[$(]*$)|times|multiplied by",
    "/": r"\\div|\u00f7|divided by",
    "+": r"\bplus\b",
    "-": r"[\u2212\u2013]|\bminus\b",
}
_EQUALS = re.compile(
    r"(?:(?<![=<>!])=|\u2248|\\approx|\b(?:is|equals|gives|makes))[\s$*\\\u20ac\u00a3]*(?:boxed\{)?$"
)
_GOES_ON = re.compile(r"[a-z(]|[%)]*\s*(?:[-+/\u00d7]|\*(?!\*)|x |\\times|\\cdot)\s*[$(\\]*[\d.]")
_UNIT = re.compile(r"\\text\{[^}]*\}|/ ?[A-Za-z]+|[A-Za-z$\\'\u20ac\u00a3]+\.?|\*\*")
_OPERATION = re.compile(
    r"[\d)}%] ?(?:[a-z]+ )?(?:[-+*/x\u00d7\u00f7]|\\times|\\cdot) ?[\\$(]*\d|\\frac\{\d"
)
_MAX_OPERANDS = 24


@dataclass(frozen=True)
class Equation:
    formula: ast.expr
    """With the names n0_, n1_, ... for the operands."""
    operands: tuple[Fact, ...]
    result: Fact

    def evaluate(self, changes: Mapping[Key, Decimal]) -> Decimal | None:
        values = [changes.get(operand.key, operand.value) for operand in self.operands]
        try:
            return _evaluate(self.formula, values)
        except (ArithmeticError, ValueError):
            return None

    @property
    def last_operation(self) -> tuple[type[ast.operator], list[Decimal]]:
        """With its terms. To take a fraction or a percentage of something is to divide it."""
        values, node = [operand.value for operand in self.operands], self.formula
        match node:
            case ast.BinOp(ast.BinOp(a, ast.Div(), b), ast.Mult(), c) | ast.BinOp(
                c, ast.Mult(), ast.BinOp(a, ast.Div(), b)
            ):
                return ast.Div, [_evaluate(a, values) * _evaluate(c, values), _evaluate(b, values)]
        assert isinstance(node, ast.BinOp)
        left, terms = node.left, [node.right]
        while isinstance(left, ast.BinOp) and type(left.op) is type(node.op) is ast.Add:
            terms.insert(0, left.right)
            left = left.left
        return type(node.op), [_evaluate(term, values) for term in [left, *terms]]

    def written(self, result: str, edits: Sequence[tuple[int, int, str]] = ()) -> str:
        """As the step has it, with another result and these edits to its piece."""
        first, last = self.operands[-1], self.result
        is_bracketed = ")" in last.piece.text[first.start : last.start].partition("(")[0]
        opening = re.search(rf"{'[(]*' * is_bracketed}(?:\\?[$\u20ac\u00a3])?$", first.before(6))
        start = first.start - len(opening[0] if opening else "")
        return splice(last.piece.text[: last.start], list(edits))[start:] + result


def equations(facts: Sequence[Fact]) -> Iterator[Equation]:
    """The arithmetic that is written out and right, such as `3 boxes x $4 = $12`."""
    numbers = [fact for fact in facts if isinstance(fact.key, Decimal)]
    for at, result in enumerate(numbers):
        if not _EQUALS.search(result.before(16)) or _GOES_ON.match(result.after()):
            continue
        operands: list[Fact] = []
        formula, right, found = "", result, None
        for left in reversed(numbers[max(0, at - _MAX_OPERANDS) : at]):
            gap = left.piece.text[left.end : right.start] if left.piece is right.piece else "\n"
            if "\n" in gap or len(gap) > 50:
                break
            symbols = _symbols(_EQUALS.sub("", gap) if right is result else gap)
            if right is not result and not re.fullmatch(r"[()/0-9]*[-+*/]\(*", symbols):
                break
            formula, right = f"n{len(operands)}_{symbols}{formula}", left
            operands.append(left)
            found = _checked(formula, tuple(operands), result) or found
        if found:
            yield found


def implied(result: Fact, terms: Sequence[Fact]) -> Equation | None:
    """The one operation on these terms that gives a result whose working is not written out."""
    tries = [(f"n0_{sign}n1_", pair) for pair in combinations(terms, 2) for sign in "+*"]
    tries += [(f"n0_{sign}n1_", pair) for pair in permutations(terms, 2) for sign in "-/"]
    total = "+".join(f"n{at}_" for at in range(len(terms)))
    found = [_checked(formula, pair, result) for formula, pair in tries]
    found += [_checked(total, tuple(terms), result)] if len(terms) > 2 else []
    exact = [each for each in found if each and each.evaluate({}) == result.value]
    return exact[0] if len(exact) == 1 else None


def follows_operator(fact: Fact) -> bool:
    """Whether it stands as the result of arithmetic, even such as we cannot evaluate."""
    left, sign, gap = fact.lead.rpartition(" =")
    is_result = sign and not gap.strip(" -$*\\") and not _GOES_ON.match(fact.after())
    return bool(is_result and _OPERATION.search(left[-80:]))


def one_step_results(values: Collection[Decimal]) -> set[Decimal]:
    """What one operation on these gives, to two places."""
    total = sum(values, Decimal(0))
    results = {total, total / len(values)} if len(values) > 1 else set()
    for a, b in permutations([value for value in values if value], 2):
        results |= {a + b, a - b} | (set() if 1 in (a, b) else {a * b, a / b, a * b / 100})
    return {round(result, 2) for result in results if 0 < result < 10**15}


def carried(
    changes: dict[Key, Decimal], later: Sequence[Equation], taken: Collection[Key]
) -> dict[Key, Decimal] | None:
    """The changes, and those that follow in later sums. None if a sum would stop making sense.

    A result whose value is `taken` by another quantity cannot be told from it, so must not move.
    """
    for equation in later:
        result = equation.result
        if not any(operand.key in changes for operand in equation.operands):
            if result.key in changes:
                return None
            continue
        new = equation.evaluate(changes)
        if new is None or not 0 < new < 10**15 or result.key in taken:
            return None
        rounded = round(new, decimals(result.text))
        if rounded != new and equation.evaluate({}) == result.value:
            return None
        # A change that cancels out harms nothing.
        if rounded == result.value or changes.setdefault(result.key, rounded) != rounded:
            return None
    return changes


def _symbols(gap: str) -> str:
    for symbol, spellings in _SPELLINGS.items():
        gap = re.sub(spellings, symbol, gap)
    gap = re.sub(r"^% of\b", "%*", gap)
    return "".join(_UNIT.sub("", gap).split()).replace("%", "/100")


def _checked(formula: str, operands: tuple[Fact, ...], result: Fact) -> Equation | None:
    if len(operands) < 2 or not re.fullmatch(r"(?:n\d+_|/100|[-+*/)]|(?<![_0)])\()++", formula):
        return None
    try:
        tree = ast.parse("(" * (formula.count(")") - formula.count("(")) + formula, mode="eval")
    except SyntaxError:
        return None
    equation = Equation(tree.body, operands, result)
    value = equation.evaluate({})
    tolerance = Decimal(10) ** -decimals(result.text) / 2
    return equation if value is not None and abs(value - result.value) <= tolerance else None


def _evaluate(node: ast.expr, values: Sequence[Decimal]) -> Decimal:
    match node:
        case ast.Name(id=name):
            return values[int(name[1:-1])]
        case ast.Constant(value=int(constant)):
            return Decimal(constant)
        case ast.BinOp(left, op, right) if type(op) in _OPERATIONS:
            return _OPERATIONS[type(op)](_evaluate(left, values), _evaluate(right, values))
    raise ValueError("not arithmetic")
