"""A stock agent on each framework, which calls a tool until the model has had enough."""

import time
from typing import Any

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

_RULES = "You read the pages of a book in turn, and then say how many there were."


async def read_page(number: int) -> str:
    """The text of a page."""
    return f"Page {number}. " + "Nothing of note happens here. " * 20


_CLIENT = OpenAIChatCompletionClient(model="gpt-4o-mini-2024-07-18")
_GRAPH = create_agent(ChatOpenAI(model="gpt-4o-mini"), [read_page], system_prompt=_RULES)


async def autogen(question: str) -> str:
    reader = AssistantAgent(
        "reader", _CLIENT, tools=[read_page], system_message=_RULES, max_tool_iterations=1000
    )
    result = await RoundRobinGroupChat([reader], max_turns=1).run(task=question)
    return result.messages[-1].to_text()


async def langgraph(question: str) -> str:
    state = await _GRAPH.ainvoke({"messages": [question]})
    return str(state["messages"][-1].content)


async def solve(question: str, task: dict[str, Any]) -> str:
    """With no framework named, how much CPU time this process has used."""
    program = {"AutoGen": autogen, "LangGraph": langgraph}.get(task.get("framework", ""))
    return await program(question) if program else str(time.process_time())
