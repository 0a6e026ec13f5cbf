"""Tool results that JSON can hold without loss."""

import json

from pydantic import JsonValue


def plain_json(value: object) -> JsonValue:
    """`{"value": value}`, or None if the value would not come back from JSON as it went in."""
    try:
        copy = json.loads(json.dumps(value))
    except (TypeError, ValueError):
        return None
    unchanged = type(copy) is type(value) and copy == value
    return {"value": copy} if unchanged else None
