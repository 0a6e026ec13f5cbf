"""How images are named where only text can be shown."""

from collections.abc import Callable, Iterable

from misstep.data.media import place_of
from misstep.data.records import Image


def captions(
    images: Iterable[Image], repeats: Iterable[str] = (), place: Callable[[str], str] = place_of
) -> list[str]:
    new = [f"[{_kind(image)}: {place(image.source)}]" for image in images]
    return [*new, *(f"[image shown before: {place(source)}]" for source in repeats)]


def _kind(image: Image) -> str:
    return "image" if image.seconds is None else f"video frame at {image.seconds:g} s"
