"""A call without one of its optional arguments."""

from misstep.data.records import Action
from misstep.injector.rules import schemas
from misstep.injector.rules.pieces import Piece, with_call
from misstep.injector.rules.reading import Reading


def without(reading: Reading, piece: Piece) -> Action | None:
    """None where the argument is required, or leaving it out would change nothing."""
    if piece.call is None or piece.text in ("", "null", "false"):
        return None
    call, name = reading.action.tool_calls[piece.call], str(piece.path[0])
    arguments, schema = call.parsed_arguments(), reading.parameters(call.name)
    optional = schemas.properties(schema).keys() - schemas.listed(schema, "required")
    if name not in optional or not isinstance(arguments, dict):
        return None
    if arguments.pop(name) == schemas.field(schema, (name,)).get("default"):
        return None
    return with_call(reading.action, piece.call, call.name, arguments)
