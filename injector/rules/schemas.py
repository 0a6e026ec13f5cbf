"""What a prompt's JSON Schemas allow."""

from collections.abc import Callable, Iterator

from jsonschema import Draft202012Validator
from pydantic import JsonValue
from referencing import Registry
from referencing.exceptions import Unresolvable

from misstep.data.records import Action, Prompt, parse_or_keep
from misstep.injector.rules.pieces import Path

Schema = dict[str, JsonValue]


def checker(prompt: Prompt, original: Action) -> Callable[[Action], bool]:
    """A test of whether what an action changes is still valid where it lands."""
    tools = {tool.name: tool.parameters for tool in prompt.tools}

    def fits(action: Action) -> bool:
        calls = [call for call in action.tool_calls if call not in original.tool_calls]
        if not all(_valid(call.parsed_arguments(), tools.get(call.name, {})) for call in calls):
            return False
        if action.tool_calls:
            return True
        if prompt.must_call_tool or prompt.reply_schema is None:
            return not prompt.must_call_tool
        return _valid(parse_or_keep(action.text), prompt.reply_schema or {"type": "object"})

    return fits


def field(schema: Schema, path: Path) -> Schema:
    """The keywords that apply to the value at a path, over references and unions."""
    found = _merged(schema, schema)
    for part in path:
        inner = found.get("items") if isinstance(part, int) else properties(found).get(part)
        found = _merged(inner, schema)
    return found


def properties(schema: Schema) -> Schema:
    found = schema.get("properties")
    return found if isinstance(found, dict) else {}


def listed(schema: Schema, keyword: str) -> list[str]:
    """The strings under a keyword such as `enum` or `required`."""
    found = schema.get(keyword)
    return [item for item in found if isinstance(item, str)] if isinstance(found, list) else []


def _valid(value: JsonValue, schema: Schema) -> bool:
    try:
        # The empty registry keeps jsonschema from fetching a remote reference.
        return Draft202012Validator(schema, registry=Registry()).is_valid(value)
    except Unresolvable:
        return False


def _merged(node: JsonValue, root: Schema) -> Schema:
    merged: Schema = {}
    members: list[JsonValue] = []
    for branch in _branches(node, root, depth=4):
        merged |= branch
        members += listed(branch, "enum") + ([branch["const"]] if "const" in branch else [])
    return merged | {"enum": members}


def _branches(node: JsonValue, root: Schema, depth: int) -> Iterator[Schema]:
    if not isinstance(node, dict) or not depth or node.get("type") == "null":
        return
    yield node
    if isinstance(reference := node.get("$ref"), str):
        target: JsonValue = root
        for part in reference.split("/")[1:]:
            target = target.get(part) if isinstance(target, dict) else None
        yield from _branches(target, root, depth - 1)
    for keyword in ("anyOf", "oneOf", "allOf"):
        if isinstance(options := node.get(keyword), list):
            for option in options:
                yield from _branches(option, root, depth - 1)
