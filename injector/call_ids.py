"""Ids for tool calls, in the style of the provider that answered the seed."""

import random
import re
import string
from collections.abc import Sequence

from misstep.data.records import ToolCall
from misstep.data.transcript import Turn
from misstep.injector.writing import Situation

_OPENAI_ID = "call_" + "aB3" * 8
_SIGNATURE = "__thought__"
"""litellm appends Gemini's signature to an id. It holds for that one call."""
_COUNTED = re.compile(r"(|.*[_:-])(\d{1,3})")
_STEM = re.compile(r"toolu_(?:[a-z]+_)?01|(?:(?:[a-z]+-)*[a-z]*[g-z][a-z]*[_-])?")
_PLACE = re.compile(r"\d\d?(?=_)")
"""DeepSeek numbers the calls of a reply, as in `call_00_...`."""


def renamed(original: ToolCall, name: str) -> str:
    """Kimi's ids hold the tool's name, as in `functions.price:0`."""
    pattern = rf"(functions\.|){re.escape(original.name)}([:_]\d+)"
    named = re.fullmatch(pattern, original.id)
    return f"{named[1]}{name}{named[2]}" if named else original.id


def new_id(situation: Situation, name: str, beside: Sequence[ToolCall], salt: str) -> str:
    """For a call to this tool that follows those beside it in the step."""
    steps = [turn for turn in situation.transcript.steps if turn.action.tool_calls]
    # The agents of one team may have different providers.
    steps = [turn for turn in steps if turn.agent == situation.turn.agent] or steps
    chance = random.Random(ascii((situation.task.id, situation.step, len(beside), salt)))
    if not steps:
        return _scrambled([_OPENAI_ID], len(beside), chance)
    calls = [call for turn in steps for call in turn.action.tool_calls]
    if all(_COUNTED.fullmatch(call.id) for call in calls):
        return _counted(situation, steps, name, beside)
    return _scrambled([call.id.partition(_SIGNATURE)[0] for call in calls], len(beside), chance)


def _counted(situation: Situation, steps: list[Turn], name: str, beside: Sequence[ToolCall]) -> str:
    openers = [turn.action.tool_calls[0] for turn in steps]
    starts_afresh = len(openers) > 1 and len(set(map(_number, openers))) == 1
    earlier = [c for turn in steps if turn.step < situation.step for c in turn.action.tool_calls]
    before = [*([] if starts_afresh else earlier[-1:]), *beside]
    number = max(map(_number, before), default=_number(openers[0]) - 1) + 1
    return renamed(openers[0], name).rstrip(string.digits) + str(number)


def _number(call: ToolCall) -> int:
    return int(counted[2]) if (counted := _COUNTED.fullmatch(call.id)) else 0


def _scrambled(ids: list[str], place: int, chance: random.Random) -> str:
    """The first id with its random part drawn anew. Gemini's empty ids stay empty."""
    stem = found[0] if (found := _STEM.match(ids[0])) else ""
    start = len(stem)
    if numbered := _PLACE.match(ids[0], start):
        stem, start = stem + str(place).zfill(len(numbered[0])), numbered.end()
    used = {character for id_ in ids for character in id_[start:]} - set("-_")
    alphabets = (string.digits, string.hexdigits[:16], string.digits + string.ascii_lowercase)
    alphabet = next((a for a in alphabets if used <= set(a)), string.digits + string.ascii_letters)
    return stem + "".join(c if c in "-_" else chance.choice(alphabet) for c in ids[0][start:])
