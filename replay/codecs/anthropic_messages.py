"""The codec for Anthropic's Messages API."""

import json
import uuid
from collections.abc import Iterator
from itertools import dropwhile, takewhile
from typing import Any

from misstep.data import inline
from misstep.data.records import Action, Image, Message, Prompt, ToolCall, Usage
from misstep.replay.codecs import chat_parts, codec, openai_chat
from misstep.replay.codecs.codec import Body, Completion, Unrecordable, given, without

NAME = "anthropic.messages"
_THINKING = ("thinking", "redacted_thinking")
# These fit the agent's step, and would garble or cut short a reply to any other request.
_SHAPING = (
    *("system", "tools", "tool_choice", "stop_sequences", "prefill"),
    *("output_config", "output_format", "context_management"),
)
_ROOM_TO_WRITE = 8192

varying = codec.warmed


def incoming(url: str, request: Body) -> Body:
    if request.get("mcp_servers"):
        raise Unrecordable(codec.HOSTED_MCP)
    if request.get("container"):
        raise Unrecordable(codec.KEPT_CONTAINER)
    for tool in request.get("tools") or ():
        if "name" not in tool:
            raise Unrecordable(codec.UNSEEN_TOOL.format(tool.get("type")))
    return request


def outgoing(url: str, request: Body) -> tuple[str, Body]:
    return url, request


def unstreamed(request: Body) -> Body:
    return without(request, "stream")


def split(request: Body) -> list[Any]:
    return [without(request, "messages", "stream", "metadata"), *request["messages"]]


def as_chat(parts: list[Any]) -> list[Any]:
    settings, *turns = parts
    system = _parts(settings.get("system"))
    messages = [chat_parts.message("system", system)] if system else []
    for turn in turns:
        blocks = _blocks(turn["content"])
        messages += [
            chat_parts.message("tool", _parts(block.get("content")), answers=block["tool_use_id"])
            for block in blocks
            if block["type"] == "tool_result"
        ]
        said, calls = _parts(blocks), _calls(blocks)
        messages += [chat_parts.message(turn["role"], said, calls)] if said or calls else []
    tools = [
        chat_parts.tool(tool["name"], tool.get("description"), tool.get("input_schema"))
        for tool in settings.get("tools") or ()
        if not (tool.get("type") or "").startswith(("web_", "code_execution", "tool_search"))
    ]
    asked = settings.get("tool_choice") or {"type": "auto"}
    choice = {"any": "required", "none": "none"}.get(asked["type"])
    form = (settings.get("output_config") or {}).get("format") or settings.get("output_format")
    shaping = chat_parts.settings(
        tools,
        chat_parts.choice_of(asked["name"]) if "name" in asked else choice,
        form["schema"] if form else None,
    )
    sampling = {key: settings.get(key) for key in ("model", "max_tokens", "temperature", "top_p")}
    return [shaping | given(**sampling, stop=settings.get("stop_sequences")), *messages]


def read_prompt(parts: list[Any]) -> Prompt:
    return openai_chat.read_prompt(as_chat(parts)).model_copy(update={"parses_arguments": True})


def images(parts: list[Any]) -> list[Image]:
    return openai_chat.images(as_chat(parts))


def with_note(parts: list[Any], note: str, *, joined: bool) -> Body:
    settings, *turns = parts
    # An assistant's turn at the end is the start of the reply, so the note goes before it.
    at = max(place for place, turn in enumerate(turns) if turn["role"] == "user")
    turns[at] = {**turns[at], "content": [*_blocks(turns[at]["content"]), *_blocks(note)]}
    return {**settings, "messages": turns}


def write_request(prompt: Prompt, like: list[Any] | None) -> Body:
    request = without((like or [{}])[0], *_SHAPING)
    request["max_tokens"] = max(request.get("max_tokens", 0), _ROOM_TO_WRITE)
    request["messages"] = [_turn(said) for said in prompt.messages if said.role != "system"]
    form = {"format": {"type": "json_schema", "schema": prompt.reply_schema}}
    return request | given(
        system=prompt.instructions or None, output_config=form if prompt.reply_schema else None
    )


def read_reply(reply: Body) -> Completion:
    with codec.expecting("an Anthropic message"):
        blocks, usage, stop = reply["content"], reply.get("usage") or {}, reply.get("stop_reason")
        if stop == "schema_enforcement_failed":
            raise ValueError("the provider says that it breaks its schema")
        inputs = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        return Completion(
            action=Action(text=text, tool_calls=_calls(blocks)),
            model=reply.get("model") or "",
            usage=Usage(
                input_tokens=sum(usage.get(key) or 0 for key in inputs),
                output_tokens=usage.get("output_tokens") or 0,
            ),
            cut_off=stop in ("max_tokens", "model_context_window_exceeded"),
            filtered=stop == "refusal",
            refused=False,
            unswappable=_unswappable(blocks),
        )


