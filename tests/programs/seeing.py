"""Programs that send images. The simulated model answers from the words beside them."""

import io
import random

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.messages import MultiModalMessage
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_core import CancellationToken
from autogen_core import Image as AgentImage
from autogen_core.tools import (
    FunctionTool,
    ImageResultContent,
    StaticWorkbench,
    TextResultContent,
    ToolResult,
)
from autogen_ext.models.openai import OpenAIChatCompletionClient
from catalogue import PRICES
from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from pictures import encoded, picture
from PIL import Image

LINK = "http://127.0.0.1:9/label.png"


def block(seed):
    return {"type": "image", "base64": encoded(seed), "mime_type": "image/png"}


def label(item):
    return f"One {item} costs {PRICES.get(item, 1)} cents."


def ask(tools, *content):
    agent = create_agent(ChatOpenAI(model="gpt-4o"), tools, name="clerk")
    return agent.invoke({"messages": [{"role": "user", "content": list(content)}]})["messages"]


def words(text):
    return {"type": "text", "text": text}


@tool(response_format="content_and_artifact")
def price(item: str):
    """Photograph an item's label."""
    link = {"type": "image_url", "image_url": {"url": LINK}}
    artifact = {"raw": picture("raw"), "opened": Image.open(io.BytesIO(picture("opened")))}
    return [words(label(item)), block(item), link], artifact


def blocks(question):
    messages = ask([price], words(question), block("shelf"))
    for artifact in (message.artifact for message in messages if message.type == "tool"):
        assert artifact["raw"] == picture("raw")
        assert artifact["opened"].tobytes() == Image.open(io.BytesIO(picture("opened"))).tobytes()
    return messages[-1].text


def restless(question):
    return ask([price], words(question), block(random.random()))[-1].text


def flickering(question):
    @tool
    def price(item: str):
        """Photograph an item's label."""
        return [words(label(item)), block(random.random())]

    return ask([price], words(question))[-1].text


def by_path(question, task):
    assert Image.open(task["image"]).size == (24, 16)
    return ask([price], words(f"{question} See {task['image']}"))[-1].text


class Camera(StaticWorkbench):
    async def call_tool(self, name, arguments=None, *_, **__):
        photo = ImageResultContent(content=AgentImage.from_base64(encoded(arguments["item"])))
        return ToolResult(name=name, result=[TextResultContent(content=label(**arguments)), photo])


async def workbench(question):
    def shelf() -> AgentImage:
        return AgentImage.from_base64(encoded("shelf"))

    def price(item: str) -> str: ...

    client = OpenAIChatCompletionClient(model="gpt-4o")
    camera = Camera([FunctionTool(price, "Photograph an item's label.")])
    team = RoundRobinGroupChat(
        [
            AssistantAgent(
                "looker", client, workbench=camera, system_message="You are the looker."
            ),
            AssistantAgent("calculator", client, system_message="You are the calculator."),
        ],
        max_turns=2,
    )
    photo = await FunctionTool(shelf, "Photograph the shelf.").run_json({}, CancellationToken())
    return await team.run(task=MultiModalMessage(content=[question, photo], source="user"))
