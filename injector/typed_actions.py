"""Reads an action from text, as a user types it."""

import json
import re

from misstep.data.errors import MisstepError
from misstep.data.records import Action, ToolCall, parse_or_keep
from misstep.injector.validity import with_ids
from misstep.injector.writing import Situation

_CALL = re.compile(r"([\w.-]+)\((.*)\)", re.DOTALL)


def read_action(text: str, situation: Situation) -> Action:
    """Text, then any tool calls as `name({"argument": 1})`, as `Action.render` prints them."""
    originals = situation.turn.action.tool_calls
    offered = {tool.name for tool in situation.prompt.tools}
    lines, calls = text.split("\n"), list[tuple[str, str]]()
    match parse_or_keep(text):
        case {"name": str(name), "arguments": arguments} if offered:
            lines = []
            calls = [(name, arguments if isinstance(arguments, str) else json.dumps(arguments))]
        case dict() if len(originals) == 1:
            lines, calls = [], [(originals[0].name, text)]
    while offered and lines and (found := _CALL.fullmatch(lines[-1].strip())):
        name, arguments = found[1], found[2].strip() or "{}"
        if not isinstance(parse_or_keep(arguments), dict):
            if name not in offered:
                break
            raise MisstepError(f'Write the arguments as JSON, as in {name}({{"argument": 1}}).')
        calls.insert(0, (name, arguments))
        lines.pop()
    made = tuple(ToolCall(id="", name=name, arguments=arguments) for name, arguments in calls)
    return with_ids(situation, Action(text="\n".join(lines), tool_calls=made))
