"""Actions that an agent writes in its text: code for an executor, and calls in ReAct's style."""

import json
import re

from misstep.data.transcript import Turn
from misstep.injector.rules.facts import Fact
from misstep.injector.rules.pieces import Piece, cut

_ACTION = re.compile(
    r"^[*# ]{0,6}Action(?: \d+)?\**:[* `]{0,6}([A-Za-z][\w-]{1,63})(?=[`\[(:]|$)", re.M
)
_ACTION_KEY = re.compile(r"action|(?:tool|function|action)_?name|tool|function", re.IGNORECASE)
_CLOSING = re.compile(r"final|finish|answer|respond|done|stop|none", re.IGNORECASE)
_FAILED = re.compile(r"Traceback \(most|execution failed|exited with an error")


def code_that_ran(turn: Turn) -> list[Piece]:
    """A program may also run a tool after a step that merely shows some code."""
    if turn.action.tool_calls:
        return []
    inputs = [result.arguments for result in turn.results]

    def was_run(code: str) -> bool:
        lines = (line.strip() for line in code.splitlines())
        if not (line := next((line for line in lines if line[:1] not in "#"), "")):
            return False
        forms = (line, json.dumps(line)[1:-1], json.dumps(line, ensure_ascii=False)[1:-1])
        return any(not given or any(form in given for form in forms) for given in inputs)

    return [piece for piece in cut(turn.action) if piece.form == "code" and was_run(piece.text)]


def went_well(turn: Turn) -> bool:
    return not any(result.error or _FAILED.search(result.output) for result in turn.results)


def action_name(turn: Turn) -> Fact | None:
    """Where the text names the tool to use, as in `Action: search` or `{"tool": "search"}`."""
    found = []
    for piece in cut(turn.action) if not turn.action.tool_calls else ():
        if piece.form == "prose":
            found += [(piece, *match.span(1)) for match in _ACTION.finditer(piece.text)]
        elif piece.form == "string" and len(piece.path) == 1 and _ACTION_KEY.fullmatch(piece.key):
            found += [(piece, 0, len(piece.text))] * piece.text.isidentifier()
    if len(found) != 1:
        return None
    piece, start, end = found[0]
    name = piece.text[start:end]
    return None if _CLOSING.match(name) else Fact(piece, start, name, "word", name.lower())
