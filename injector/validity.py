"""Whether a wrong action is one that could land at its step, and the call ids that it needs."""

import itertools
import random
import re
import string

from jsonschema import Draft202012Validator
from pydantic import JsonValue
from referencing import Registry
from referencing.exceptions import Unresolvable

from misstep.data.records import Action, ToolCall, parse_or_keep
from misstep.injector.writing import Situation
from misstep.taxonomy import Mode

_OPENAI_ID = "call_" + "aB3" * 8
# A provider would refuse the next request, which would then pass for an outage.
_SENDABLE_NAME = re.compile(r"[\w.-]{1,64}", re.ASCII)


def problem(situation: Situation, mode: Mode, action: Action) -> str | None:
    """The rule of the step that the action breaks, unless breaking that rule is the mode."""
    prompt, original = situation.prompt, situation.turn.action
    if not action.render().strip():
        return "it is empty"
    unchanged = {(call.name, call.arguments) for call in original.tool_calls}
    for call in action.tool_calls:
        if (call.name, call.arguments) not in unchanged and (
            found := _call_problem(situation, mode, call)
        ):
            return found
    if action.tool_calls or mode.breaks == "form":
        return None
    if prompt.must_call_tool:
        return "it calls no tool where one is required"
    if prompt.reply_schema is None:
        # A prompt may ask for JSON in words alone.
        was_json, is_json = (isinstance(parse_or_keep(a.text), dict) for a in (original, action))
        return "it is not JSON, as the step was" if was_json and not is_json else None
    schema = prompt.reply_schema or {"type": "object"}
    return _violation(parse_or_keep(action.text), schema, mode, "the reply")


def with_ids(situation: Situation, action: Action) -> Action:
    """Calls take the seed's ids, which providers may have signed, and then new ones like them."""
    originals = [call.id for call in situation.turn.action.tool_calls]
    kept = [call.id for call in action.tool_calls if call.id in originals]
    free = [id_ for id_ in originals if id_ not in kept]
    calls: list[ToolCall] = []
    for place, call in enumerate(action.tool_calls):
        if call.id in originals and call.id not in (made.id for made in calls):
            calls.append(call)
        else:
            id_ = free.pop(0) if free else _new_id(situation, f"{place} {action.render()}", calls)
            calls.append(call.model_copy(update={"id": id_}))
    return Action(text=action.text, tool_calls=tuple(calls))


def _call_problem(situation: Situation, mode: Mode, call: ToolCall) -> str | None:
    tools = {tool.name: tool.parameters for tool in situation.prompt.tools}
    called = {made.name for made in situation.turn.action.tool_calls}
    if call.name not in tools and call.name not in called:
        may_invent = mode.breaks == "names" and tools and _SENDABLE_NAME.fullmatch(call.name)
        return None if may_invent else f"no tool named {call.name} is offered"
    if mode.breaks == "form":
        return None
    arguments = call.parsed_arguments()
    if not isinstance(arguments, dict):
        return f"the arguments of {call.name} are not a JSON object"
    return _violation(arguments, tools.get(call.name, {}), mode, f"the call to {call.name}")


def _violation(value: JsonValue, schema: dict[str, JsonValue], mode: Mode, what: str) -> str | None:
    excused = {"arguments": ("required",), "names": ("enum", "const")}.get(mode.breaks or "", ())
    try:
        # The empty registry keeps jsonschema from fetching a remote reference.
        errors = Draft202012Validator(schema, registry=Registry()).iter_errors(value)
        error = next((error for error in errors if error.validator not in excused), None)
    except Unresolvable:
        return f"{what} cannot be checked against its schema"
    return f"{what} breaks its schema ({error.message[:200]})" if error else None


def _new_id(situation: Situation, salt: str, beside: list[ToolCall]) -> str:
    seen = [call.id for turn in situation.transcript.steps for call in turn.action.tool_calls]
    model = seen[-1] if seen else _OPENAI_ID
    if counted := re.fullmatch(r"(|.*[_:-])(\d{1,3})", model):
        taken = {*seen, *(call.id for call in beside)}
        following = (f"{counted[1]}{n}" for n in itertools.count(int(counted[2])))
        return next(id_ for id_ in following if id_ not in taken)
    tail = re.sub(r"^(?:[a-z]{2,}[_-])*", "", model)
    stem = model.removesuffix(tail)
    alphabet = string.ascii_letters + string.digits
    if re.fullmatch(r"[0-9a-f-]+", tail):
        alphabet = string.digits + ("abcdef" if re.search("[a-f]", tail) else "")
    chance = random.Random(ascii((situation.task.id, situation.step, salt)))
    return stem + "".join(c if c in "-_" else chance.choice(alphabet) for c in tail)
