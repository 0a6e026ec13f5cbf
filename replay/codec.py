"""A codec is the only code that reads or writes one wire format's raw bodies."""

from dataclasses import dataclass
from typing import Any, Protocol

from misstep.data.records import Action, Image, Prompt, Usage

Body = dict[str, Any]


@dataclass(frozen=True)
class Completion:
    action: Action
    model: str
    usage: Usage
    cut_off: bool
    filtered: bool
    refused: bool


class Codec(Protocol):
    NAME: str

    def accepts(self, path: str) -> bool:
        """Whether a POST to this URL path is a call in this format."""

    def unstreamed(self, request: Body) -> Body:
        """The same request, asking for a whole reply."""

    def varying(self, request: Body) -> Body:
        """The same request, without the settings that would make its reply the same each time."""

    def split(self, request: Body) -> list[Any]:
        """The request's settings, then its messages. What cannot change the reply is left out."""

    def read_prompt(self, parts: list[Any]) -> Prompt: ...

    def images(self, parts: list[Any]) -> list[Image]:
        """Those of the prompt's messages, without the cost of reading all of it."""

    def with_note(self, parts: list[Any], note: str, *, joined: bool) -> Body:
        """The same request with a note at its end, which if `joined` may follow a tool's result."""

    def write_request(self, prompt: Prompt, like: list[Any] | None) -> Body:
        """A request of our own, with no tools, to the model that `like` was sent to."""

    def read_reply(self, reply: Body) -> Completion:
        """Raises ValueError where the body is not a reply."""

    def with_action(self, reply: Body, action: Action) -> Body: ...

    def deliver(self, request: Body, reply: Body) -> tuple[str, str]:
        """The content type and body to answer with: a stream, if the request asked for one."""
