"""The codec for OpenAI's Responses API. Its requests stand alone: see `stored_responses`."""

import json
import uuid
from collections.abc import Iterator
from typing import Any

from misstep.data import blobs, inline
from misstep.data.records import Action, Image, Message, Prompt, ToolCall, Usage
from misstep.replay.codecs import chat_parts, codec, openai_chat
from misstep.replay.codecs.codec import Body, Completion, Unrecordable, given, without

NAME = "openai.responses"
# These fit the agent's step, and would garble or cut short a reply to any other request.
_SHAPING = (
    *("instructions", "prompt", "tools", "tool_choice", "parallel_tool_calls", "max_tool_calls"),
    *("text", "max_output_tokens", "top_logprobs", "include", "context_management"),
)
_OWN_TOOLS = ("function", "custom")
_HARMLESS_TOOLS = ("web_search", "file_search", "code_interpreter", "image_generation")
_ARGUMENTS = {"function_call": "arguments", "custom_tool_call": "input"}

varying = codec.warmed
unstreamed = openai_chat.unstreamed


def incoming(url: str, request: Body) -> Body:
    if request.get("conversation"):
        raise Unrecordable(
            "a conversation that the provider keeps, which all forks would write to. "
            "Use `previous_response_id`, or send the history"
        )
    if request.get("background"):
        raise Unrecordable("a background response, which it polls for. Leave out `background`")
    for tool in request.get("tools") or ():
        if tool["type"] == "mcp":
            raise Unrecordable(codec.HOSTED_MCP)
        if isinstance(tool.get("container"), str):
            raise Unrecordable(codec.KEPT_CONTAINER)
        if not tool["type"].startswith((*_OWN_TOOLS, *_HARMLESS_TOOLS)):
            raise Unrecordable(codec.UNSEEN_TOOL.format(tool["type"]))
    items = request.get("input") or []
    return {**request, "input": [_user(items)] if isinstance(items, str) else items}


def outgoing(url: str, request: Body) -> tuple[str, Body]:
    """Leaves out the reasoning that only the provider's store holds, since that expires."""
    items, is_orphan = [], False
    for item in request["input"]:
        kind = item.get("type") or "message"
        if kind == "reasoning":
            is_orphan = not (item.get("encrypted_content") or item.get("content"))
        else:
            is_orphan &= item.get("role") == "assistant" or kind.endswith("_call")
        if not is_orphan:
            items.append(item)
        elif kind in ("message", *_ARGUMENTS):
            # With its id, an item must come with the reasoning that led to it.
            items.append(without(item, "id"))
    return url, {**request, "input": items}


def split(request: Body) -> list[Any]:
    return [without(unstreamed(request), "input", *openai_chat.BOOKKEEPING), *request["input"]]


def as_chat(parts: list[Any]) -> list[Any]:
    settings, *items = parts
    system = settings.get("instructions")
    messages = [chat_parts.message("system", _parts(system))] if system else []
    for item in items:
        if item.get("type") in _ARGUMENTS:
            if not messages or messages[-1]["role"] != "assistant":
                messages.append(chat_parts.message("assistant", []))
            messages[-1].setdefault("tool_calls", []).append(chat_parts.call(_call(item)))
        elif item.get("type", "").removesuffix("_output") in _ARGUMENTS:
            result = _parts(item["output"])
            messages.append(chat_parts.message("tool", result, answers=item["call_id"]))
        elif "role" in item and "content" in item:
            messages.append(chat_parts.message(item["role"], _parts(item["content"])))
    tools = [
        chat_parts.tool(tool["name"], tool.get("description"), tool.get("parameters"))
        for tool in settings.get("tools") or ()
        if tool["type"] in _OWN_TOOLS
    ]
    choice = settings.get("tool_choice")
    if isinstance(choice, dict):
        choice = chat_parts.choice_of(choice["name"]) if "name" in choice else choice.get("mode")
    form = (settings.get("text") or {}).get("format") or {"type": "text"}
    schema = None if form["type"] == "text" else form.get("schema", {})
    sampling = {key: settings.get(key) for key in ("model", "temperature", "top_p")}
    sampling = given(**sampling, max_tokens=settings.get("max_output_tokens"))
    return [chat_parts.settings(tools, choice, schema) | sampling, *messages]


def read_prompt(parts: list[Any]) -> Prompt:
    return openai_chat.read_prompt(as_chat(parts))


def images(parts: list[Any]) -> list[Image]:
    return openai_chat.images(as_chat(parts))


def with_note(parts: list[Any], note: str, *, joined: bool) -> Body:
    settings, *items = parts
    return {**settings, "input": [*items, _user(note)], "store": False}


def write_request(prompt: Prompt, like: list[Any] | None) -> Body:
    request = without((like or [{}])[0], *_SHAPING)
    form = {"type": "json_schema", "name": "reply", "strict": True, "schema": prompt.reply_schema}
    text = {"format": form} if prompt.reply_schema else None
    return request | given(input=list(map(_item, prompt.messages)), text=text, store=False)


def read_reply(reply: Body) -> Completion:
    with codec.expecting("a response"):
        output, usage = reply["output"], reply.get("usage") or {}
        if (status := reply.get("status")) not in (None, "completed", "incomplete"):
            raise ValueError(f"its status is {status}")
        said = [part for item in output if item["type"] == "message" for part in item["content"]]
        filtered = (reply.get("incomplete_details") or {}).get("reason") == "content_filter"
        return Completion(
            action=Action(
                text="".join(part.get("text") or part.get("refusal") or "" for part in said),
                tool_calls=tuple(_call(item) for item in output if item["type"] in _ARGUMENTS),
            ),
            model=reply.get("model") or "",
            usage=Usage(**{key: usage.get(key) or 0 for key in Usage.model_fields}),
            cut_off=status == "incomplete" and not filtered,
            filtered=filtered,
            refused=any(part["type"] == "refusal" for part in said),
            unswappable=_unswappable([item["type"] for item in output]),
        )


