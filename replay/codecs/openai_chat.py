"""The codec for OpenAI's Chat Completions."""

import json
from collections import defaultdict
from typing import Any

from misstep.data import inline
from misstep.data.records import Action, Image, Message, Prompt, ToolCall, ToolSpec, Usage
from misstep.replay.codecs import chat_parts, codec
from misstep.replay.codecs.codec import Body, Completion, without

NAME = "openai.chat"
_STREAMING = ("stream", "stream_options")
BOOKKEEPING = ("user", "metadata", "store", "safety_identifier", "prompt_cache_key")
# These fit the agent's step, and would garble or cut short a reply to any other request.
_SHAPING = (
    *("tools", "tool_choice", "parallel_tool_calls", "functions", "function_call"),
    *("response_format", "stop", "max_tokens", "max_completion_tokens", "n", "logit_bias"),
    *("logprobs", "top_logprobs", "prediction", "modalities", "audio", "web_search_options"),
    *("frequency_penalty", "presence_penalty", "guided_json", "guided_choice", "guided_regex"),
)
_ROLES = {"developer": "system", "function": "tool"}

varying = codec.warmed


def incoming(url: str, request: Body) -> Body:
    return request


def outgoing(url: str, request: Body) -> tuple[str, Body]:
    return url, request


def unstreamed(request: Body) -> Body:
    return without(request, *_STREAMING)


def split(request: Body) -> list[Any]:
    return [without(request, "messages", *_STREAMING, *BOOKKEEPING), *request.get("messages", [])]


def as_chat(parts: list[Any]) -> list[Any]:
    return parts


def read_prompt(parts: list[Any]) -> Prompt:
    settings, *messages = parts
    choice = settings.get("tool_choice")
    reply_format = settings.get("response_format") or {}
    structured = reply_format.get("type") in ("json_schema", "json_object")
    functions = [tool["function"] for tool in settings.get("tools") or () if "function" in tool]
    return Prompt(
        messages=tuple(
            Message(
                role=_ROLES.get(message["role"], message["role"]),
                text=inline.readable(_text(message.get("content"))),
                images=_images(message),
                name=message.get("name"),
                tool_calls=_calls(message),
                call_id=message.get("tool_call_id"),
            )
            for message in messages
        ),
        tools=tuple(
            ToolSpec(
                name=function["name"],
                description=function.get("description") or "",
                parameters=function.get("parameters") or {},
            )
            for function in functions
        ),
        must_call_tool=choice == "required" or isinstance(choice, dict),
        may_call_tool=choice != "none",
        reply_schema=reply_format.get("json_schema", {}).get("schema", {}) if structured else None,
    )


def images(parts: list[Any]) -> list[Image]:
    return [image for message in parts[1:] for image in _images(message)]


def with_note(parts: list[Any], note: str, *, joined: bool) -> Body:
    settings, *messages = parts
    last: Body = {"role": "user", "content": note}
    # Some chat templates refuse two user messages in a row, and Mistral's one after a tool's.
    if messages and messages[-1]["role"] in (("user", "tool") if joined else ("user",)):
        last = messages.pop()
        said = last.get("content") or ""
        is_parts = isinstance(said, list)
        content = [*said, {"type": "text", "text": note}] if is_parts else f"{said}\n\n{note}"
        last = {**last, "content": content}
    return {**settings, "messages": [*messages, last]}


def write_request(prompt: Prompt, like: list[Any] | None) -> Body:
    request = without((like or [{}])[0], *_SHAPING)
    request["messages"] = [{"role": m.role, "content": _content(m)} for m in prompt.messages]
    if prompt.reply_schema:
        form = {"name": "reply", "strict": True, "schema": prompt.reply_schema}
        request["response_format"] = {"type": "json_schema", "json_schema": form}
    return request


def read_reply(reply: Body) -> Completion:
    with codec.expecting("a chat completion"):
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        filtered = choice.get("finish_reason") == "content_filter"
        message = choice.get("message", {}) if filtered else choice["message"]
        if choice.get("finish_reason") == "error":
            raise ValueError("the provider ended the reply with an error")
        return Completion(
            action=Action(
                text=_text(message.get("content") or message.get("refusal")),
                tool_calls=_calls(message),
            ),
            model=reply.get("model") or "",
            usage=Usage(
                input_tokens=usage.get("prompt_tokens") or 0,
                output_tokens=usage.get("completion_tokens") or 0,
            ),
            cut_off=choice.get("finish_reason") == "length",
            filtered=filtered,
            refused=bool(message.get("refusal")),
        )


def from_chat(reply: Body) -> Body:
    return reply


def with_action(reply: Body, action: Action) -> Body:
    choice, *other_choices = reply["choices"]
    message = without(choice["message"], "tool_calls")
    message["content"] = action.text or (None if action.tool_calls else "")
    if message.get("refusal"):
        message["refusal"] = None
    if action.tool_calls:
        # Providers keep signatures in a call's other fields, and reject a history without them.
        originals: defaultdict[str, list[Body]] = defaultdict(list)
        for made in choice["message"].get("tool_calls") or ():
            originals[made.get("id") or ""].append(made)
        message["tool_calls"] = [
            {**(originals[call.id] or [{}]).pop(0), **chat_parts.call(call)}
            for call in action.tool_calls
        ]
    finish = "tool_calls" if action.tool_calls else "stop"
    swapped = {**choice, "message": message, "finish_reason": finish, "logprobs": None}
    return {**reply, "choices": [swapped, *other_choices]}


def deliver(request: Body, reply: Body) -> tuple[str, str]:
    if not request.get("stream"):
        return "application/json", json.dumps(reply)
    head = {**reply, "object": "chat.completion.chunk", "usage": None}
    chunks = []
    for index, choice in enumerate(reply["choices"]):
        delta = dict(choice["message"])
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [{**call, "index": n} for n, call in enumerate(calls)]
        content = {"delta": delta, "logprobs": choice.get("logprobs"), "finish_reason": None}
        end: Body = {"delta": {}, "finish_reason": choice.get("finish_reason") or "stop"}
        chunks += [{**head, "choices": [{"index": index, **part}]} for part in (content, end)]
    if (request.get("stream_options") or {}).get("include_usage"):
        chunks.append({**head, "choices": [], "usage": reply.get("usage")})
    events = [*map(json.dumps, chunks), "[DONE]"]
    return "text/event-stream", "".join(f"data: {event}\n\n" for event in events)


def _text(content: str | list[Body] | None) -> str:
    if isinstance(content, list):
        return "\n".join(part.get("text", _stand_in(part)) for part in content)
    return content or ""


def _stand_in(part: Body) -> str:
    return inline.SHOWN if "image_url" in part else f"[{part.get('type')}]"


def _images(message: Body) -> tuple[Image, ...]:
    content = message.get("content")
    if not isinstance(content, list):
        return ()
    given = (part["image_url"] for part in content if part.get("image_url"))
    urls = (one if isinstance(one, str) else one.get("url") or "" for one in given)
    return tuple(filter(None, map(inline.image_at, urls)))


def _content(message: Message) -> str | list[Body]:
    shown = [chat_parts.image(inline.url_of(image)) for image in message.images]
    return [chat_parts.text(message.text), *shown] if shown else message.text


def _calls(message: Body) -> tuple[ToolCall, ...]:
    calls = []
    for call in message.get("tool_calls") or ():
        function = call.get("function") or call["custom"]
        arguments = function.get("arguments", function.get("input")) or ""
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        calls.append(ToolCall(id=call.get("id") or "", name=function["name"], arguments=text))
    return tuple(calls)
