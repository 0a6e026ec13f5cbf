"""Recognises a task's or a tool's image that was encoded again on its way into a prompt."""

import io
from collections.abc import Callable
from functools import cache

from misstep.data.media import IMAGE_FORMATS
from misstep.data.records import Image
from misstep.data.tape import Tape


def with_originals(tape: Tape, read: Callable[[str], bytes | None]) -> Tape:
    """The tape, with each step naming the originals. AutoGen sends every image as its own PNG."""
    sent = [image for step in tape.steps for image in step.images]
    given = [*tape.task_images, *(image for tool in tape.tools for image in tool.images)]
    given_names, sent_names = ({image.source for image in side} for side in (given, sent))
    if sent_names <= given_names:
        return tape
    unsent = [image for image in given if image.source not in sent_names and image.width]

    @cache
    def pixels(name: str) -> int:
        return _pixels(read(name) or b"")

    def original(copy: Image) -> Image:
        if copy.source in given_names:
            return copy
        alike = (one for one in unsent if (one.width, one.height) == (copy.width, copy.height))
        return next((one for one in alike if pixels(one.source) == pixels(copy.source)), copy)

    steps = (s.model_copy(update={"images": tuple(map(original, s.images))}) for s in tape.steps)
    return tape.model_copy(update={"steps": tuple(steps)})


def _pixels(content: bytes) -> int:
    from PIL import Image as Pillow

    try:
        with Pillow.open(io.BytesIO(content), formats=IMAGE_FORMATS) as picture:
            return hash(picture.convert("RGB").tobytes())
    except OSError:
        return hash(content)
