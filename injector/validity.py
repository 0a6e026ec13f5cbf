"""Whether a wrong action is one that could land at its step, and the call ids that it needs."""

import re
from collections.abc import Collection, Iterable

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.validators import validator_for
from pydantic import JsonValue
from referencing import Registry

from misstep.data.records import Action, ToolCall, parse_or_keep
from misstep.injector import call_ids
from misstep.injector.writing import Situation
from misstep.taxonomy import Mode

# A provider would refuse the next request, which would then pass for an outage.
_SENDABLE_NAME = re.compile(r"[\w-]{1,64}", re.ASCII)
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_FENCED = re.compile(r"```\w*\n(.*)```", re.DOTALL)
_EXCUSED = {"arguments": ("required",), "names": ("enum", "const")}


def problem(situation: Situation, mode: Mode, action: Action) -> str | None:
    """The rule of the step that the action breaks, unless breaking that rule is the mode."""
    prompt, original = situation.prompt, situation.turn.action
    if not action.render().strip():
        return "it is empty"
    if _SURROGATE.search("".join([action.text, *(call.arguments for call in action.tool_calls)])):
        return "it holds half of a character, which cannot be stored"
    if action.tool_calls and not (prompt.may_call_tool or original.tool_calls):
        return "it calls a tool where none may be called"
    unchanged = {(call.name, call.arguments) for call in original.tool_calls}
    for call in action.tool_calls:
        if (call.name, call.arguments) not in unchanged and (
            found := _call_problem(situation, mode, call)
        ):
            return found
    if action.tool_calls or mode.breaks == "form":
        return None
    if original.tool_calls and ("tool_call" in mode.needs or _spells_a_call(situation, action)):
        return "it makes no real tool call, as the step did"
    if prompt.must_call_tool:
        return "it calls no tool where one is required"
    was, now = _values(original.text, action.text)
    if prompt.reply_schema is None:
        # A prompt may ask for JSON in words alone.
        is_lost = isinstance(was, dict | list) and not isinstance(now, type(was))
        return "it is not JSON, as the step was" if is_lost else None
    accepted = [was] if isinstance(was, dict) else []
    return _violation(now, accepted, prompt.reply_schema or {"type": "object"}, mode, "the reply")


def with_ids(situation: Situation, action: Action) -> Action:
    """Calls take the seed's ids, which providers may have signed, and then new ones like them."""
    free = list(situation.turn.action.tool_calls)
    heirs: dict[int, ToolCall] = {}
    for place, call in enumerate(action.tool_calls):
        if same := [at for at, original in enumerate(free) if original.id == call.id]:
            heirs[place] = free.pop(same[0])
    for place in range(len(action.tool_calls)):
        if free and place not in heirs:
            heirs[place] = free.pop(0)
    calls = {
        place: action.tool_calls[place].model_copy(
            update={"id": call_ids.renamed(original, action.tool_calls[place].name)}
        )
        for place, original in heirs.items()
    }
    for place, call in enumerate(action.tool_calls):
        if place not in calls:
            id_ = call_ids.new_id(situation, call.name, list(calls.values()), action.render())
            calls[place] = call.model_copy(update={"id": id_})
    return Action(text=action.text, tool_calls=tuple(calls[place] for place in sorted(calls)))


def _spells_a_call(situation: Situation, action: Action) -> bool:
    names = (call.name for call in situation.turn.action.tool_calls)
    return any(f"{name}({{" in action.text or f'"name": "{name}"' in action.text for name in names)


def _values(original: str, new: str) -> tuple[JsonValue, JsonValue]:
    """Both texts as JSON. A fence may stand around the new one if the program took one before."""
    before, after = (_FENCED.fullmatch(text.strip()) for text in (original, new))
    return (
        parse_or_keep(before[1] if before else original),
        parse_or_keep(after[1] if before and after else new),
    )


def _call_problem(situation: Situation, mode: Mode, call: ToolCall) -> str | None:
    tools = {tool.name: tool.parameters for tool in situation.prompt.tools}
    made = [each for each in situation.turn.action.tool_calls if each.name == call.name]
    if call.name not in tools and not made:
        if mode.breaks != "names" or not tools:
            return f"no tool named {call.name} is offered"
        has_dots = any("." in name for name in tools)
        if not _SENDABLE_NAME.fullmatch(call.name.replace(".", "_") if has_dots else call.name):
            return f"a provider would refuse the name {call.name}"
    arguments = call.parsed_arguments()
    is_sendable = isinstance(arguments, dict) or not situation.prompt.parses_arguments
    if mode.breaks == "form" and is_sendable:
        return None
    if not isinstance(arguments, dict):
        return f"the arguments of {call.name} are not a JSON object"
    accepted = [each.parsed_arguments() for each in made]
    schema = tools.get(call.name, {})
    return _violation(arguments, accepted, schema, mode, f"the call to {call.name}")


def _violation(
    value: JsonValue,
    accepted: Iterable[JsonValue],
    schema: dict[str, JsonValue],
    mode: Mode,
    what: str,
) -> str | None:
    """What the program put up with in the seed's own values is no violation."""
    excused = _EXCUSED.get(mode.breaks or "", ())
    try:
        # The empty registry keeps jsonschema from fetching a remote reference.
        validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
        tolerated = {_fault(error) for old in accepted for error in validator.iter_errors(old)}
        errors = [error for error in validator.iter_errors(value) if _fault(error) not in tolerated]
    except Exception:
        # The schema is the program's, and jsonschema fails on a bad one in many ways.
        return f"{what} cannot be checked against its schema"
    error = next((error for error in errors if not _is_excused(error, excused)), None)
    return f"{what} breaks its schema ({error.message[:200]})" if error else None


def _fault(error: ValidationError) -> tuple[str, str]:
    """The same for two values of one type that break the same rule in the same place."""
    is_of_type = error.validator in ("type", "anyOf") and error.path
    return error.json_path, type(error.instance).__name__ if is_of_type else error.message


def _is_excused(error: ValidationError, excused: Collection[str]) -> bool:
    """In a union, such as an optional enum, one branch with only excused errors will do."""
    branches: dict[str | int, list[ValidationError]] = {}
    for inner in error.context or ():
        branches.setdefault(inner.relative_schema_path[0], []).append(inner)
    return error.validator in excused or any(
        all(_is_excused(inner, excused) for inner in branch) for branch in branches.values()
    )
