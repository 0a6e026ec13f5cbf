"""Pieces of a Chat Completions request, for the codecs that translate into one."""

from collections.abc import Sequence

from misstep.data.records import ToolCall
from misstep.replay.codecs.codec import Body, given


def text(words: str) -> Body:
    return {"type": "text", "text": words}


def image(url: str) -> Body:
    return {"type": "image_url", "image_url": {"url": url}}


def call(made: ToolCall) -> Body:
    function = {"name": made.name, "arguments": made.arguments}
    return {"id": made.id, "type": "function", "function": function}


def message(
    role: str, parts: list[Body], calls: Sequence[ToolCall] = (), answers: str | None = None
) -> Body:
    is_text = all("text" in part for part in parts)
    content = "\n".join(part["text"] for part in parts) if is_text else parts
    made = list(map(call, calls)) or None
    return given(role=role, content=content, tool_calls=made, tool_call_id=answers)


def tool(name: str, description: str | None, schema: Body | None) -> Body:
    parameters = schema or {"type": "object", "properties": {}}
    function = given(name=name, description=description, parameters=parameters)
    return {"type": "function", "function": function}


def settings(tools: list[Body], choice: str | Body | None, schema: Body | None) -> Body:
    """An empty schema asks for any JSON object."""
    form: Body = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    return given(
        tools=tools or None,
        tool_choice=choice if tools else None,
        response_format=None if schema is None else form if schema else {"type": "json_object"},
    )


def choice_of(name: str) -> Body:
    return {"type": "function", "function": {"name": name}}
