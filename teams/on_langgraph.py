"""How the ready-made teams make and ask a LangGraph agent."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import ToolErrorMiddleware
from langchain_core.messages import HumanMessage
from langchain_openai import ChatOpenAI
from langgraph.pregel import Pregel

from misstep.teams.briefing import MODEL, MOST_CALLS

Agent = Pregel[Any, Any, Any, Any]

# No temperature and no limit on tokens: reasoning models refuse the one and use up the other.
model = ChatOpenAI(model=MODEL, use_responses_api=False)
show_errors: ToolErrorMiddleware = ToolErrorMiddleware(
    lambda error, _call: str(error), tools=["calculate"]
)


def agent(name: str, job: str, *tools: Callable[..., object]) -> Agent:
    prompt = f"You are the {name}. {job}"
    graph = create_agent(model, tools, system_prompt=prompt, middleware=[show_errors])
    # Given to `create_agent`, the name would also go on its messages.
    graph.name = name
    return graph


async def ask(agent: Agent, text: str, images: Sequence[str] = ()) -> str:
    """The agent's last message. One that has not finished in `MOST_CALLS` calls raises."""
    shown = [{"type": "image_url", "image_url": {"url": url}} for url in images]
    message = HumanMessage([{"type": "text", "text": text}, *shown] if shown else text)
    state = await agent.ainvoke({"messages": [message]}, {"recursion_limit": 2 * MOST_CALLS})
    return str(state["messages"][-1].text)
