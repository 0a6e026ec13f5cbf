"""Swaps base64 images inside JSON values for marks that name files, and back, to the letter."""

import base64
import re
from collections.abc import Callable
from typing import TypeVar, cast

from misstep.data.media import NAME, content_hash, image_name, image_named, is_stored
from misstep.data.records import Image

T = TypeVar("T")

SHOWN = "[image]"
"""What stands for an image in text that people and writers read."""
_MARK = re.compile(rf"\[image:({NAME})(:lines)?\]")
_LETTER = "[A-Za-z0-9+/]"
# A data URL says that it is an image. Bare base64 starts as a PNG, JPEG, GIF or WebP file does.
_ENCODED = re.compile(
    rf"(?:(?P<head>data:image/(?P<type>[a-z0-9]{{1,8}})[\w+.;=-]{{0,40}};base64,)"
    rf"|(?<!{_LETTER})(?=iVBORw0KGg|/9j/|R0lGOD|UklGR))"
    rf"(?P<data>(?P<lines>(?:{_LETTER}{{76}}\n)++)?{_LETTER}*+={{0,2}}(?(lines)\n?))"
)
_SIGNS = ("data:image/", "iVBORw0KGg", "/9j/", "R0lGOD", "UklGR")


class Extractor:
    """Takes images out of values, and keeps their content by name."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        # Each request repeats the images of the one before.
        self._marks: dict[str, str] = {}

    def take_out(self, value: T) -> T:
        return change_texts(value, self._in_text)

    def _in_text(self, text: str) -> str:
        if not any(map(text.__contains__, _SIGNS)):
            return text
        if text not in self._marks:
            self._marks[text] = _ENCODED.sub(self._mark, text)
        return self._marks[text]

    def _mark(self, found: re.Match[str]) -> str:
        try:
            content = base64.b64decode(found["data"])
        except ValueError:
            return found[0]
        if not content or _encode(content, bool(found["lines"])) != found["data"]:
            return found[0]
        try:
            name = image_name(content)
        except ValueError:
            if not found["type"]:
                return found[0]
            name = f"{content_hash(content)}.{found['type']}"
        self.files[name] = content
        return f"{found['head'] or ''}[image:{name}{':lines' if found['lines'] else ''}]"


def put_back(value: T, read: Callable[[str], bytes | None]) -> T:
    """A mark stays where `read` gives None."""

    def data(found: re.Match[str]) -> str:
        content = read(found[1])
        return found[0] if content is None else _encode(content, bool(found[2]))

    return change_texts(value, lambda text: _MARK.sub(data, text))


def marked_in(text: str) -> tuple[Image, ...]:
    return tuple(map(image_named, dict.fromkeys(found[1] for found in _MARK.finditer(text))))


def readable(text: str) -> str:
    return _MARK.sub(SHOWN, text)


def image_at(url: str) -> Image | None:
    """The image at a link, or in a data URL whose data has been taken out."""
    if url.lower().startswith(("http://", "https://")):
        return Image(source=url)
    return next(iter(marked_in(url)), None)


def data_of(image: Image) -> tuple[str, str] | None:
    """The media type, and data that `put_back` completes. None for a link."""
    if not is_stored(image.source):
        return None
    suffix = image.source.partition(".")[2]
    kind = {"jpg": "jpeg", "svg": "svg+xml"}.get(suffix, suffix)
    return f"image/{kind}", f"[image:{image.source}]"


def url_of(image: Image) -> str:
    stored = data_of(image)
    return f"data:{stored[0]};base64,{stored[1]}" if stored else image.source


def change_texts(value: T, change: Callable[[str], str]) -> T:
    if isinstance(value, str):
        return cast(T, change(value))
    if isinstance(value, list):
        return cast(T, [change_texts(item, change) for item in value])
    if isinstance(value, dict):
        return cast(T, {key: change_texts(item, change) for key, item in value.items()})
    return value


def _encode(content: bytes, in_lines: bool) -> str:
    return (base64.encodebytes if in_lines else base64.b64encode)(content).decode()
