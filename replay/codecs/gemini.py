"""The codec for Gemini's generateContent. A request holds the `model` and `stream` of its URL."""

import json
import re
from collections import defaultdict
from itertools import count
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from misstep.data import inline
from misstep.data.records import Action, Image, Message, Prompt, ToolCall, Usage
from misstep.replay.codecs import chat_parts, codec, openai_chat
from misstep.replay.codecs.codec import Body, Completion, Unrecordable, given, without

NAME = "gemini.content"
_UNSIGNED = "skip_thought_signature_validator"
"""What Google documents in place of a signature, for a call that the model did not make."""
# Only these are looked into. Other values, such as arguments and schemas, are the program's own.
_STRUCTURE = (
    *("contents", "systemInstruction", "parts", "inlineData", "fileData", "functionResponse"),
    *("tools", "functionDeclarations", "toolConfig", "functionCallingConfig", "generationConfig"),
)
_FILTERS = re.compile("SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|LANGUAGE|ARMOR")
_STANDARD_BASE64 = str.maketrans("-_", "+/")


def incoming(url: str, request: Body) -> Body:
    request = _normal(request)
    if request.get("cachedContent"):
        raise Unrecordable("cached content, whose prompt and tools it hides. Send them in full")
    for tool in _listed(request.get("tools")):
        if tool.get("mcpServers"):
            raise Unrecordable(codec.HOSTED_MCP)
        if "computerUse" in tool:
            raise Unrecordable(codec.UNSEEN_TOOL.format("computer_use"))
    address = urlsplit(url)
    model, _, method = address.path.rpartition("/")[2].rpartition(":")
    form = dict(parse_qsl(address.query)).get("alt", "json")
    return {**request, "model": model, "stream": method.startswith("stream") and form}


def outgoing(url: str, request: Body) -> tuple[str, Body]:
    address = urlsplit(url)
    path = address.path.replace(":streamGenerateContent", ":generateContent")
    query = urlencode([pair for pair in parse_qsl(address.query) if pair[0] != "alt"])
    return address._replace(path=path, query=query).geturl(), without(request, "model")


def unstreamed(request: Body) -> Body:
    return without(request, "stream")


def varying(request: Body) -> Body:
    config = request.get("generationConfig")
    return {**request, "generationConfig": codec.warmed(config)} if config else request


def split(request: Body) -> list[Any]:
    turns = [
        {**turn, "parts": list(map(_without_id, _listed(turn.get("parts"))))}
        for turn in _listed(request["contents"])
    ]
    return [without(request, "contents", "stream", "labels"), *turns]


def as_chat(parts: list[Any]) -> list[Any]:
    settings, *turns = parts
    system = _parts(_listed((settings.get("systemInstruction") or {}).get("parts")))
    messages = [chat_parts.message("system", system)] if system else []
    ids, waiting = (f"call{number:05}" for number in count()), defaultdict[str, list[str]](list)
    for turn in turns:
        for result in (p["functionResponse"] for p in turn["parts"] if "functionResponse" in p):
            answers = (waiting[result["name"]] or [""]).pop(0)
            messages.append(chat_parts.message("tool", _result(result), answers=answers))
        calls = [call.model_copy(update={"id": next(ids)}) for call in _calls(turn["parts"])]
        for call in calls:
            waiting[call.name].append(call.id)
        if (said := _parts(turn["parts"])) or calls:
            role = "assistant" if turn.get("role") == "model" else "user"
            messages.append(chat_parts.message(role, said, calls))
    return [_chat_settings(settings), *messages]


def read_prompt(parts: list[Any]) -> Prompt:
    return openai_chat.read_prompt(as_chat(parts)).model_copy(update={"parses_arguments": True})


def images(parts: list[Any]) -> list[Image]:
    return openai_chat.images(as_chat(parts))


def with_note(parts: list[Any], note: str, *, joined: bool) -> Body:
    settings, *turns = parts
    last: Body = {"role": "user", "parts": []}
    if joined and turns[-1].get("role") != "model":
        last = turns.pop()
    return {**settings, "contents": [*turns, {**last, "parts": [*last["parts"], {"text": note}]}]}


