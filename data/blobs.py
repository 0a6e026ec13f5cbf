"""Content-addressed JSON, so that a tape grows with its length and not with its square."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

Blobs = dict[str, str]

_compact = json.JSONEncoder(separators=(",", ":")).encode


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()


def put(blobs: Blobs, value: object) -> str:
    text = _compact(value)
    key = digest(text)
    blobs[key] = text
    return key


def get(blobs: Blobs, key: str) -> Any:
    return json.loads(blobs[key])


def put_chain(blobs: Blobs, values: Iterable[object], after: str = "") -> str:
    """Store a list as links from its last item back, which longer lists then share."""
    key = after
    for value in values:
        key = put(blobs, [key, put(blobs, value)])
    return key


def get_chain(blobs: Blobs, key: str) -> list[Any]:
    values = []
    while key:
        key, value = get(blobs, key)
        values.append(get(blobs, value))
    return values[::-1]
