"""Programs whose agents compare, restate a task, or plan."""

import json
import operator
from typing import Annotated, TypedDict

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_shapes import client
from langchain.agents import create_agent
from langchain_core.messages import HumanMessage, SystemMessage
from langgraph.graph import END, START, StateGraph
from langgraph_shapes import model
from pydantic import BaseModel

RATES = {"Alder Inn": 95, "Birch Lodge": 80, "Cedar House": 120}


def room_rates() -> str:
    """List each hotel's price for one night."""
    return "\n".join(f"{hotel}: ${rate}" for hotel, rate in RATES.items())


async def book_hotel(question):
    scout = AssistantAgent(
        "scout",
        client,
        system_message="You are the scout. Look up the rates and pick a hotel.",
        tools=[room_rates],
        reflect_on_tool_use=True,
    )
    booker = AssistantAgent(
        "booker", client, system_message="You are the booker. Name the hotel that was picked."
    )
    result = await RoundRobinGroupChat([scout, booker], max_turns=2).run(task=question)
    return result.messages[-1].to_text()


class Desk(TypedDict):
    question: str
    plan: list[str]
    notes: Annotated[list[str], operator.add]


def run(graph, question):
    return graph.compile().invoke({"question": question, "notes": []})["notes"][-1]


def do(role, text):
    agent = create_agent(model, [room_rates], system_prompt=f"You are the {role}.", name=role)
    return agent.invoke({"messages": [HumanMessage(text)]})["messages"][-1].text


def brief_and_scout(question):
    def lead(state):
        job = SystemMessage("You are the lead. Tell the scout what to find.")
        return {"notes": [model.invoke([job, HumanMessage(state["question"])]).text]}

    def scout(state):
        return {"notes": [do("scout", state["notes"][-1])]}

    report = run(StateGraph(Desk).add_sequence([lead, scout]).add_edge(START, "lead"), question)
    return next(hotel for hotel in RATES if hotel in report)


class Plan(BaseModel):
    steps: list[str]


def plan_and_execute(question):
    def planner(state):
        job = SystemMessage("You are the planner. List the steps that will answer the question.")
        plan = model.with_structured_output(Plan).invoke([job, HumanMessage(state["question"])])
        return {"plan": plan.steps}

    def executor(state):
        step, *rest = state["plan"]
        note = do("executor", json.dumps({"notes": state["notes"], "step": step}))
        return {"plan": rest, "notes": [note]}

    graph = StateGraph(Desk).add_sequence([planner, executor]).add_edge(START, "planner")
    graph.add_conditional_edges("executor", lambda state: "executor" if state["plan"] else END)
    return run(graph, question)