def write_request(prompt: Prompt, like: list[Any] | None) -> Body:
    settings = (like or [{}])[0]
    own = settings.get("generationConfig") or {}
    config = given(**{key: own.get(key) for key in ("temperature", "topP", "thinkingConfig")})
    if prompt.reply_schema:
        config |= {
            "responseMimeType": "application/json",
            "responseJsonSchema": prompt.reply_schema,
        }
    return without(settings, "systemInstruction", "tools", "toolConfig") | given(
        systemInstruction={"parts": [{"text": prompt.instructions}]}
        if prompt.instructions
        else None,
        contents=[_turn(said) for said in prompt.messages if said.role != "system"],
        generationConfig=config,
    )


def read_reply(reply: Body) -> Completion:
    with codec.expecting("a Gemini reply"):
        blocked = (reply.get("promptFeedback") or {}).get("blockReason")
        candidate = {} if blocked else reply["candidates"][0]
        finish = candidate.get("finishReason", "STOP")
        filtered = bool(blocked or _FILTERS.search(finish))
        if not filtered and finish not in ("STOP", "MAX_TOKENS"):
            raise ValueError(f"the provider ended it with {finish}")
        parts = [p for p in candidate.get("content", {}).get("parts", ()) if not p.get("thought")]
        usage = defaultdict(int, reply.get("usageMetadata") or {})
        own = ("text", "functionCall", "thought", "thoughtSignature")
        work = [key for part in parts for key in given(**part) if key not in own]
        work += ["grounding"] if candidate.get("groundingMetadata") else []
        return Completion(
            action=Action(
                text="".join(part.get("text") or "" for part in parts), tool_calls=_calls(parts)
            ),
            model=reply.get("modelVersion") or "",
            usage=Usage(
                input_tokens=usage["promptTokenCount"] + usage["toolUsePromptTokenCount"],
                output_tokens=usage["candidatesTokenCount"] + usage["thoughtsTokenCount"],
            ),
            cut_off=finish == "MAX_TOKENS",
            filtered=filtered,
            refused=False,
            unswappable=codec.PROVIDER_RAN_A_TOOL.format(work[0]) if work else None,
        )


def from_chat(reply: Body) -> Body:
    done = openai_chat.read_reply(reply)
    usage = {
        "promptTokenCount": done.usage.input_tokens,
        "candidatesTokenCount": done.usage.output_tokens,
        "totalTokenCount": done.usage.input_tokens + done.usage.output_tokens,
    }
    blank = {"candidates": [{"index": 0}], "modelVersion": done.model, "usageMetadata": usage}
    written = with_action(blank, done.action)
    if done.filtered or done.cut_off:
        written["candidates"][0]["finishReason"] = "SAFETY" if done.filtered else "MAX_TOKENS"
    return written


def with_action(reply: Body, action: Action) -> Body:
    original = read_reply(reply)
    if original.stays(action):
        return reply
    candidate, *other_candidates = reply["candidates"]
    own = candidate.get("content", {}).get("parts", ())
    has_ids = any(call.id for call in original.action.tool_calls)
    calls: list[Body] = [
        {
            "functionCall": given(
                id=c.id if has_ids else None, name=c.name, args=codec.arguments_of(c)
            )
        }
        for c in action.tool_calls
    ]
    # A signature holds the reasoning behind the seed's action. Only a first call needs one.
    if calls and any("thoughtSignature" in part for part in own):
        calls[0]["thoughtSignature"] = _UNSIGNED
    thoughts = [without(part, "thoughtSignature") for part in own if part.get("thought")]
    said = [{"text": action.text}] if action.text or not calls else []
    content = {"role": "model", "parts": [*thoughts, *said, *calls]}
    rest = without(candidate, "citationMetadata", "logprobsResult", "finishMessage")
    swapped = {**rest, "content": content, "finishReason": "STOP"}
    return {**reply, "candidates": [swapped, *other_candidates]}


def deliver(request: Body, reply: Body) -> tuple[str, str]:
    if request.get("stream") == "sse":
        return "text/event-stream", f"data: {json.dumps(reply)}\r\n\r\n"
    return "application/json", json.dumps([reply] if request.get("stream") else reply)


def _camel(key: str) -> str:
    return re.sub("_([a-z])", lambda found: found[1].upper(), key)


