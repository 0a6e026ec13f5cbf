"""The simulated model's other wire formats. Each refuses what its provider documents as wrong.

A provider reads its request as a Chat Completions one, and writes the completion in its own form.
It shares no code with the codecs that it tests.

    Responses   Models named gpt-5* or o* reason. Those named o* leave their reasoning on the
                server, with no encrypted content. An item's id stands for the stored item.
    Anthropic   Thinks if the request says so, and signs each block with all that precedes it.
    Gemini      Calls have no ids. Models named gemini-3* sign their replies.
"""

import base64
import hashlib
import json
import re
import uuid

THOUGHT = "Let me work this out."


class Rejected(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


def require(condition, message, status=400):
    if not condition:
        raise Rejected(message, status)


def only(fields, body):
    unknown = body.keys() - set(fields.split())
    require(not unknown, f"Unknown parameter: {sorted(unknown)}.")


def sign(*values):
    return base64.b64encode(hashlib.sha256(json.dumps(values, sort_keys=True).encode()).digest())


def fresh(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def pieces(text):
    return re.findall(r".{1,8}", text or "", re.DOTALL)


def text_part(text):
    return {"type": "text", "text": text}


def image_part(url):
    return {"type": "image_url", "image_url": {"url": url}}


def data_part(kind, data):
    content = base64.b64decode(data, altchars="-_")
    return image_part(f"data:{kind};base64,{base64.b64encode(content).decode()}")


def said(role, parts, calls=()):
    is_text = all(part["type"] == "text" for part in parts)
    content = "\n".join(part["text"] for part in parts) if is_text else parts
    return {"role": role, "content": content} | ({"tool_calls": list(calls)} if calls else {})


def call_of(id_, name, arguments):
    return {"id": id_, "type": "function", "function": {"name": name, "arguments": arguments}}


def chat_request(model, messages, tools, choice, schema, temperature):
    functions = [{"name": name, "parameters": parameters or {}} for name, parameters in tools]
    if choice not in (None, "auto", "none", "required"):
        choice = {"type": "function", "function": {"name": choice}}
    optional = {
        "tools": [{"type": "function", "function": function} for function in functions] or None,
        "tool_choice": choice,
        "response_format": schema and {"type": "json_schema", "json_schema": {"schema": schema}},
        "temperature": temperature,
    }
    given = {key: value for key, value in optional.items() if value is not None}
    return {"model": model, "messages": messages, **given}


def parts_of(completion):
    (choice,) = completion["choices"]
    message, usage = choice["message"], completion["usage"]
    calls = [(c["id"], *c["function"].values()) for c in message.get("tool_calls") or ()]
    tokens = usage["prompt_tokens"], usage["completion_tokens"]
    return message.get("content"), calls, choice["finish_reason"], tokens


def named_events(events):
    return [f"event: {event['type']}\ndata: {json.dumps(event)}" for event in events]


class Responses:
    def __init__(self):
        self.stored = {}
        """By id: a response's whole conversation, or one item. Clear it to let them expire."""
        self._reasoning_of = {}

    def read(self, http, body):
        require({"authorization", "api-key"} & set(map(str.lower, http.headers)), "No key.", 401)
        only(
            "model input instructions tools tool_choice parallel_tool_calls text reasoning include "
            "store stream stream_options previous_response_id temperature top_p max_output_tokens "
            "metadata user truncation prompt_cache_key service_tier",
            body,
        )
        messages = (
            [said("system", [text_part(body["instructions"])])] if body.get("instructions") else []
        )
        for item in self._conversation(body):
            if item.get("type") == "function_call":
                call = call_of(item["call_id"], item["name"], item["arguments"])
                if messages[-1]["role"] != "assistant":
                    messages.append(said("assistant", []))
                messages[-1].setdefault("tool_calls", []).append(call)
            elif item.get("type") == "function_call_output":
                result = said("tool", self._parts(item["output"], "input_text"))
                messages.append(result | {"tool_call_id": item["call_id"]})
            elif "role" in item:
                kind = "output_text" if item["role"] == "assistant" else "input_text"
                messages.append(said(item["role"], self._parts(item["content"], kind)))
        called = sorted(call["id"] for m in messages for call in m.get("tool_calls", ()))
        answered = sorted(m["tool_call_id"] for m in messages if m["role"] == "tool")
        require(called == answered, "No tool output found for function call, or no call for it.")
        tools = [(t["name"], t.get("parameters")) for t in body.get("tools") or () if "name" in t]
        choice = body.get("tool_choice")
        schema = (body.get("text") or {}).get("format", {}).get("schema")
        choice = choice["name"] if isinstance(choice, dict) else choice
        return chat_request(body["model"], messages, tools, choice, schema, body.get("temperature"))

    def _parts(self, content, kind):
        if isinstance(content, str):
            return [text_part(content)]
        require(all(p["type"] in (kind, "input_image") for p in content), "Invalid content type.")
        return [
            text_part(p["text"]) if "text" in p else image_part(p["image_url"]) for p in content
        ]

    def _conversation(self, body):
        given, previous = body["input"], body.get("previous_response_id")
        given = [{"role": "user", "content": given}] if isinstance(given, str) else given
        require(not previous or previous in self.stored, f"Previous response {previous} not found.")
        ids = [item.get("id") for item in given]
        for place, item in enumerate(given):
            id_, secret = item.get("id"), item.get("encrypted_content")
            if secret:
                require(secret == sign(id_).decode(), "The encrypted content cannot be verified.")
            elif item.get("type") in ("reasoning", "item_reference"):
                require(id_ in self.stored, f"Item with id {id_} not found.", 404)
            if item.get("type") == "reasoning":
                following = [self._reasoning_of.get(one) for one in ids[place + 1 : place + 2]]
                is_paired = following == [id_] or (secret and ids[place + 1 : place + 2] == [None])
                require(is_paired, f"{id_} came without its required following item.")
            elif reasoning := self._reasoning_of.get(id_):
                require(reasoning in ids, f"{id_} came without its required 'reasoning' item.")
        return [*self.stored.get(previous, ()), *(self.stored.get(i.get("id"), i) for i in given)]

    def write(self, http, body, completion):
        text, calls, finish, (tokens_in, tokens_out) = parts_of(completion)
        output = []
        if text is not None:
            content = [{"type": "output_text", "text": text, "annotations": []}]
            output += [
                {"type": "message", "id": fresh("msg"), "role": "assistant", "content": content}
            ]
        output += [
            {
                "type": "function_call",
                "id": fresh("fc"),
                "call_id": id_,
                "name": name,
                "arguments": arguments,
            }
            for id_, name, arguments in calls
        ]
        output = [item | {"status": "completed"} for item in output]
        if any(tool["type"] == "web_search" for tool in body.get("tools") or ()):
            search = {"type": "web_search_call", "id": fresh("ws"), "status": "completed"}
            output.insert(0, search | {"action": {"type": "search", "query": "prices"}})
        if body["model"].startswith(("gpt-5", "o")):
            id_, summary = fresh("rs"), [{"type": "summary_text", "text": THOUGHT}]
            self._reasoning_of |= {item["id"]: id_ for item in output}
            secret = {} if body["model"][0] == "o" else {"encrypted_content": sign(id_).decode()}
            output.insert(0, {"type": "reasoning", "id": id_, "summary": summary, **secret})
        reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(finish)
        response = {
            "id": fresh("resp"),
            "object": "response",
            "created_at": completion["created"],
            "model": body["model"],
            "status": "incomplete" if reason else "completed",
            "error": None,
            "incomplete_details": reason and {"reason": reason},
            "output": output,
            "parallel_tool_calls": True,
            "previous_response_id": body.get("previous_response_id"),
            "text": body.get("text") or {"format": {"type": "text"}},
            "tool_choice": body.get("tool_choice", "auto"),
            "tools": body.get("tools") or [],
            "usage": {
                "input_tokens": tokens_in,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": tokens_out,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": tokens_in + tokens_out,
            },
        }
        if body.get("store") is not False:
            self.stored[response["id"]] = [*self._conversation(body), *output]
            self.stored |= {item["id"]: item for item in output}
        if not body.get("stream"):
            return response
        events = enumerate(self._events(response))
        return named_events(
            {"type": f"response.{kind}", "sequence_number": n, **rest} for n, (kind, rest) in events
        )

    def _events(self, response):
        yield "created", {"response": response | {"status": "in_progress", "output": []}}
        for index, item in enumerate(response["output"]):
            at = {"output_index": index, "item_id": item["id"]}
            empty = {"message": {"content": []}, "function_call": {"arguments": ""}}
            yield "output_item.added", at | {"item": item | empty.get(item["type"], {})}
            for piece in pieces(item.get("arguments")):
                yield "function_call_arguments.delta", at | {"delta": piece}
            for part in item.get("content", ()):
                within = at | {"content_index": 0, "logprobs": []}
                yield "content_part.added", within | {"part": part | {"text": ""}}
                yield from (
                    ("output_text.delta", within | {"delta": p}) for p in pieces(part["text"])
                )
                yield "output_text.done", within | {"text": part["text"]}
                yield "content_part.done", within | {"part": part}
            yield "output_item.done", at | {"item": item}
        yield response["status"], {"response": response}


class Anthropic:
    def read(self, http, body):
        require("x-api-key" in http.headers or "authorization" in http.headers, "No key.", 401)
        require("anthropic-version" in http.headers, "anthropic-version: header is required")
        only(
            "model max_tokens messages system tools tool_choice thinking stream temperature top_p "
            "top_k stop_sequences metadata output_config output_format cache_control",
            body,
        )
        budget = body.get("thinking", {}).get("budget_tokens", 0)
        require(body.get("max_tokens", 0) > budget, "max_tokens must exceed the thinking budget")
        messages = [said("system", self._parts(body["system"]))] if body.get("system") else []
        waiting, opens_turn = [], True
        for place, message in enumerate(body["messages"]):
            require(message["role"] in ("user", "assistant"), "Unexpected role")
            blocks = self._blocks(message["content"])
            require(blocks, "all messages must have non-empty content")
            results = [block for block in blocks if block["type"] == "tool_result"]
            first = sorted(block.get("tool_use_id", "") for block in blocks[: len(results)])
            require(first == sorted(waiting), "Each tool_use needs a tool_result right after it")
            messages += [
                said("tool", self._parts(b.get("content", []))) | {"tool_call_id": b["tool_use_id"]}
                for b in results
            ]
            uses = [block for block in blocks if block["type"] == "tool_use"]
            waiting = [use["id"] for use in uses]
            for at, block in enumerate(blocks):
                self._check(block, body, body["messages"][:place], blocks[:at])
            if budget and uses and opens_turn:
                require(blocks[0]["type"] == "thinking", "Expected `thinking`, found `tool_use`")
            opens_turn = message["role"] == "user" and not results
            calls = [call_of(use["id"], use["name"], json.dumps(use["input"])) for use in uses]
            if (parts := self._parts(blocks)) or calls:
                messages.append(said(message["role"], parts, calls))
        require(not waiting, "Each tool_use needs a tool_result right after it")
        tools = [
            (t["name"], t["input_schema"]) for t in body.get("tools", ()) if "input_schema" in t
        ]
        choice = body.get("tool_choice", {})
        choice = choice.get("name") or {"any": "required"}.get(
            choice.get("type"), choice.get("type")
        )
        form = body.get("output_config", {}).get("format") or body.get("output_format", {})
        return chat_request(
            body["model"], messages, tools, choice, form.get("schema"), body.get("temperature")
        )

    def _check(self, block, body, earlier, beside):
        if block["type"] == "text":
            require(block["text"].strip(), "text content blocks must contain non-whitespace text")
        elif block["type"] == "tool_use":
            require(isinstance(block["input"], dict), "tool_use.input: should be a dictionary")
            require(re.fullmatch(r"[\w-]+", block["id"]), "tool_use.id: should match the pattern")
        elif block["type"] == "thinking":
            signed = self._thinking(body, earlier, beside) == block
            require(signed, "Invalid `signature` in `thinking` block")

    def _thinking(self, body, earlier, beside):
        def substance(content):
            keys = ("text", "input", "content", "signature")
            return [[block.get(key) for key in keys] for block in self._blocks(content)]

        prefix = [body.get("system", []), *(message["content"] for message in earlier), beside]
        signature = sign([tool["name"] for tool in body.get("tools", ())], *map(substance, prefix))
        return {"type": "thinking", "thinking": THOUGHT, "signature": signature.decode()}

    def _blocks(self, content):
        return [text_part(content)] if isinstance(content, str) else content

    def _parts(self, content):
        return [
            text_part(b["text"])
            if "text" in b
            else data_part(b["source"]["media_type"], b["source"]["data"])
            for b in self._blocks(content)
            if b["type"] in ("text", "image")
        ]

    def write(self, http, body, completion):
        text, calls, finish, (tokens_in, tokens_out) = parts_of(completion)
        thinks = body.get("thinking", {}).get("type", "disabled") != "disabled"
        blocks = [self._thinking(body, body["messages"], [])] if thinks else []
        blocks += [text_part(text)] if text else []
        if thinks and text and calls:
            blocks.append(self._thinking(body, body["messages"], blocks))
        blocks += [
            {
                "type": "tool_use",
                "id": f"toolu_01{id_[-22:]}",
                "name": name,
                "input": json.loads(arguments),
            }
            for id_, name, arguments in calls
        ]
        reasons = {"tool_calls": "tool_use", "length": "max_tokens", "content_filter": "refusal"}
        cached = tokens_in // 2 if "cache_control" in json.dumps(body) else 0
        end = {"stop_reason": reasons.get(finish, "end_turn"), "stop_sequence": None}
        usage = {
            "input_tokens": tokens_in - cached,
            "cache_read_input_tokens": cached,
            "cache_creation_input_tokens": 0,
            "output_tokens": tokens_out,
        }
        head = {"id": fresh("msg"), "type": "message", "role": "assistant", "model": body["model"]}
        if not body.get("stream"):
            return head | end | {"content": blocks, "usage": usage}
        opening = head | dict.fromkeys(end) | {"content": [], "usage": usage | {"output_tokens": 1}}
        return named_events(
            [
                {"type": "message_start", "message": opening},
                *(e | {"index": n} for n, block in enumerate(blocks) for e in self._events(block)),
                {"type": "message_delta", "delta": end, "usage": usage},
                {"type": "message_stop"},
            ]
        )

    def _events(self, block):
        fields = [key for key in ("text", "thinking", "signature") if key in block]
        empty = dict.fromkeys(fields, "") or {"input": {}}
        yield {"type": "content_block_start", "content_block": block | empty}
        deltas = [
            {"type": f"{key}_delta", key: piece}
            for key in fields
            for piece in ([block[key]] if key == "signature" else pieces(block[key]))
        ] or [
            {"type": "input_json_delta", "partial_json": p}
            for p in pieces(json.dumps(block["input"]))
        ]
        yield from ({"type": "content_block_delta", "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop"}


def camel(body):
    return {re.sub("_(.)", lambda m: m[1].upper(), key): value for key, value in body.items()}


def listed(value):
    return value if isinstance(value, list) else [value]


def lower_types(schema):
    return json.loads(re.sub(r'"type": "[A-Z]+"', lambda m: m[0].lower(), json.dumps(schema)))


class Gemini:
    def __init__(self):
        self._signed = {}

    def read(self, http, body):
        require("x-goog-api-key" in http.headers or "key" in http.query, "No API key.", 403)
        body, model = camel(body), http.match_info["model"]
        only("contents systemInstruction tools toolConfig generationConfig safetySettings", body)
        system = body.get("systemInstruction")
        messages = [said("system", self._parts(system["parts"]))] if system else []
        waiting = []
        for content in listed(body["contents"]):
            role, parts = content.get("role", "user"), list(map(camel, listed(content["parts"])))
            require(role in ("user", "model"), "Please use a valid role: user, model.")
            require(parts, "contents.parts must not be empty.")
            results = [part["functionResponse"] for part in parts if "functionResponse" in part]
            answers = sorted(result["name"] for result in results)
            require(answers == sorted(waiting), "Each function call needs one function response.")
            for result in results:
                text = "\n".join(map(str, result["response"].values()))
                messages.append({"role": "tool", "content": text, "tool_call_id": result["name"]})
            made = [part for part in parts if "functionCall" in part]
            if made and model.startswith("gemini-3"):
                self._check_signature(made[0])
            calls = [(p["functionCall"]["name"], p["functionCall"].get("args", {})) for p in made]
            require(all(isinstance(args, dict) for _, args in calls), "args must be a Struct.")
            waiting = [name for name, _ in calls]
            calls = [call_of(name, name, json.dumps(args)) for name, args in calls]
            if (spoken := self._parts(parts)) or calls:
                messages.append(said("assistant" if role == "model" else "user", spoken, calls))
        require(not waiting, "Each function call needs one function response.")
        declared = [
            camel(f)
            for t in body.get("tools", ())
            for f in camel(t).get("functionDeclarations", ())
        ]
        tools = [
            (f["name"], lower_types(f.get("parameters") or f.get("parametersJsonSchema")))
            for f in declared
        ]
        calling = camel(camel(body.get("toolConfig", {})).get("functionCallingConfig", {}))
        choice = {"ANY": "required", "NONE": "none"}.get(calling.get("mode"))
        if choice == "required" and len(calling.get("allowedFunctionNames", ())) == 1:
            (choice,) = calling["allowedFunctionNames"]
        config = camel(body.get("generationConfig", {}))
        schema = lower_types(config.get("responseSchema") or config.get("responseJsonSchema"))
        return chat_request(model, messages, tools, choice, schema, config.get("temperature"))

    def _check_signature(self, part):
        """Google does not say whether a signature holds for an edited call, so here it does not."""
        given = part.get("thoughtSignature")
        require(given, "Function call is missing a thought_signature in functionCall parts.")
        skip = b"skip_thought_signature_validator"
        decoded = base64.b64decode(given, altchars="-_")
        call = part["functionCall"]
        is_own = self._signed.get(decoded) == {"name": call["name"], "args": call.get("args", {})}
        require(is_own or skip in (given.encode(), decoded), "Corrupted thought signature.")

    def _parts(self, parts):
        spoken = []
        for part in map(camel, parts):
            if "inlineData" in part:
                blob = camel(part["inlineData"])
                spoken.append(data_part(blob["mimeType"], blob["data"]))
            elif part.get("text") and not part.get("thought"):
                spoken.append(text_part(part["text"]))
        return spoken

    def write(self, http, body, completion):
        text, calls, finish, (tokens_in, tokens_out) = parts_of(completion)
        model = http.match_info["model"]
        parts = [{"text": text}] if text else []
        parts += [{"functionCall": {"name": name, "args": json.loads(a)}} for _, name, a in calls]
        if parts and model.startswith("gemini-3"):
            part, signature = parts[-max(1, len(calls))], sign(fresh(""))
            part["thoughtSignature"] = signature.decode()
            self._signed[base64.b64decode(signature)] = part.get("functionCall")
        reason = {"length": "MAX_TOKENS", "content_filter": "SAFETY"}.get(finish, "STOP")
        content = {"content": {"role": "model", "parts": parts}} if parts else {}
        reply = {
            "candidates": [{**content, "finishReason": reason, "index": 0}],
            "usageMetadata": {
                "promptTokenCount": tokens_in,
                "candidatesTokenCount": tokens_out - tokens_out // 2,
                "thoughtsTokenCount": tokens_out // 2,
                "totalTokenCount": tokens_in + tokens_out,
            },
            "modelVersion": model,
            "responseId": uuid.uuid4().hex,
        }
        streams = http.match_info["method"] == "streamGenerateContent"
        require(streams == (http.query.get("alt") == "sse"), "alt=sse is for streams.")
        return [f"data: {json.dumps(reply)}"] if streams else reply


def embedding(text):
    """Texts that share words point the same way."""
    vector = [0.0] * 64
    for word in re.findall(r"[a-z]+", str(text).lower()):
        vector[hashlib.sha256(word.removesuffix("s").encode()).digest()[0] % 64] += 1
    return vector


def embeddings(body):
    if "requests" in body:
        texts = [request["content"]["parts"][0]["text"] for request in body["requests"]]
        return {"embeddings": [{"values": embedding(text)} for text in texts]}
    texts = body["input"] if isinstance(body["input"], list) else [body["input"]]
    data = [
        {"object": "embedding", "index": n, "embedding": embedding(t)} for n, t in enumerate(texts)
    ]
    usage = dict.fromkeys(("prompt_tokens", "total_tokens"), len(json.dumps(texts)) // 4)
    return {"object": "list", "model": body["model"], "data": data, "usage": usage}
