"""An agent that needs two searches, the first of which brings up a side topic."""

from langchain.agents import create_agent
from langgraph_shapes import model

PAGES = {
    "mill": "The Corn Mill was built in 1760.",
    "bridge": "The Stone Bridge crosses the river Arle. Beside it is the famous old Corn Mill.",
    "arle": "The river Arle is 84 km long.",
}


def search(query: str) -> str:
    """Search the town guide."""
    return next((page for word, page in PAGES.items() if word in query.lower()), "No match.")


def solve(question):
    job = "You are the researcher. Say what you will look up, then search the town guide."
    agent = create_agent(model, [search], system_prompt=job, name="researcher")
    return agent.invoke({"messages": question})["messages"][-1].text