def from_chat(reply: Body) -> Body:
    done = openai_chat.read_reply(reply)
    head = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    blank = {**head, "model": done.model, "content": [], "usage": done.usage.model_dump()}
    stop = "refusal" if done.filtered else "max_tokens" if done.cut_off else None
    return with_action(blank, done.action) | given(stop_reason=stop)


def with_action(reply: Body, action: Action) -> Body:
    if read_reply(reply).stays(action):
        return reply
    # A signature covers its thinking and what came before it, and not what follows.
    blocks = list(takewhile(_is_thinking, reply["content"]))
    blocks += _blocks(action.text) if action.text.strip() else []
    made = {block["id"]: block for block in reply["content"] if block["type"] == "tool_use"}
    for call in action.tool_calls:
        use = {"id": call.id, "name": call.name, "input": codec.arguments_of(call)}
        blocks.append({**made.get(call.id, {"type": "tool_use"}), **use})
    if reply.get("stop_reason") == "stop_sequence" and not action.tool_calls:
        return {**reply, "content": blocks}
    stop = "tool_use" if action.tool_calls else "end_turn"
    return {**reply, "content": blocks, "stop_reason": stop, "stop_sequence": None}


def deliver(request: Body, reply: Body) -> tuple[str, str]:
    return codec.streamed_if_asked(request, reply, _events)


def _events(reply: Body) -> Iterator[Body]:
    ending = {key: reply.get(key) for key in ("stop_reason", "stop_sequence", "stop_details")}
    usage = reply.get("usage") or {}
    opening = {**reply, **dict.fromkeys(ending), "usage": {**usage, "output_tokens": 0}}
    yield {"type": "message_start", "message": {**opening, "content": []}}
    for index, block in enumerate(reply["content"]):
        texts = [key for key in ("text", "thinking", "signature") if key in block]
        deltas = [{"type": f"{key}_delta", key: block[key]} for key in texts]
        start = {**block, **dict.fromkeys(texts, "")}
        if "input" in block:
            start["input"] = {}
            deltas.append({"type": "input_json_delta", "partial_json": json.dumps(block["input"])})
        if block["type"] == "text" and block.get("citations"):
            start["citations"] = []
            deltas += [{"type": "citations_delta", "citation": one} for one in block["citations"]]
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": ending, "usage": usage}
    yield {"type": "message_stop"}


def _unswappable(blocks: list[Body]) -> str | None:
    kinds = [block["type"] for block in dropwhile(_is_thinking, blocks)]
    if others := [kind for kind in kinds if kind not in ("text", "tool_use", *_THINKING)]:
        return codec.PROVIDER_RAN_A_TOOL.format(others[0])
    if any(kind in _THINKING for kind in kinds):
        return "a thinking block follows part of its action, and that block's signature covers it"
    return codec.SEVERAL_TEXTS if kinds.count("text") > 1 else None


def _is_thinking(block: Body) -> bool:
    return block["type"] in _THINKING


def _blocks(content: str | list[Body] | None) -> list[Body]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _parts(content: str | list[Body] | None) -> list[Body]:
    apart = ("tool_use", "tool_result", *_THINKING)
    return [_part(block) for block in _blocks(content) if block["type"] not in apart]


def _part(block: Body) -> Body:
    match block:
        case {"text": str(text)} | {"source": {"type": "text", "data": str(text)}}:
            return chat_parts.text(text)
        case {"type": "image", "source": {"media_type": kind, "data": data}}:
            return chat_parts.image(f"data:{kind};base64,{data}")
        case {"type": "image", "source": {"url": url}}:
            return chat_parts.image(url)
    return chat_parts.text(f"[{block['type']}]")


def _calls(blocks: list[Body]) -> tuple[ToolCall, ...]:
    uses = (block for block in blocks if block["type"] == "tool_use")
    return tuple(codec.call_with(use["id"], use["name"], use["input"]) for use in uses)


def _turn(message: Message) -> Body:
    shown = [{"type": "image", "source": _source(image)} for image in message.images]
    return {"role": message.role, "content": [*_blocks(message.text), *shown]}


def _source(image: Image) -> Body:
    if not (stored := inline.data_of(image)):
        return {"type": "url", "url": image.source}
    return {"type": "base64", "media_type": stored[0], "data": stored[1]}
