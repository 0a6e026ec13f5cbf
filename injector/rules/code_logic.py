"""One wrong piece of logic in Python code that the agent wrote."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from misstep.injector.rules.facts import words_in
from misstep.injector.rules.opposites import EXTREMES
from misstep.injector.rules.pieces import Piece, parse_python, rewrite
from misstep.injector.rules.reading import Edit, Reading, in_turns, quoted

_ORDER = set(" ".join(EXTREMES).split()) | words_in(
    "max min maximal minimal top best worst above below under over exceed exceeds than before after"
    " ascending descending increasing decreasing reverse reversed positive negative earlier later"
    " large small big high low recent"
)
_BOUND = words_in("inclusive exclusive including included excluding strictly equal least most")


class _Kind(NamedTuple):
    fault: str
    cues: set[str]
    """Words that would contradict the change, wherever in the step they stand."""


_KINDS = {
    "flipped-comparison": _Kind("a comparison the wrong way round", _ORDER),
    "other-extreme": _Kind("the wrong end of the order", _ORDER),
    "other-connective": _Kind(
        "the wrong way of joining conditions", words_in("both either neither any all every between")
    ),
    "negated-test": _Kind(
        "a test the wrong way round", words_in("even odd divisible divides multiple prime")
    ),
    "off-by-one-bound": _Kind("a bound that is off by one", _BOUND),
}
_COMPARISONS: dict[type[ast.cmpop], tuple[str, str, str]] = {
    ast.Lt: ("<", ">", "<="),
    ast.Gt: (">", "<", ">="),
    ast.LtE: ("<=", ">=", "<"),
    ast.GtE: (">=", "<=", ">"),
}
_TWINS = {"min": "max", "argmin": "argmax", "idxmin": "idxmax", "nsmallest": "nlargest"}
_TWINS |= {high: low for low, high in _TWINS.items()}
_PLUMBING = re.compile(r"__name__|status|\bNone\b|\bprint\(|argv|\btype\(|\blen\(\w+\) >=? 0\b")
_LONGEST = 20_000
_WIDEST = 200


class _Change(NamedTuple):
    rule: str
    start: int
    end: int
    new: str


def logic_slips(reading: Reading) -> Iterator[Edit]:
    if len(reading.action.render()) > _LONGEST:
        return
    trees = {
        p: tree for p in reading.pieces if _may_be_python(p) and (tree := parse_python(p.text))
    }
    prose = "\n".join(piece.text for piece in reading.pieces if piece not in trees)
    # A step that reports its code's result would go on reporting the right one.
    if re.search(r"(?i)\b(?:output|result|answer)s?\W{0,3}(?:is\b|:|will be\b|would be\b)", prose):
        return
    # What it copies from the task says what is wanted, and not what the agent means to do.
    remarks = "\n".join(_remarks(piece.text, tree) for piece, tree in trees.items()).splitlines()
    own = (line for line in remarks if line.strip() not in reading.question.text)
    said = words_in("\n".join([prose, *own]))
    found = [edit for p, tree in trees.items() for edit in _edits(reading, p, tree, said)]
    *others, bounds = ([edit for edit in found if edit.rule == rule] for rule in _KINDS)
    yield from in_turns(others)
    # A bound shows only on an input at the very edge, so it most often makes no difference.
    yield from bounds


def _may_be_python(piece: Piece) -> bool:
    is_bare = piece.form == "prose" and "def " in piece.text
    return (piece.is_program or is_bare) and "\r" not in piece.text


def _remarks(code: str, tree: ast.Module) -> str:
    """Its comments, docstrings and messages."""
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    texts = [text for text in constants if isinstance(text, str) and " " in text]
    return "\n".join([*re.findall("#.*", code), *texts])


def _edits(reading: Reading, piece: Piece, tree: ast.Module, said: set[str]) -> Iterator[Edit]:
    lines, task = piece.text.split("\n"), reading.question.text
    for node, function in _logic(tree):
        at = node.lineno - 1
        line = lines[at]
        # Columns count bytes. A line of the task's is not the team's reasoning.
        if node.end_lineno != node.lineno or not line.isascii() or len(line) > _WIDEST:
            continue
        if _PLUMBING.search(line) or _is_explained(lines, at) or line.strip() in task:
            continue
        following = "\n".join(lines[at + 1 : at + 3]) if line.endswith(":") else ""
        start, end = node.col_offset, node.end_col_offset or 0
        if any(line[start:end] in other.text for other in reading.pieces if other is not piece):
            continue
        for change in _changes(node, line, following):
            # Names say what is meant, as in `largest = min(sizes)`.
            is_set = f"def {function}(" in task and change.rule != "other-extreme"
            name = "" if is_set else function
            rest = f"{name} {line[: change.start]} {line[change.end :]} {following}"
            if _KINDS[change.rule].cues & (said | words_in(re.sub("(?=[A-Z][a-z])", " ", rest))):
                continue
            wrong = line[start : change.start] + change.new + line[change.end : end]
            code = "\n".join([*lines[:at], line[:start] + wrong + line[end:], *lines[at + 1 :]])
            fault = _KINDS[change.rule].fault
            reason = f"{reading.agent} wrote {quoted(wrong)} in its code, with {fault}."
            yield Edit(change.rule, rewrite(reading.action, {piece: code}), reason)


def _logic(tree: ast.Module) -> Iterator[tuple[ast.expr, str]]:
    """Expressions with their function's name, but for checks and what could loop for ever."""
    stack: list[tuple[ast.AST, str]] = [(tree, "")]
    while stack:
        node, function = stack.pop()
        function = node.name if isinstance(node, ast.FunctionDef) else function
        is_check = isinstance(node, ast.Assert) or function.startswith("test")
        if is_check or isinstance(node, ast.While | ast.JoinedStr):
            continue
        if isinstance(node, ast.Compare | ast.BoolOp | ast.Call):
            yield node, function
        stack += [(child, function) for child in reversed(list(ast.iter_child_nodes(node)))]