def _normal(value: Any) -> Any:
    """The API takes names in snake case too, and base64 in either alphabet."""
    if isinstance(value, list):
        return list(map(_normal, value))
    if not isinstance(value, dict):
        return value
    named = {_camel(key): item for key, item in given(**value).items()}
    normal = {key: _normal(item) if key in _STRUCTURE else item for key, item in named.items()}
    if isinstance(normal.get("data"), str):
        normal["data"] = normal["data"].translate(_STANDARD_BASE64)
    return normal


def _listed(value: list[Body] | Body | None) -> list[Body]:
    return [value] if isinstance(value, dict) else value or []


def _without_id(part: Body) -> Body:
    """Where the model gave its calls no ids, clients make up new ones in each run."""
    held = {key: part[key] for key in ("functionCall", "functionResponse") if key in part}
    return part | {key: without(value, "id") for key, value in held.items()}


def _chat_settings(settings: Body) -> Body:
    tools = [
        chat_parts.tool(
            function["name"],
            function.get("description"),
            function.get("parametersJsonSchema") or _json_schema(function.get("parameters")),
        )
        for tool in _listed(settings.get("tools"))
        for function in _listed(tool.get("functionDeclarations"))
    ]
    calling = settings.get("toolConfig", {}).get("functionCallingConfig", {})
    choice = {"ANY": "required", "NONE": "none"}.get(calling.get("mode", "").upper())
    names, config = calling.get("allowedFunctionNames", ()), settings.get("generationConfig", {})
    return chat_parts.settings(
        tools,
        chat_parts.choice_of(names[0]) if choice == "required" and len(names) == 1 else choice,
        _reply_schema(config),
    ) | given(
        model=settings.get("model"),
        temperature=config.get("temperature"),
        top_p=config.get("topP"),
        max_tokens=config.get("maxOutputTokens"),
        stop=config.get("stopSequences"),
    )


def _reply_schema(config: Body) -> Body | None:
    if config.get("responseMimeType") == "application/json":
        return config.get("responseJsonSchema") or _json_schema(config.get("responseSchema")) or {}
    texts = (form.get("text", {}) for form in _listed(config.get("responseFormat")))
    return next((text["schema"] for text in texts if "schema" in text), None)


def _json_schema(schema: Any) -> Any:
    """From Google's dialect of OpenAPI."""
    if not isinstance(schema, dict):
        return schema
    plain = without({_camel(key): value for key, value in schema.items()}, "propertyOrdering")
    if isinstance(kind := plain.get("type"), str):
        plain["type"] = [kind.lower(), "null"] if plain.pop("nullable", False) else kind.lower()
    properties = {name: _json_schema(one) for name, one in plain.get("properties", {}).items()}
    return plain | given(
        properties=properties or None,
        items=_json_schema(plain.get("items")),
        anyOf=list(map(_json_schema, plain.get("anyOf", ()))) or None,
    )


def _calls(parts: list[Body]) -> tuple[ToolCall, ...]:
    made = (part["functionCall"] for part in parts if part.get("functionCall"))
    return tuple(codec.call_with(c.get("id") or "", c["name"], c.get("args") or {}) for c in made)


def _result(result: Body) -> list[Body]:
    response = result.get("response") or {}
    match list(response.values()):
        case [str(text)]:
            pass
        case _:
            text = json.dumps(response, ensure_ascii=False)
    return [chat_parts.text(text), *_parts(result.get("parts", []))]


def _parts(parts: list[Body]) -> list[Body]:
    said = []
    for part in parts:
        file = part.get("inlineData") or part.get("fileData")
        if part.get("text") and not part.get("thought"):
            said.append(chat_parts.text(part["text"]))
        elif file and (kind := file.get("mimeType", "file")).startswith("image/"):
            said.append(
                chat_parts.image(file.get("fileUri") or f"data:{kind};base64,{file['data']}")
            )
        elif file:
            said.append(chat_parts.text(f"[{kind}]"))
    return said


def _turn(message: Message) -> Body:
    parts: list[Body] = [{"text": message.text}]
    for image in message.images:
        stored = inline.data_of(image)
        data = stored and {"inlineData": {"mimeType": stored[0], "data": stored[1]}}
        parts.append(data or {"fileData": {"fileUri": image.source}})
    return {"role": "model" if message.role == "assistant" else "user", "parts": parts}
