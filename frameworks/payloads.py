"""Tool results that JSON can hold without loss. Image objects go in as base64."""

import base64
import io
import json
import sys
from dataclasses import is_dataclass
from operator import attrgetter
from types import GenericAlias
from typing import Any

from pydantic import BaseModel, JsonValue, TypeAdapter

from misstep.data.media import image_name

_KIND = "misstep_image"
_LOSSLESS_MODES = ("1", "L", "LA", "P", "RGB", "RGBA")


def plain_json(value: object) -> JsonValue:
    """`{"value": value}`, or None if the value would not come back from JSON as it went in."""
    try:
        packed = _pack(value)
        copy = json.loads(json.dumps(packed))
    except (TypeError, ValueError, OSError, RecursionError):
        return None
    unchanged = type(copy) is type(packed) and copy == packed
    return {"value": copy} if unchanged else None


def record_json(value: object) -> JsonValue:
    """The same for a Pydantic model or a dataclass, or a list of one kind of them."""
    many = type(value) is list
    kind = type(value[0] if isinstance(value, list) and value else value)
    if not (issubclass(kind, BaseModel) or is_dataclass(kind)):
        return None
    payload: dict[str, JsonValue] = {"class": [kind.__module__, kind.__qualname__], "many": many}
    try:
        payload["value"] = _records(payload).dump_python(value, mode="json", warnings="error")
        copy = value_of(payload)
        return payload if copy == value and repr(copy) == repr(value) else None
    except Exception:
        # The class's own validators may raise anything.
        return None


def _records(payload: Any) -> TypeAdapter[Any]:
    module, name = payload["class"]
    kind = attrgetter(name)(sys.modules[module])
    shape: Any = GenericAlias(list, kind) if payload["many"] else kind
    return TypeAdapter(shape)


def value_of(payload: Any) -> Any:
    """What went into `plain_json` or `record_json`."""
    if "class" in payload:
        return _records(payload).validate_json(json.dumps(payload["value"]))
    return json.loads(json.dumps(payload["value"]), object_hook=_unpack)


def image_text(payload: Any) -> str | None:
    """Text for a result with image objects in it, whose own text is an address or raw bytes."""
    found: list[str] = []

    def data(item: dict[str, Any]) -> object:
        if _KIND in item:
            found.append(item["data"])
        return item["data"] if _KIND in item else item

    shown = json.loads(json.dumps(payload and payload["value"]), object_hook=data)
    return str(shown) if found else None


def _pack(value: Any) -> object:
    if type(value) is list:
        return [_pack(item) for item in value]
    if type(value) is dict:
        return {key: _pack(item) for key, item in value.items()}
    if type(value) is bytes:
        image_name(value)
        return _packed("bytes", value)
    if _is_image_of("autogen_core", value):
        return {_KIND: "autogen", "data": value.to_base64()}
    if _is_image_of("PIL.Image", value) and value.mode in _LOSSLESS_MODES:
        value.save(file := io.BytesIO(), "PNG")
        return _packed("pillow", file.getvalue())
    return value


def _packed(kind: str, content: bytes) -> dict[str, str]:
    return {_KIND: kind, "data": base64.b64encode(content).decode()}


def _is_image_of(module: str, value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), "Image", ()))


def _unpack(item: dict[str, Any]) -> object:
    match item.get(_KIND):
        case "bytes":
            return base64.b64decode(item["data"])
        case "autogen":
            from autogen_core import Image

            return Image.from_base64(item["data"])
        case "pillow":
            from PIL import Image as Pillow

            return Pillow.open(io.BytesIO(base64.b64decode(item["data"])))
    return item
