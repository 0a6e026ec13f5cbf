"""What the ready-made teams' agents are told, whichever framework runs them.

A turn opens with one user message, which holds the task and what has been said. Every provider
takes that, while some refuse names, empty messages, or two messages of one role in a row.
"""

import base64
import io
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from PIL import Image

from misstep.data.inline import Extractor, change_texts
from misstep.data.media import is_stored

Task = Mapping[str, object]
Said = tuple[str, str]
"""An agent's name and its words."""

MODEL = "named-by-the-model-option"
"""`--model` answers in its place. In a copy of a team, you can name a model here instead."""
MOST_CALLS = 16
"""Model calls in one turn of an agent with tools."""
ANSWER = (
    "End with the line 'Final answer: ...', holding only a number, a few words or an option's "
    "letter. If the task is code to write or complete, end instead with the whole code, imports "
    "included, in one fenced block."
)
CALCULATE = (
    "Do all arithmetic with the calculate tool, one step of the working to a call and one call at "
    "a time. Before each call, say in a sentence what you are working out."
)

_IMAGE_KEY = re.compile("image|screenshot|frame", re.IGNORECASE)


def minutes(question: str, said: Iterable[Said]) -> str:
    return "\n\n".join([f"Task:\n{question}", *(f"{who} said:\n{words}" for who, words in said)])


def approves(review: str) -> bool:
    """By its last verdict, since a review may mention the other one."""
    verdicts = re.findall(r"(?i:not )?\bAPPROVED\b|\bREVISE\b", review)
    return verdicts[-1:] == ["APPROVED"]


def image_urls(task: Task) -> list[str]:
    """The task's images and video frames, as data URLs. Its other fields may hold the solution."""
    found = Extractor()

    def take(text: str) -> str:
        if text.startswith(("http://", "https://")):
            raise ValueError(f"The image {text} is a link. Download it, and name the file.")
        if is_stored(Path(text).name):
            found.files[text] = Path(text).read_bytes()
        return text

    for key, value in task.items():
        rest = found.take_out(value)
        if _IMAGE_KEY.match(key):
            change_texts(rest, take)
    return list(map(_data_url, found.files.values()))


def _data_url(content: bytes) -> str:
    """In one of the two formats that every provider reads."""
    image = Image.open(io.BytesIO(content))
    if image.format not in ("PNG", "JPEG", "MPO"):
        image.convert("RGBA").save(converted := io.BytesIO(), "PNG")
        content = converted.getvalue()
    kind = "png" if content.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
