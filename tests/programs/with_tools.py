"""Programs whose tools have effects, state or outages. The task names the files that they use."""

import asyncio
import contextlib
import json
import random
import urllib.request
import uuid
from pathlib import Path

import aiohttp
import autogen_shapes
import catalogue
import httpx
import langgraph_shapes
import requests
from autogen_core import CancellationToken
from autogen_core.tools import FunctionTool
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import ToolMessage
from langchain_core.tools import StructuredTool, ToolException
from langgraph.graph import END
from langgraph.types import Command
from langgraph_shapes import agent, answer, graph_of, model, prompt, speaker


def logged_price(task):
    def price(item: str) -> str:
        """Look up the price of one item."""
        with Path(task["log"]).open("a") as log:
            print(item, file=log)
        switch = Path(task["log"]).with_name("fault")
        fault = switch.read_text() if switch.exists() else ""
        if fault.endswith("once"):
            switch.unlink()
        if fault.startswith("raise"):
            raise ConnectionError("The price service is down.")
        if fault.startswith("fail"):
            raise RuntimeError("The price service is down.")
        if fault.startswith("say"):
            return "Sorry, the price service is down."
        noise = f" (request {random.random()})" if task.get("noisy") else ""
        return catalogue.price(item).replace(" cents.", f" cents.{noise}")

    return price


async def autogen_agent(question, task):
    tools = [logged_price(task)]
    assistant = autogen_shapes.agent("assistant", tools=tools, reflect_on_tool_use=True)
    return await autogen_shapes.answer(assistant, question)


async def autogen_by_hand(question, task):
    counted = await autogen_shapes.agent("counter").run(task=question)
    item = counted.messages[-1].content.split()[-1].removesuffix("s.")
    price = FunctionTool(logged_price(task), description="A price.")
    found = await price.run_json({"item": item}, CancellationToken())
    return await autogen_shapes.answer(autogen_shapes.agent("calculator"), f"{question} {found}")


def langgraph_agent(question, task):
    return answer(agent("assistant", tool(logged_price(task))), question)


def tool_loop(price, run_call):
    def think(state):
        return {"messages": [model.bind_tools([price]).invoke(prompt("assistant", state))]}

    def act(state):
        return {"messages": [run_call(call) for call in state["messages"][-1].tool_calls]}

    graph = graph_of(assistant=think, act=act).add_edge("act", "assistant")
    graph.add_conditional_edges(
        "assistant", lambda state: "act" if state["messages"][-1].tool_calls else END
    )
    return graph.compile()


def langgraph_by_hand(question, task):
    price = tool(logged_price(task))
    return answer(tool_loop(price, price.invoke), question)


def plain_function(question, task):
    price = logged_price(task)

    def run_call(call):
        return ToolMessage(price(**call["args"]), tool_call_id=call["id"])

    return answer(tool_loop(price, run_call), question)


def updates_state(question, task):
    @tool
    def price(item: str, runtime: ToolRuntime) -> Command:
        """Look up the price of one item."""
        result = ToolMessage(logged_price(task)(item), tool_call_id=runtime.tool_call_id)
        return Command(update={"messages": [result]})

    return answer(agent("assistant", price), question)


def model_in_tool(question, task):
    @tool
    def price(item: str) -> str:
        """Look up the price of one item."""
        page = logged_price(task)(item)
        return model.invoke([("system", "You are the looker."), ("user", page)]).text

    return answer(agent("assistant", price), question)


def counter_then_looker(question, task):
    looker = agent("looker", tool(logged_price(task)))
    nodes = {"counter": speaker("counter"), "looker": looker, "calculator": speaker("calculator")}
    return answer(langgraph_shapes.in_turn(**nodes), question)


def answer_from_state(question):
    add_to_cart, cart_total = catalogue.cart_tools()
    answer(agent("shopper", tool(add_to_cart)), question)
    return json.dumps({"answer": catalogue.last_number(cart_total())})


def checks_a_draft(question):
    draft = []

    @tool
    def check() -> str:
        """Check the saved draft."""
        return "It passes." if "is 91" in draft[0] else "No: 7 times 13 is 91."

    def calculate(state):
        reply = model.invoke(prompt("calculator", state))
        draft.append(reply.text)
        return {"messages": [reply, ("user", check.invoke({}))]}

    graph = langgraph_shapes.in_turn(calculator=calculate, reporter=speaker("reporter"))
    return answer(graph, f"{question} {catalogue.price('pear')}")


def keeps_notes(question, task):
    notes = {"rules": "Prices are in cents."}

    @tool
    def write(text: str) -> str:
        """Save a note, and give its key."""
        keys = {"uuid": str(uuid.uuid4()), "token": f"note-{random.getrandbits(60)}"}
        key = keys.get(task.get("random_keys"), "total")
        notes[key] = text
        return key

    @tool
    def read(key: str) -> str:
        """Read a note."""
        return notes.get(key, "No such note.")

    return answer(agent("assistant", write, read), question)


def handles_tool_errors(question, task):
    def price(item: str) -> str:
        """Look up the price of one item."""
        try:
            return logged_price(task)(item)
        except ConnectionError as error:
            raise ToolException("No prices today.") from error

    handled = StructuredTool.from_function(price, handle_tool_error=True)
    return answer(agent("assistant", handled), question)


def hands_off_at_times(question, task):
    @tool
    def price(item: str):
        """Look up the price of one item."""
        found = logged_price(task)(item)
        return Command(goto="manager", graph=Command.PARENT) if item == "gold" else found

    return answer(agent("assistant", price), question)


def forced_call(question):
    def charge(total: int):
        """Charge the card."""
        return str(total)

    forced = model.bind_tools([charge], tool_choice="charge")
    return charge(**forced.invoke(f"{question} {catalogue.price('pear')}").tool_calls[0]["args"])


def swallows_http_errors(question, task):
    async def fetch(url):
        async with aiohttp.ClientSession() as session, session.get(url) as response:
            return response.status

    clients = {
        "httpx": httpx.get,
        "requests": requests.get,
        "urllib": urllib.request.urlopen,
        "aiohttp": lambda url: asyncio.run(fetch(url)),
    }

    @tool
    def price(item: str) -> str:
        """Look up the price of one item."""
        with contextlib.suppress(Exception):
            clients[task["client"]](task["url"])
        return "I have no price."

    return answer(agent("assistant", price), question)
