"""Cut an action into prose, code and JSON values, and put it back with its layout intact."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from misstep.data.records import Action, parse_or_keep

Path = tuple[str | int, ...]

_FENCE = re.compile(
    r"^[ \t]*(?:```\w*|(?P<tag><code>))[ \t]*\n(?P<code>.*?)(?:(?(tag)</code>|```)|\Z)",
    re.DOTALL | re.MULTILINE,
)
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[\[\]{},]|[^\s\[\]{},:"]+')
_CODE_KEY = re.compile(r"(?i)(?:^|_)(?:code|script|source|program|command|cmd|sql|expression)$")
_LONGEST_PARSED = 200_000


@dataclass(frozen=True, eq=False)
class Piece:
    form: Literal["prose", "code", "string", "literal"]
    text: str
    """Without quotes or escapes, for a JSON string."""
    start: int
    end: int
    call: int | None = None
    """Which tool call's arguments it is in; none for the action's text."""
    path: Path = ()

    @property
    def key(self) -> str:
        """The name of the JSON field that holds it."""
        return next((part for part in reversed(self.path) if isinstance(part, str)), "")

    @property
    def is_short(self) -> bool:
        return len(self.text) <= 60 and len(self.text.split()) <= 4

    @property
    def is_named_as_code(self) -> bool:
        return bool(_CODE_KEY.search(self.key))

    @property
    def is_program(self) -> bool:
        """Whether it is lines of code, in a block or in a field."""
        return self.form == "code" or (self.is_named_as_code and "\n" in self.text)


def parse_python(code: str) -> ast.Module | None:
    if len(code) > _LONGEST_PARSED:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def cut(action: Action) -> list[Piece]:
    pieces: list[Piece] = []
    position = 0
    for fence in _FENCE.finditer(action.text):
        pieces += _cut_prose(action.text[position : fence.start()], position)
        code = Piece("code", fence["code"], *fence.span("code"))
        pieces += list(_leaves(code.text, code.start)) or [code]
        position = fence.end()
    pieces += _cut_prose(action.text[position:], position)
    for index, call in enumerate(action.tool_calls):
        pieces += _leaves(call.arguments, 0, index)
    return pieces


def rewrite(action: Action, texts: Mapping[Piece, str]) -> Action:
    """The action with new text in these pieces, and every other character as it was."""

    def spliced(source: str, call: int | None) -> str:
        edits = [
            (piece.start, piece.end, _encode(piece, text, source))
            for piece, text in texts.items()
            if piece.call == call and text != piece.text
        ]
        return splice(source, edits)

    calls = tuple(
        call.model_copy(update={"arguments": spliced(call.arguments, index)})
        for index, call in enumerate(action.tool_calls)
    )
    return Action(text=spliced(action.text, None), tool_calls=calls)


def with_call(action: Action, index: int, name: str, arguments: Mapping[str, object]) -> Action:
    """The action with another call in place of one, under the same id and spaced alike."""
    calls = list(action.tool_calls)
    old = calls[index].arguments
    text = json.dumps(
        arguments,
        ensure_ascii=False,
        indent=2 if old.startswith("{\n") else None,
        separators=None if '": ' in old else (",", ":"),
    )
    calls[index] = calls[index].model_copy(update={"name": name, "arguments": text})
    return Action(text=action.text, tool_calls=tuple(calls))


def splice(text: str, edits: list[tuple[int, int, str]]) -> str:
    parts, position = [], 0
    for start, end, new in sorted(edits):
        parts += [text[position:start], new]
        position = end
    return "".join([*parts, text[position:]])


def _encode(piece: Piece, text: str, source: str) -> str:
    if piece.form != "string":
        return text
    return json.dumps(text, ensure_ascii="\\u" in source[piece.start : piece.end])


def _cut_prose(text: str, offset: int) -> list[Piece]:
    start, end = text.find("{"), text.rfind("}") + 1
    leaves = list(_leaves(text[start:end], offset + start)) if start >= 0 else []
    if not leaves:
        return list(_leaves(text, offset)) or _prose(text, offset)
    return [*_prose(text[:start], offset), *leaves, *_prose(text[end:], offset + end)]


def _prose(text: str, offset: int) -> list[Piece]:
    return [Piece("prose", text, offset, offset + len(text))] if text.strip() else []


def _leaves(text: str, offset: int, call: int | None = None) -> Iterator[Piece]:
    """The scalars of a JSON object or array, with their places, which `json` does not report."""
    if not isinstance(parse_or_keep(text), dict | list):
        return
    path: list[str | int] = []
    wants_key = False
    for match in _JSON_TOKEN.finditer(text):
        token, start, end = match[0], offset + match.start(), offset + match.end()
        if token in "{[":
            wants_key = token == "{"
            path.append("" if wants_key else 0)
        elif token in "}]":
            wants_key = False
            path.pop()
        elif token == ",":
            if isinstance(path[-1], int):
                path[-1] += 1
            else:
                wants_key = True
        elif wants_key:
            path[-1], wants_key = json.loads(token), False
        elif token.startswith('"'):
            yield Piece("string", json.loads(token), start, end, call, tuple(path))
        else:
            yield Piece("literal", token, start, end, call, tuple(path))
