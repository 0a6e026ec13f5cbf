"""The form of an action, as a program that parses it would meet it."""

import re

from misstep.data.records import Action, parse_or_keep
from misstep.injector.rules.pieces import cut
from misstep.injector.writing import Situation

_MARKUP = re.compile(
    r"```\w*|</?[\w-]{1,40}>|\\[a-z]+|^[ \t]*[\w ]{1,30}:|\b[A-Z_]{3,}\b"
    r"|\d(?:[\d.,]*\d)?|[^\w\s.,!?'\u2019]",
    re.M,
)
_SAYS_HOW = re.compile(r"""(?i)"([^"\n]{2,60})"|'([^'\n]{2,60})'|`([^`\n]{2,60})`""")


def form_differs(situation: Situation, action: Action) -> bool:
    original = situation.turn.action
    if _form(original) != _form(action):
        return True
    asked = "\n".join(m.text for m in situation.prompt.messages if m.role in ("system", "user"))
    quotes = ("".join(groups) for groups in _SAYS_HOW.findall(asked))
    openings = {re.split(r"[<{\[(]|\.\.\.|\b[XN]\b", quote)[0].strip() for quote in quotes}
    return any(words in original.text and words not in action.text for words in openings)


def _form(action: Action) -> object:
    pieces = cut(action)
    fields = sorted((repr(piece.path), piece.form) for piece in pieces if piece.path)
    calls = sorted((c.name, type(c.parsed_arguments()).__name__) for c in action.tool_calls)
    values = sorted(piece.text for piece in pieces if piece.path and piece.is_short)
    if isinstance(parse_or_keep(action.text), dict | list) or action.tool_calls:
        return fields, calls, values
    text = action.text.strip()
    # A bare value has no room for other words, so its every character is form.
    bare = text if len(text.split()) <= 2 else ""
    return fields, values, bare, text.count("\n"), sorted(_MARKUP.findall(text))
