"""A written sum done with the wrong operation, and done correctly."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise

from misstep.data.records import Action
from misstep.injector.rules.arithmetic import Equation
from misstep.injector.rules.confusions import rank
from misstep.injector.rules.facts import Fact, figures
from misstep.injector.rules.opposites import COMPARES
from misstep.injector.rules.origins import Origins
from misstep.injector.rules.pieces import cut, rewrite, splice
from misstep.injector.rules.reading import ASIDE, Edit, Reading, quoted
from misstep.injector.rules.slips import decimals, written_like

# For each way of writing an operator: what it means, and how the same hand writes the others.
_SIGNS: dict[str, tuple[str, dict[str, str]]] = {
    "+": ("+", {"-": "-"}),
    "plus": ("+", {"-": "minus"}),
    "-": ("-", {"+": "+"}),
    "\u2013": ("-", {"+": "+"}),
    "\u2212": ("-", {"+": "+"}),
    "minus": ("-", {"+": "plus"}),
    "*": ("*", {"/": "/", "+": "+"}),
    "x": ("*", {"/": "/", "+": "+"}),
    "\u00d7": ("*", {"/": "\u00f7", "+": "+"}),
    "\\times": ("*", {"/": "\\div", "+": "+"}),
    "times": ("*", {"/": "divided by", "+": "plus"}),
    "/": ("/", {"*": "*"}),
    "\u00f7": ("/", {"*": "\u00d7"}),
    "\\div": ("/", {"*": "\\times"}),
    "divided by": ("/", {"*": "times"}),
}
_SIGN = re.compile(
    r"\\times|\\div|\b(?:plus|minus|times|divided by)\b|(?<![A-Za-z])x(?![A-Za-z])"
    r"|(?<!\*)\*(?!\*)|[-+/\u2013\u2212\u00d7\u00f7]"
)
_VERBS = {
    "+": r"add(?:s|ed|ing|ition)?|sum\w*",
    "-": r"subtract\w*|deduct\w*",
    "*": r"multipl\w+|product",
    "/": r"divi[ds]\w+|quotient",
}
_HINTS = {
    "+": r"plus|total\w*|(?:al)?together|combin\w+|all|both|more|increas\w+|extra|additional"
    r"|another|gain\w*|and|including|overall|later|after|rais\w+",
    "-": r"minus|less|fewer|left\w*|leav\w+|remain\w*|differ\w+|decreas\w+|reduc\w+|rest"
    r"|away|off|outnumber\w*|more|los[et]\w*|after|ago|still|only|net|exclud\w+|remov\w+|discount\w*|change",
    "*": r"times|twice|thrice|doubl\w+|tripl\w+|each|per|every|area|volume|half|percent\w*",
    "/": r"split\w*|half|third|quarter|average|mean|each|per|every|shar\w+|ratio|equal\w+|twice"
    r"|times|percent\w*|fraction",
}
_NAMES = {"+": "added", "-": "subtracted", "*": "multiplied", "/": "divided"}
_FORMULA = re.compile(r"[A-Za-z)}] (?:[-+*/\u00d7\u00f7]|\\times|\\div) [A-Za-z(\\]|\\frac\{\D")
_MOST_SUMS = 24
_LONGEST = 12_000


def other_operations(reading: Reading) -> Iterator[Edit]:
    if len(reading.action.render()) > _LONGEST or any(p.form == "code" for p in reading.pieces):
        return
    origins = Origins(reading)
    found = [
        swap
        for equation in reversed(origins.equations[-_MOST_SUMS:])
        if _is_own_choice(reading, equation)
        for swap in _swaps(origins, equation)
    ]
    yield from (edit for _, edit in sorted(found, key=lambda swap: swap[0]))


def _written(equation: Equation) -> str:
    return equation.result.piece.text[equation.operands[-1].start : equation.operands[0].end]


def _is_own_choice(reading: Reading, equation: Equation) -> bool:
    """Whether the agent set the sum up itself, gives it once, and draws no verdict from it."""
    result, first = equation.result, equation.operands[-1]
    written = "".join(_written(equation).split())
    is_part = re.search(
        r"[-+*/x\u00d7\d] ?[$(]*$", first.before(4).rpartition("\n")[2].lstrip("-* ")
    )
    return not (
        is_part
        or ASIDE.match(result.piece.key)
        or "%" in result.piece.text[first.start : result.end + 1]
        or written in "".join(reading.shown.text.split())
        or "".join(reading.action.render().split()).count(written) > 1
        or COMPARES.search(result.after(2000))
    )


def _swaps(origins: Origins, equation: Equation) -> Iterator[tuple[int, Edit]]:
    reading = origins.reading
    for left, right in pairwise(reversed(equation.operands)):
        gap = left.piece.text[left.end : right.start]
        signs = _SIGN.findall(gap)
        if len(signs) != 1 or _is_put_in_words(reading, equation, _SIGNS[signs[0]][0]):
            continue
        old, others = _SIGNS[signs[0]]
        if old in "*/" and not _is_bare_pair(origins, equation):
            continue
        for new, sign in others.items():
            place, value = rank(reading, old + new, left, right), _value_with(equation, left, new)
            if place is None or value is None or not _is_believable(reading, equation, value):
                continue
            new_gap = gap.replace(signs[0], sign)
            if action := _redone(origins, equation.result, value, left, (gap, new_gap)):
                result = written_like(equation.result.text, value)
                shown = quoted(equation.written(result, [(left.end, right.start, new_gap)]))
                fault = f"{_NAMES[new]} in {shown} where it should have {_NAMES[old]}"
                yield place, Edit("other-operation", action, f"{reading.agent} {fault}.")


def _is_bare_pair(origins: Origins, equation: Equation) -> bool:
    """Two numbers of the run, with no units. A constant, as in a unit conversion, is for R.3."""
    results = {other.result.key for other in origins.equations}
    last, result = equation.operands[0], equation.result
    tail = re.sub(r"\b(?:is|equals|gives|makes)\b", "", last.piece.text[last.end : result.start])
    text = _SIGN.sub("", _written(equation)) + tail
    return (
        len(equation.operands) == 2
        and not re.search("[A-Za-z]", text)
        and all(fact.value > 1 for fact in equation.operands)
        and all(f.key in origins.reading.shown or f.key in results for f in equation.operands)
    )


def _is_believable(reading: Reading, equation: Equation, value: Decimal) -> bool:
    """Whether it is a new, exact result, of a size that the agent would not balk at."""
    result = equation.result
    if value <= 0 or value in reading.mentions:
        return False
    is_near = result.value / 100 <= value <= result.value * 100
    return is_near and value == round(value, decimals(result.text))


def _is_put_in_words(reading: Reading, equation: Equation, operator: str) -> bool:
    """Whether the step names the operation, or the words around the sum call for it."""
    before = equation.operands[-1].before(400).split("\n")
    around = before.pop() + " " + equation.result.after(200).partition("\n")[0]
    # A sum on a line of its own belongs to the words above it.
    while before and len(re.findall(r"(?<!\\)\b[A-Za-z]{2,}", around)) < 4:
        around = f"{before.pop()} {around}"
    near = f"{around} {_SIGN.sub(' ', _written(equation))}"
    return bool(
        re.search(rf"(?i)\b(?:{_VERBS[operator]})\b", reading.action.render())
        or re.search(rf"(?i)\b(?:{_HINTS[operator]})\b", near)
        or COMPARES.search(near)
        or _FORMULA.search(equation.operands[-1].before(400))
    )


def _value_with(equation: Equation, left: Fact, operator: str) -> Decimal | None:
    """The result with another operator after this operand."""
    name = f"n{equation.operands.index(left)}_"
    formula = re.sub(rf"({name}\)*) [-+*/]", rf"\1 {operator}", ast.unparse(equation.formula))
    return replace(equation, formula=ast.parse(formula, mode="eval").body).evaluate({})


def _redone(
    origins: Origins, result: Fact, value: Decimal, left: Fact, gaps: tuple[str, str]
) -> Action | None:
    """With the new result, and the new operator after `left`, if later sums can be redone."""
    if not (action := origins.renumbered(result.key, value)):
        return None
    # Numbers may have changed length, so the operand is found again by its place among them.
    left = _figures(action)[origins.reading.figures.index(left)]
    text = splice(left.piece.text, [(left.end, left.end + len(gaps[0]), gaps[1])])
    return rewrite(action, {left.piece: text})


def _figures(action: Action) -> list[Fact]:
    return [fact for piece in cut(action) for fact in figures(piece)]
