"""Programs that drift, share state, hang, or call a model in ways that cannot be recorded."""

import asyncio
import contextlib
import datetime
import json
import os
import random
import secrets
import threading
import time
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import aiohttp
import autogen_shapes
import catalogue
import httpx2
from autogen_agentchat.conditions import TextMentionTermination
from autogen_agentchat.teams import RoundRobinGroupChat
from langchain.agents import create_agent
from langchain.agents.middleware import ModelRetryMiddleware
from langchain.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import END
from langgraph_shapes import agent, answer, assistant, graph_of, in_turn, model, price, prompt

URL = os.environ["OPENAI_BASE_URL"]
history = []
cart = []
team = autogen_shapes.in_turn(autogen_shapes.looker(), autogen_shapes.agent("calculator"))


def with_note(question, task):
    notes = {
        "deadline": lambda: f"Answer by {time.time() + 3600}",
        "hex": lambda: f"Session {secrets.token_hex(16)}f",
        "shuffled": lambda: ", ".join(random.sample(list(catalogue.PRICES), len(catalogue.PRICES))),
        "history": lambda: "\n".join(history),
        "iso": lambda: f"Now: {datetime.datetime.now().isoformat()}",
        "uuid": lambda: f"Session {uuid.uuid4()}",
        "set": lambda: ", ".join(set(catalogue.PRICES)),
        "key": lambda: f"The key is {os.environ['OPENAI_API_KEY']}",
    }
    history.append(f"Asked before, in process {os.getpid() % 1000}: {question}")
    return answer(assistant, f"{question}\n{notes[task['note']]()}")


def shopper_with(read, write):
    @tool
    def add_to_cart(item: str, count: int) -> str:
        """Put some of an item in the cart."""
        write([*read(), count * catalogue.PRICES.get(item, 0)])
        return "Added to the cart."

    @tool
    def cart_total() -> str:
        """Add up what is in the cart."""
        return f"The total is {sum(read())} cents."

    write([])
    return agent("shopper", add_to_cart, cart_total)


def global_cart(question):
    def write(amounts):
        cart[:] = amounts

    return answer(shopper_with(lambda: cart, write), question)


def cart_in_file(question, task):
    file = Path(task["file"])

    def write(amounts):
        partial = file.with_name(str(uuid.uuid4()))
        partial.write_text(json.dumps(amounts))
        partial.replace(file)

    return answer(shopper_with(lambda: json.loads(file.read_text()), write), question)


async def global_team(question):
    await team.reset()
    return await autogen_shapes.answer(team, question)


def swallows_errors(question):
    retry = ModelRetryMiddleware(max_retries=0, on_failure="continue")
    return answer(create_agent(model, [price], name="assistant", middleware=[retry]), question)


async def impatient(question, task):
    try:
        return await asyncio.wait_for(autogen_shapes.lone(question), task["patience"])
    except TimeoutError:
        return "0"


def strict_about_form(question):
    return str(int(answer(assistant, question)))


async def blocks_its_loop(question):
    return answer(assistant, question)


def own_loop(question):
    return asyncio.run(autogen_shapes.lone(question))


def on_threads(question):
    def calculate(state):
        with ThreadPoolExecutor() as pool:
            return {"messages": [pool.submit(model.invoke, prompt("calculator", state)).result()]}

    answers = []
    graph = in_turn(looker=agent("looker", price), calculator=calculate)
    thread = threading.Thread(target=lambda: answers.append(answer(graph, question)))
    thread.start()
    thread.join()
    return answers[0]


class Signing(httpx2.HTTPTransport):
    def handle_request(self, request):
        request.headers["x-signature"] = "signed"
        return super().handle_request(request)


def own_transport(question):
    signed = ChatOpenAI(model="m", http_client=httpx2.Client(transport=Signing()))
    return answer(create_agent(signed, [price], name="assistant"), question)


def unrecordable(question, task):
    body = {"model": "m", "messages": [{"role": "user", "content": question}]}

    async def post():
        async with aiohttp.ClientSession() as session:
            await session.post(f"{URL}/chat/completions", json=body)

    calls = {
        "urllib": lambda: urllib.request.urlopen(
            f"{URL}/chat/completions", json.dumps(body).encode()
        ),
        "aiohttp": lambda: asyncio.run(post()),
    }
    with contextlib.suppress(Exception):
        calls[task["through"]]()
    return "91"


def asks_in_an_edge(question):
    def dispatcher(state):
        model.invoke(prompt("router", state))
        return END

    graph = graph_of(assistant=assistant).add_conditional_edges("assistant", dispatcher)
    return answer(graph.compile(), question)


def two_unnamed_agents(question):
    looker = create_agent(model, [price], system_prompt="You are the looker.")
    calculator = create_agent(model, system_prompt="You are the calculator.")
    return calculator.invoke(looker.invoke({"messages": question}))


async def ends_on_approval(question):
    members = [autogen_shapes.looker(), *map(autogen_shapes.agent, ["calculator", "reporter"])]
    approving = RoundRobinGroupChat(
        members, termination_condition=TextMentionTermination("APPROVE")
    )
    return await approving.run(task=question)
