"""What a prompt's JSON Schemas allow."""

from collections.abc import Iterator

from pydantic import JsonValue

from misstep.injector.rules.pieces import Path

Schema = dict[str, JsonValue]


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