def _is_explained(lines: list[str], at: int) -> bool:
    """Whether a comment beside the line, or over its paragraph, may say what it should do."""
    above = "\n".join(lines[max(0, at - 2) : at]).rpartition("\n\n")[2]
    below = lines[at + 1 : at + 2] if lines[at].endswith(":") else []
    return "#" in "".join([above, lines[at], *below])


def _changes(node: ast.expr, line: str, following: str) -> Iterator[_Change]:
    def between(left: ast.expr, right: ast.expr, rule: str, old: str, new: str) -> list[_Change]:
        at = line.find(old, left.end_col_offset, right.col_offset)
        return [_Change(rule, at, at + len(old), new)] if at >= 0 else []

    def ending(part: ast.expr, rule: str, length: int, new: str) -> _Change:
        end = part.end_col_offset or 0
        return _Change(rule, end - length, end, new)

    match node:
        case ast.Compare(ast.BinOp(op=ast.Mod()) as left, [ast.Eq() | ast.NotEq() as op], [right]):
            old, new = ("==", "!=") if isinstance(op, ast.Eq) else ("!=", "==")
            yield from between(left, right, "negated-test", old, new)
        case ast.Compare(left, [op], [right]) if type(op) in _COMPARISONS:
            old, flipped, shifted = _COMPARISONS[type(op)]
            # Nobody reverses one rung of a ladder, or one end of a range.
            if len(re.findall("[<>]", line)) == 1 and "elif " not in line + following:
                yield from between(left, right, "flipped-comparison", old, flipped)
            if _has_an_edge(node, line, following):
                yield from between(left, right, "off-by-one-bound", old, shifted)
        case ast.BoolOp(op, [left, right]) if _are_separate_tests(left, right):
            old, new = ("and", "or") if isinstance(op, ast.And) else ("or", "and")
            yield from between(left, right, "other-connective", old, new)
        case ast.Call(ast.Name("range"), [stop] | [_, stop]) if _is_one_more(stop):
            tail = re.search(r" ?\+ ?1$", line[: stop.end_col_offset])
            yield from [ending(stop, "off-by-one-bound", len(tail[0]), "")] if tail else []
        case ast.Call(ast.Name("range"), [ast.Call(ast.Name("len")) as stop]):
            # A search seldom turns on its last item alone.
            if not re.search(r"\b(?:return|break|for)\b", following):
                yield ending(stop, "off-by-one-bound", 0, " - 1")
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name) as called) if name in _TWINS:
            yield ending(called, "other-extreme", len(name), _TWINS[name])
        case ast.Call(ast.Name("any" | "all" as name) as called):
            yield ending(called, "other-connective", 3, "all" if name == "any" else "any")
        case ast.Call(keywords=keywords):
            for keyword in keywords:
                match keyword:
                    case ast.keyword("reverse" | "ascending", ast.Constant(bool(flag)) as value):
                        start, end = keyword.col_offset, value.end_col_offset or 0
                        new = line[start:end].replace(str(flag), str(not flag))
                        yield _Change("other-extreme", start, end, new)


def _has_an_edge(node: ast.Compare, line: str, following: str) -> bool:
    """Whether it is likely to matter which way the comparison goes when its sides are equal."""
    guarded = (following or line[node.end_col_offset :].partition(":")[2]).lstrip()
    assigned = re.match(r"([\w, ]+)=", guarded)
    names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    # A running best, a clamp or a change of sign gives the same value either way.
    if assigned and names & set(re.findall(r"\w+", assigned[1])):
        return False
    is_filter = re.search(r"\bfor\b.*\bif\b", line[: node.col_offset])
    return bool(is_filter) or len(_compared(node)) == 1


def _are_separate_tests(left: ast.expr, right: ast.expr) -> bool:
    """Joined the other way, two tests of one value never hold, or always do."""
    return _is_test(left) and _is_test(right) and not _compared(left) & _compared(right)


def _compared(node: ast.expr) -> set[str]:
    sides = [node.left, *node.comparators] if isinstance(node, ast.Compare) else []
    return {ast.dump(side) for side in sides if not isinstance(side, ast.Constant)}


def _is_test(node: ast.expr) -> bool:
    """As against a guard, such as `row and row[0]` or `"a" in row and row["a"]`."""
    match node:
        case ast.Compare(ops=[ast.In() | ast.IsNot()]):
            return False
    return isinstance(node, ast.Compare | ast.Call)


def _is_one_more(node: ast.expr) -> bool:
    match node:
        case ast.BinOp(_, ast.Add(), ast.Constant(1)):
            return True
    return False
