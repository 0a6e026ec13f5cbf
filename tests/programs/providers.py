"""One agent with one tool, on each provider's own SDK, on LangChain's clients and on litellm.

A task's `model` field names the model, and `stream` asks for streams.
"""

import base64
import json
import operator
import os
from functools import cache
from pathlib import Path

import catalogue
from witness import logged_price

from misstep.frameworks import plain

# litellm would fetch these lists.
os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True")
URL, KEY = os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"]
ROOT = URL.removesuffix("/v1")
QUERY_KEY = "AIza-query-7c41e09b"
SYSTEM = "You are the assistant."
SCHEMA = {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]}
FUNCTION = {"name": "price", "description": "Look up a price.", "parameters": SCHEMA}
THINKING = {"type": "enabled", "budget_tokens": 1024}


@cache
def openai_client():
    import openai

    return openai.OpenAI()


@cache
def azure_client():
    import openai

    return openai.AzureOpenAI(azure_endpoint=ROOT, api_key=KEY, api_version="2024-10-21")


@cache
def anthropic_client():
    import anthropic

    return anthropic.Anthropic(base_url=ROOT, api_key=KEY)


@cache
def genai_client():
    from google import genai

    return genai.Client(api_key=KEY, http_options={"base_url": ROOT})


def price_in(task):
    """The tool, which is behind the gate where the task has a log."""
    return plain.tool(logged_price(task)) if "log" in task else catalogue.price


def respond(task, **request):

    responses = openai_client().responses
    request |= {"model": task.get("model", "gpt-5"), "instructions": SYSTEM}
    request |= {"tools": [{"type": "function", **FUNCTION}, *task.get("tools", ())]}
    request |= task.get("settings", {})
    if not task.get("stream"):
        return responses.create(**request)
    with responses.stream(**request) as stream:
        return stream.get_final_response()


def outputs_for(response, task):
    calls = [item for item in response.output if item.type == "function_call"]
    return [
        {
            "type": "function_call_output",
            "call_id": call.call_id,
            "output": price_in(task)(**json.loads(call.arguments)),
        }
        for call in calls
    ]


def responses_chained(question, task):
    """The last request is the same whatever was said before, but for the id that it points at."""
    response = respond(task, input=question)
    while outputs := outputs_for(response, task):
        response = respond(task, input=outputs, previous_response_id=response.id)
    return respond(task, input="Once more.", previous_response_id=response.id).output_text


def responses_by_hand(question, task):
    items = [{"role": "user", "content": question}]
    while True:
        response = respond(task, input=items, store=task.get("store", False))
        if not (outputs := outputs_for(response, task)):
            return response.output[1].content[0].text
        references = [{"type": "item_reference", "id": item.id} for item in response.output]
        items += [*(references if task.get("references") else response.output), *outputs]