def from_chat(reply: Body) -> Body:
    done = openai_chat.read_reply(reply)
    usage = {
        **done.usage.model_dump(),
        "total_tokens": done.usage.input_tokens + done.usage.output_tokens,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    head = {"id": f"resp_{uuid.uuid4().hex}", "object": "response", "model": done.model}
    echoed = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    blank = {**head, **echoed, "created_at": reply.get("created", 0), "output": [], "usage": usage}
    reason = "content_filter" if done.filtered else "max_output_tokens" if done.cut_off else None
    ending = {"status": "incomplete", "incomplete_details": {"reason": reason}} if reason else {}
    return with_action(blank, done.action) | ending


def with_action(reply: Body, action: Action) -> Body:
    if read_reply(reply).stays(action):
        return reply
    # The program may count on the reasoning's place. With no content, it is not sent back.
    output = [without(i, "encrypted_content") for i in reply["output"] if i["type"] == "reasoning"]
    own = {item.get("call_id"): item for item in reply["output"] if item["type"] != "reasoning"}

    def renewed(item: Body, prefix: str) -> Body:
        """Under the old id, the provider's store holds the old action."""
        id_ = blobs.digest(json.dumps([reply.get("id"), len(output), item]))
        return {**item, "id": f"{prefix}_{id_}", "status": "completed"}

    if action.text or not action.tool_calls:
        message = own.get(None, {"type": "message", "role": "assistant"})
        if message.get("phase"):
            message = {**message, "phase": "commentary" if action.tool_calls else "final_answer"}
        text = {"type": "output_text", "text": action.text, "annotations": [], "logprobs": []}
        output.append(renewed({**message, "content": [text]}, "msg"))
    for call in action.tool_calls:
        made = own.get(call.id, {"type": "function_call", "call_id": call.id})
        made = {**made, "name": call.name, _ARGUMENTS[made["type"]]: call.arguments}
        output.append(renewed(made, "fc" if made["type"] == "function_call" else "ctc"))
    ending = {"status": "completed", "incomplete_details": None}
    return {**without(reply, "output_text"), "output": output, **ending}


def deliver(request: Body, reply: Body) -> tuple[str, str]:
    return codec.streamed_if_asked(request, reply, _events)


def _events(reply: Body) -> Iterator[Body]:
    begun: Body = {"response": {**reply, "status": "in_progress", "output": [], "usage": None}}
    events = [("created", begun), ("in_progress", begun)]
    for index, item in enumerate(reply["output"]):
        at = {"output_index": index, "item_id": item.get("id")}
        events += [(kind, {**at, **fields}) for kind, fields in _item_events(item)]
    events.append((reply.get("status") or "completed", {"response": reply}))
    for number, (kind, fields) in enumerate(events):
        yield {"type": f"response.{kind}", "sequence_number": number, **fields}


def _item_events(item: Body) -> Iterator[tuple[str, Body]]:
    kind = item["type"]
    field = {**_ARGUMENTS, "message": "content", "reasoning": "summary"}.get(kind)
    empty = {field: "" if kind in _ARGUMENTS else []} if field else {}
    yield "output_item.added", {"item": {**item, **empty}}
    if kind in _ARGUMENTS:
        yield f"{kind}_{field}.delta", {"delta": item[field or ""]}
        yield f"{kind}_{field}.done", {key: item[key] for key in (*empty, "name")}
    elif field:
        holder, prefix = (
            ("content", "") if kind == "message" else ("reasoning_summary", "reasoning_")
        )
        for place, part in enumerate(item.get(field) or ()):
            at = {f"{field}_index": place, "logprobs": []}
            key, name = "text" if "text" in part else "refusal", prefix + part["type"]
            yield f"{holder}_part.added", {**at, "part": {**part, key: ""}}
            yield f"{name}.delta", {**at, "delta": part[key]}
            for number, note in enumerate(part.get("annotations") or ()):
                cited = {"annotation_index": number, "annotation": note}
                yield "output_text.annotation.added", {**at, **cited}
            yield f"{name}.done", {**at, key: part[key]}
            yield f"{holder}_part.done", {**at, "part": part}
    yield "output_item.done", {"item": item}


def _unswappable(kinds: list[str]) -> str | None:
    if others := [kind for kind in kinds if kind not in ("reasoning", "message", *_ARGUMENTS)]:
        return codec.PROVIDER_RAN_A_TOOL.format(others[0])
    return codec.SEVERAL_TEXTS if kinds.count("message") > 1 else None


def _user(text: str) -> Body:
    return {"role": "user", "content": text}


def _item(message: Message) -> Body:
    shown = [{"type": "input_image", "image_url": inline.url_of(i)} for i in message.images]
    parts = [{"type": "input_text", "text": message.text}, *shown]
    return {"role": message.role, "content": parts if shown else message.text}


def _call(item: Body) -> ToolCall:
    arguments = item.get(_ARGUMENTS[item["type"]]) or ""
    return ToolCall(id=item["call_id"], name=item["name"], arguments=arguments)


def _parts(content: str | list[Body] | None) -> list[Body]:
    if isinstance(content, str):
        return [chat_parts.text(content)]
    return [
        chat_parts.image(part["image_url"])
        if part.get("image_url")
        else chat_parts.text(str(part.get("text", part.get("refusal", f"[{part['type']}]"))))
        for part in content or ()
    ]
