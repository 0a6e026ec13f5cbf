"""Programs on the bare OpenAI SDK that name their agents and mark their tools."""

import json
import runpy
from dataclasses import dataclass

import openai
from catalogue import last_number
from witness import logged_price

from misstep import agent, tool

client, async_client = openai.OpenAI(), openai.AsyncOpenAI()


def request(role, text, *tools):
    parameters = {"type": "object", "properties": {"item": {"type": "string"}}}
    offered = [
        {"type": "function", "function": {"name": t, "parameters": parameters}} for t in tools
    ]
    messages = [
        {"role": "system", "content": f"You are the {role}."},
        {"role": "user", "content": text},
    ]
    return {"model": "gpt-4o-mini", "messages": messages, "tools": offered or openai.omit}


def converse(role, text, **tools):
    asking = request(role, text, *tools)
    while (said := client.chat.completions.create(**asking).choices[0].message).tool_calls:
        asking["messages"].append(said)
        for call in said.tool_calls:
            result = tools[call.function.name](**json.loads(call.function.arguments))
            asking["messages"].append({"role": "tool", "tool_call_id": call.id, "content": result})
    return said.content


def relay(question, task):
    @agent
    def looker():
        return converse("looker", question, price=tool(logged_price(task)))

    found = looker()
    with agent("Chief_Calculator"):
        return last_number(converse("calculator", f"{question} {found}"))


async def relay_async(question, task):
    @tool("price")
    async def look_up(item):
        return logged_price(task)(item)

    @agent("looker")
    async def look():
        asking = request("looker", question, "price")
        said = (await async_client.chat.completions.create(**asking)).choices[0].message
        if not said.tool_calls:
            return said.content
        return await look_up(**json.loads(said.tool_calls[0].function.arguments))

    @agent("calculator")
    async def pieces(text):
        asking = request("calculator", text)
        async for chunk in await async_client.chat.completions.create(**asking, stream=True):
            yield chunk.choices[0].delta.content or ""

    return last_number("".join([piece async for piece in pieces(f"{question} {await look()}")]))


@agent("manager")
def delegation(question, task):
    @tool(control=True)
    @agent("looker")
    def ask_looker(item):
        return converse("looker", item, price=tool(logged_price(task)))

    return last_number(converse("manager", question, ask_looker=ask_looker))


@agent("manager")
def agent_in_tool(question, task):
    @tool
    def quote(item):
        logged_price(task)("stamp")
        with agent("looker"):
            return converse("looker", item, price=tool(logged_price(task)))

    return last_number(converse("manager", question, quote=quote))


@dataclass
class Offer:
    words: str


class Shop:
    def __init__(self, task):
        self.look_up = logged_price(task)

    @tool
    def price(self, connection, item):
        return [Offer(self.look_up(item))]


def objects(question, task):
    def price(item):
        [offer] = Shop(task).price(object(), item)
        return offer.words

    return last_number(converse("assistant", question, price=price))


def from_file(question, task):
    return runpy.run_path(task["path"])["solve"](question)
