"""A codec is the only code that reads or writes one wire format's raw bodies."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from misstep.data.records import Action, Image, Prompt, ToolCall, Usage

Body = dict[str, Any]

PROVIDER_RAN_A_TOOL = "the provider did work of its own in it ({}), which the reply depends on"
SEVERAL_TEXTS = "its reply has several texts, and the program may read only one of them"
HOSTED_MCP = (
    "an MCP server that the provider calls, so wrong actions would reach it unseen. Connect to it "
    "from the program"
)
UNSEEN_TOOL = "the built-in tool {}, whose calls Misstep cannot hold back. Offer it as a function"
KEPT_CONTAINER = "a container that the provider keeps, whose files all forks would share"
_LEAST_TEMPERATURE = 0.3


class Unrecordable(Exception):
    """Says what a request uses that no replay or fork could be true to, and what to do instead."""


@dataclass(frozen=True)
class Completion:
    action: Action
    model: str
    usage: Usage
    cut_off: bool
    filtered: bool
    refused: bool
    unswappable: str | None = None
    """Why no other action can take this one's place."""

    def stays(self, action: Action) -> bool:
        """Whether the reply must stay as it is, which only a control's action allows."""
        if self.unswappable and action != self.action:
            raise ValueError(f"the step cannot be swapped: {self.unswappable}")
        return bool(self.unswappable)


class Codec(Protocol):
    NAME: str

    def incoming(self, url: str, request: Body) -> Body:
        """The program's request, with what its URL says. Raises Unrecordable."""

    def outgoing(self, url: str, request: Body) -> tuple[str, Body]:
        """Where to send an unstreamed request, and as what."""

    def unstreamed(self, request: Body) -> Body:
        """The same request, asking for a whole reply."""

    def varying(self, request: Body) -> Body:
        """The same request, without the settings that would make its reply the same each time."""

    def split(self, request: Body) -> list[Any]:
        """The request's settings, then its messages. What cannot change the reply is left out."""

    def as_chat(self, parts: list[Any]) -> list[Any]:
        """The parts of the nearest Chat Completions request, which any model can answer."""

    def read_prompt(self, parts: list[Any]) -> Prompt: ...

    def images(self, parts: list[Any]) -> list[Image]:
        """Those of the prompt's messages, without the cost of reading all of it."""

    def with_note(self, parts: list[Any], note: str, *, joined: bool) -> Body:
        """The same request with a note at its end, which if `joined` may follow a tool's result."""

    def write_request(self, prompt: Prompt, like: list[Any] | None) -> Body:
        """A request of our own, with no tools, to the model that `like` was sent to."""

    def read_reply(self, reply: Body) -> Completion:
        """Raises ValueError where the body is not a reply."""

    def from_chat(self, reply: Body) -> Body:
        """A chat completion, as a reply in this format."""

    def with_action(self, reply: Body, action: Action) -> Body:
        """A reply of the same shape, which the provider will take back in the next request."""

    def deliver(self, request: Body, reply: Body) -> tuple[str, str]:
        """The content type and body to answer with: a stream, if the request asked for one."""


def without(body: Body, *keys: str) -> Body:
    return {key: value for key, value in body.items() if key not in keys}


def given(**fields: object) -> Body:
    return {key: value for key, value in fields.items() if value is not None}


def warmed(settings: Body) -> Body:
    unseeded, temperature = without(settings, "seed"), settings.get("temperature")
    is_cold = isinstance(temperature, int | float) and temperature < _LEAST_TEMPERATURE
    return {**unseeded, "temperature": _LEAST_TEMPERATURE} if is_cold else unseeded


@contextmanager
def expecting(what: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"it is not {what}") from error


def call_with(id_: str, name: str, arguments: object) -> ToolCall:
    return ToolCall(id=id_, name=name, arguments=json.dumps(arguments, ensure_ascii=False))


def arguments_of(call: ToolCall) -> Body:
    if not isinstance(arguments := call.parsed_arguments(), dict):
        raise ValueError(f"this provider takes only a JSON object as the arguments of {call.name}")
    return arguments


def streamed_if_asked(
    request: Body, reply: Body, events: Callable[[Body], Iterable[Body]]
) -> tuple[str, str]:
    """For formats whose server-sent events are named after their `type`."""
    if not request.get("stream"):
        return "application/json", json.dumps(reply)
    lines = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events(reply))
    return "text/event-stream", "".join(lines)
