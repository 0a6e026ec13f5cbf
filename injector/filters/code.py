"""Tell code from its comments, layout and local names."""

import ast
import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from misstep.injector.rules.pieces import Piece, parse_python

_OPENS_CODE = re.compile(
    r"\s*(?:def \w+\(|import \w+[\w., ]*\n|from [\w.]+ import |class \w+[:(]|(?:SELECT|WITH) )"
)
_SQL = re.compile(r"(?im)^[ \t]*(?:select|with|insert|update|delete)\s")
_BRACES = re.compile(r"(?m)[{;][ \t]*(?://.*)?$")
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_DOCSTRING = r"""^[ \t]*(?:\"\"\"(?s:.*?)(?:\"\"\"|\Z)|'''(?s:.*?)(?:'''|\Z))"""
_BLOCK = r"/\*(?s:.*?)(?:\*/|\Z)"
_PYTHON, _C_LIKE, _QUERY = (
    re.compile(rf"(?P<remark>{remark})|{_STRING}|\d+\.\d+|\w+|[<>=!]=|\S", re.M)
    for remark in (rf"{_DOCSTRING}|(?<![^\s])#.*", rf"(?<!:)//.*|{_BLOCK}", rf"--.*|{_BLOCK}")
)
_DECLARES = ("let", "const", "var", "int", "float", "double", "auto")


class Token(NamedTuple):
    text: str
    line: int
    is_remark: bool


def is_code(piece: Piece) -> bool:
    is_named_so = piece.is_named_as_code and not piece.text.isalnum()
    return piece.form == "code" or is_named_so or bool(_OPENS_CODE.match(piece.text[:200]))


def tokens(code: str) -> Iterator[Token]:
    pattern = _PYTHON
    if parse_python(textwrap.dedent(code)) is None:
        pattern = _QUERY if _SQL.search(code) else _C_LIKE if _BRACES.search(code) else _PYTHON
    line = position = 0
    for match in pattern.finditer(code):
        line += code.count("\n", position, match.start())
        position = match.start()
        yield Token(match[0].strip(), line, bool(match["remark"]))


def essence(code: str) -> str:
    """Equal for two programs that differ only in comments, layout and local names."""
    if tree := parse_python(textwrap.dedent(code)):
        try:
            return ast.dump(_bare(tree))
        except RecursionError:
            pass
    words = [token.text for token in tokens(code) if not token.is_remark]
    if _SQL.search(code):
        return " ".join(w if w[0] in "'\"" else w.lower() for w in words).rstrip("; ")
    declared = (name for kind, name in pairwise(words) if kind in _DECLARES)
    names = {name: f"${at}" for at, name in enumerate(dict.fromkeys(declared))}
    return " ".join(names.get(word, word) for word in words)


def _bare(tree: ast.Module) -> ast.Module:
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            node.body = [line for line in node.body if not _is_docstring(line)]
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.BinOp) and _commutes(node):
            node.left, node.right = sorted((node.left, node.right), key=ast.dump)
    functions = [line for line in tree.body if isinstance(line, ast.FunctionDef)]
    for function in functions:
        _rename([function], [function], "local ")
    _rename([line for line in tree.body if not isinstance(line, ast.FunctionDef)], [tree], "top ")
    return tree


def _is_docstring(line: ast.stmt) -> bool:
    said = line.value if isinstance(line, ast.Expr) else None
    return isinstance(said, ast.Constant) and isinstance(said.value, str)


def _commutes(node: ast.BinOp) -> bool:
    sides = (node.left, node.right)
    are_numbers = all(isinstance(s, ast.Constant) and type(s.value) in (int, float) for s in sides)
    return are_numbers and isinstance(node.op, ast.Add | ast.Mult)


def _rename(binders: list[ast.stmt], users: list[ast.AST], prefix: str) -> None:
    names: dict[str, str] = {}
    for node in (node for binder in binders for node in ast.walk(binder)):
        if isinstance(node, ast.arg):
            names.setdefault(node.arg, f"{prefix}{len(names)}")
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.setdefault(node.id, f"{prefix}{len(names)}")
    for node in (node for user in users for node in ast.walk(user)):
        if isinstance(node, ast.arg):
            node.arg = names.get(node.arg, node.arg)
        elif isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