def chat_loop(question, price, complete):
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
    while True:
        message = complete(messages=messages, tools=[{"type": "function", "function": FUNCTION}])
        if not message.tool_calls:
            return message.content
        messages.append(message.model_dump(exclude_none=True))
        for call in message.tool_calls:
            result = price(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def azure(question, task):
    import openai

    def complete(**request):
        chunks = azure_client().chat.completions.create(
            model="shop", **request, stream=bool(task.get("stream"))
        )
        return chunks.choices[0].message if not task.get("stream") else whole(chunks)

    def whole(chunks):
        state = openai.lib.streaming.chat.ChatCompletionStreamState()
        for chunk in chunks:
            state.handle_chunk(chunk)
        return state.get_final_completion().choices[0].message

    return chat_loop(question, price_in(task), complete)


def claude(question, task):

    api = anthropic_client().messages
    messages = [{"role": "user", "content": question}]
    request = {
        "model": "claude-sonnet-4-6",
        "max_tokens": 2048,
        "thinking": THINKING,
        "system": [{"type": "text", "text": SYSTEM, "cache_control": {"type": "ephemeral"}}],
        "tools": [{"name": "price", "input_schema": SCHEMA}],
        "messages": messages,
    }
    while True:
        if task.get("stream"):
            with api.stream(**request) as stream:
                reply = stream.get_final_message()
        else:
            reply = api.create(**request)
        if reply.stop_reason != "tool_use":
            return reply.content[1].text
        results = [
            {
                "type": "tool_result",
                "tool_use_id": block.id,
                "content": price_in(task)(**block.input),
            }
            for block in reply.content
            if block.type == "tool_use"
        ]
        messages += [
            {"role": "assistant", "content": reply.content},
            {"role": "user", "content": results},
        ]


def gemini_chat(chats, task):
    config = {"system_instruction": SYSTEM, "tools": [price_in(task)]}
    return chats.create(model=task.get("model", "gemini-3-flash-preview"), config=config)


def gemini(question, task):
    chat = gemini_chat(genai_client().chats, task)
    if task.get("stream"):
        return [chunk.text for chunk in chat.send_message_stream(question)][-1]
    return chat.send_message(question).text


async def gemini_async(question, task):
    chat = gemini_chat(genai_client().aio.chats, task)
    if task.get("stream"):
        return [chunk.text async for chunk in await chat.send_message_stream(question)][-1]
    return (await chat.send_message(question)).text


def chat_model(task):
    streaming = bool(task.get("stream"))
    if task["model"].startswith("claude"):
        from langchain_anthropic import ChatAnthropic

        return ChatAnthropic(
            model=task["model"],
            base_url=ROOT,
            api_key=KEY,
            max_tokens=2048,
            thinking=THINKING,
            streaming=streaming,
        )
    if task["model"].startswith("gemini"):
        from langchain_google_genai import ChatGoogleGenerativeAI

        return ChatGoogleGenerativeAI(
            model=task["model"], base_url=ROOT, api_key=KEY, streaming=streaming
        )
    from langchain_openai import ChatOpenAI

    # Either setting makes it switch to the Responses API.
    switch = (
        {"use_previous_response_id": True}
        if task.get("chained")
        else {"reasoning": {"effort": "low"}}
    )
    return ChatOpenAI(model=task["model"], streaming=streaming, **switch)


async def on_langchain(question, task):
    from langchain.agents import create_agent

    price = logged_price(task) if "log" in task else catalogue.price
    agent = create_agent(chat_model(task), [price], system_prompt=SYSTEM, name="assistant")
    return (await agent.ainvoke({"messages": question}))["messages"][-1].text


def on_litellm(question, task):
    import asyncio

    import litellm

    bases = {"anthropic": ROOT, "azure": ROOT, "gemini": f"{ROOT}/v1beta", "openai": URL}
    base, streams = bases[task["model"].partition("/")[0]], bool(task.get("stream"))
    settings = {"model": task["model"], "api_base": base, "api_key": KEY, "stream": streams}

    async def ask(request):
        reply = await litellm.acompletion(**request, **settings)
        return [chunk async for chunk in reply] if streams else reply

    def complete(**request):
        reply = (
            runner.run(ask(request))
            if task.get("in_loop")
            else litellm.completion(**request, **settings)
        )
        return (litellm.stream_chunk_builder(list(reply)) if streams else reply).choices[0].message

    with asyncio.Runner() as runner:
        return chat_loop(question, price_in(task), complete)


def fetches_its_response(question, task):

    return openai_client().responses.retrieve(respond(task, input=question).id).output_text


def with_a_picture(question, task):
    """Gemini's SDK sends its images in the other alphabet of base64."""
    from google.genai.types import Part

    content = Path(task["picture"]).read_bytes()
    data = base64.b64encode(content).decode()
    text = f"{question} One pear costs 13 cents."
    source = {"type": "base64", "media_type": "image/png", "data": data}
    blocks = [{"type": "text", "text": text}, {"type": "image", "source": source}]
    anthropic_client().messages.create(
        model="claude-sonnet-4-6", max_tokens=99, messages=[{"role": "user", "content": blocks}]
    )
    genai_client().models.generate_content(
        model="gemini-2.5-flash",
        contents=[text, Part.from_bytes(data=content, mime_type="image/png")],
    )
    shown = {"type": "input_image", "image_url": f"data:image/png;base64,{data}"}
    parts = [{"type": "input_text", "text": text}, shown]
    return respond(
        task | {"settings": {"tools": []}}, input=[{"role": "user", "content": parts}]
    ).output_text


def key_in_the_query(question):
    import httpx

    url = f"{ROOT}/v1beta/models/gemini-2.5-flash:streamGenerateContent"
    body = {"contents": {"parts": {"text": f"{question} One pear costs 13 cents. {QUERY_KEY}"}}}
    [reply] = httpx.post(url, params={"key": QUERY_KEY}, json=body).json()
    return reply["candidates"][0]["content"]["parts"][0]["text"]


def looks_up_by_meaning(question, task):
    """It hides a failed search from the agent, as tools often do."""

    def embed(texts):
        if task.get("gemini"):
            made = genai_client().models.embed_content(model="gemini-embedding-001", contents=texts)
            return [each.values for each in made.embeddings]
        made = openai_client().embeddings.create(model="text-embedding-3-small", input=texts)
        return [each.embedding for each in made.data]

    def search(item):
        known = ["pear", "fig"]
        try:
            wanted, *vectors = embed([f"{item} {task['shop']}"]) + embed(known)
        except Exception:
            return "We have none."
        scores = [sum(map(operator.mul, wanted, vector)) for vector in vectors]
        return catalogue.price(known[scores.index(max(scores))])

    def complete(**request):
        return openai_client().chat.completions.create(model="gpt-4o", **request).choices[0].message

    return chat_loop(question, search, complete)


def variant(program, **fields):
    return lambda question, task: program(question, task | fields)


responses_streamed = variant(responses_chained, stream=True)
responses_by_reference = variant(responses_by_hand, model="o3", store=True, references=True)
azure_streamed = variant(azure, stream=True)
claude_streamed = variant(claude, stream=True)
gemini_streamed = variant(gemini_async, stream=True)
langchain_responses = variant(on_langchain, model="gpt-5", stream=True)
langchain_chained = variant(on_langchain, model="gpt-5", chained=True)
langchain_claude = variant(on_langchain, model="claude-sonnet-4-6", stream=True)
langchain_gemini = variant(on_langchain, model="gemini-3-flash-preview")
litellm_openai = variant(on_litellm, model="openai/gpt-4o", in_loop=True)
litellm_claude = variant(on_litellm, model="anthropic/claude-sonnet-4-6", stream=True)
litellm_gemini = variant(
    on_litellm, model="gemini/gemini-3-flash-preview", in_loop=True, stream=True
)
