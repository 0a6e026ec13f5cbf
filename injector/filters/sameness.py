"""Whether a wrong action is the original, or only a rewording of it."""

import json
import re
from collections.abc import Iterable
from decimal import Decimal

from misstep.data.records import Action, ToolCall
from misstep.injector.filters import code
from misstep.injector.filters.claims import same_claims
from misstep.injector.filters.form import form_differs
from misstep.injector.filters.said import Context
from misstep.injector.filters.terms import terms
from misstep.injector.rules import schemas
from misstep.injector.rules.pieces import Path, Piece, cut
from misstep.injector.rules.reading import ASIDE
from misstep.injector.writing import Situation
from misstep.taxonomy import Mode

Fields = dict[Path, Piece]

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,30})(?:\.\d{1,30})?(?:[eE][-+]?\d{1,3})?")
_QUERY = re.compile(r"(?i)query|search|keywords|^q$")
_FREE_TEXT = re.compile(r"(?i)question|message|answer|text|body|summary|task")
_MOST_CALLS = 50


def unchanged(situation: Situation, action: Action, mode: Mode) -> str | None:
    original = situation.turn.action
    if mode.breaks == "form" and form_differs(situation, action):
        return None
    if action.same_as(original):
        return "it is the same as the original step"
    context = Context(situation, mode)
    if _same_calls(original, action, context) and _same_text(original, action, context):
        return "it only rewords the original step, and does and claims the same"
    return None


def _same_calls(original: Action, action: Action, context: Context) -> bool:
    """In any order, since parallel calls have none."""
    if len(original.tool_calls) != len(action.tool_calls):
        return False
    unmatched = list(action.tool_calls)
    for call in original.tool_calls:
        twins = (other for other in unmatched[:_MOST_CALLS] if _same_call(call, other, context))
        if (twin := next(twins, None)) is None:
            return False
        unmatched.remove(twin)
    return True


def _same_call(old: ToolCall, new: ToolCall, context: Context) -> bool:
    if old.name != new.name:
        return False
    if not all(isinstance(call.parsed_arguments(), dict) for call in (old, new)):
        return old.arguments.split() == new.arguments.split()
    tools = context.situation.prompt.tools
    schema = next((tool.parameters for tool in tools if tool.name == old.name), {})
    ours, theirs = (_fields(cut(Action(tool_calls=(call,)))) for call in (old, new))
    return _same_fields(ours, theirs, schema, context)


def _same_text(original: Action, action: Action, context: Context) -> bool:
    old, new = (cut(Action(text=one.text)) for one in (original, action))
    old_code, new_code = ([p for p in ps if not p.path and code.is_code(p)] for ps in (old, new))
    if old_code and new_code:
        ours, theirs = ("\n".join(p.text for p in ps) for ps in (old_code, new_code))
        if code.essence(ours) != code.essence(theirs):
            return False
        old, new = [p for p in old if p not in old_code], [p for p in new if p not in new_code]
    elif context.situation.turn.results and (old_code or new_code):
        return False
    if (fields := _fields(old)) and (others := _fields(new)):
        schema = context.situation.prompt.reply_schema or {}
        if not _same_fields(fields, others, schema, context):
            return False
        old, new = [p for p in old if not p.path], [p for p in new if not p.path]
    done = [Action(tool_calls=original.tool_calls).render(), *(p.text for p in old_code)]
    before, after = ("\n".join(piece.text for piece in pieces) for pieces in (old, new))
    return same_claims(before, after, context, "\n".join(done) if new_code or not old_code else "")


def _fields(pieces: Iterable[Piece]) -> Fields:
    found: Fields = {}
    for at, piece in enumerate(piece for piece in pieces if piece.path):
        # A message may hold several objects with the same keys.
        found[(*piece.path, at) if piece.path in found else piece.path] = piece
    return found


def _same_fields(old: Fields, new: Fields, schema: schemas.Schema, context: Context) -> bool:
    paths = old.keys() | new.keys()
    asides = {
        path for path in paths if _is_aside([f[path] for f in (old, new) if path in f], schema)
    }
    for path in paths - asides or paths:
        if path in old and path in new:
            if not _same_value(old[path], new[path], context):
                return False
        elif not _is_default(old.get(path) or new[path], schema):
            return False
    return True


def _is_aside(pieces: list[Piece], schema: schemas.Schema) -> bool:
    """Whether it is free text that explains the other fields."""
    is_choice = schemas.field(schema, pieces[0].path)["enum"]
    is_free = any(" " in piece.text or not piece.text.isascii() for piece in pieces)
    return bool(ASIDE.match(pieces[0].key)) and is_free and not is_choice


def _is_default(piece: Piece, schema: schemas.Schema) -> bool:
    default = schemas.field(schema, piece.path).get("default")
    text = default if isinstance(default, str) else json.dumps(default)
    return piece.text == "null" or _plain(piece.text) == _plain(text)


def _same_value(old: Piece, new: Piece, context: Context) -> bool:
    if _plain(old.text) == _plain(new.text):
        return True
    if code.is_code(old) or not re.search(r"[^\W\d]", old.text + new.text):
        return code.essence(old.text) == code.essence(new.text)
    is_short = old.is_short and new.is_short
    if _QUERY.search(old.key) and is_short:
        # Each word of a search counts, however vague, and their order does not.
        words, others = ({t for t in terms(p.text) if t.kind != "small"} for p in (old, new))
        if words != others:
            return False
    elif is_short and not _FREE_TEXT.search(old.key):
        return False
    return same_claims(old.text, new.text, context)


def _plain(text: str) -> str | Decimal:
    """Tools take 5, 5.0 and "5" alike."""
    return Decimal(text) if _NUMBER.fullmatch(text) else text.strip()
