"""An analyst, an author, a critic and a rewriter of code, who never run it, on LangGraph."""

import operator
from itertools import pairwise
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph

from misstep.teams.briefing import Said, Task, approves, image_urls, minutes
from misstep.teams.on_langgraph import agent, ask

CODE = "End with the whole code, imports included and tests left out, in one fenced block."
JOBS = {
    "analyst": "List briefly what the code must do, with its edge cases. Write no code.",
    "author": f"Write the code that the task and the analyst ask for. Keep its given names. {CODE}",
    "critic": (
        "Review the latest code, and trace it by hand on one example. Be brief, and do not rewrite "
        "it. End with the word REVISE if it has a bug, and otherwise with the word APPROVED."
    ),
    "rewriter": (
        "Make the changes to the latest code that the critic asks for, and no others. Say in a "
        f"sentence what you changed. {CODE}"
    ),
}
MOST_REVIEWS = 3


class State(TypedDict):
    question: str
    images: list[str]
    said: Annotated[list[Said], operator.add]


def add_agent(graph: StateGraph[State], name: str) -> None:
    speaker = agent(name, JOBS[name])

    async def speak(state: State) -> dict[str, list[Said]]:
        words = await ask(speaker, minutes(state["question"], state["said"]), state["images"])
        return {"said": [(name, words)]}

    graph.add_node(name, speak)


def after_rewriting(state: State) -> str:
    reviews = [words for who, words in state["said"] if who == "critic"]
    return END if approves(reviews[-1]) or len(reviews) == MOST_REVIEWS else "critic"


graph = StateGraph(State)
for before, name in pairwise([START, *JOBS]):
    add_agent(graph, name)
    graph.add_edge(before, name)
graph.add_conditional_edges("rewriter", after_rewriting)
team = graph.compile()


async def solve(question: str, task: Task) -> str:
    state = await team.ainvoke(State(question=question, images=image_urls(task), said=[]))
    return str(state["said"][-1][1])
