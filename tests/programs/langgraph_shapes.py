"""One small LangGraph program for each way of arranging agents, written as a user would.

Graphs are compiled on first use and then shared, so that one shape does not pay for the others.
"""

import operator
import os
from functools import cache
from typing import Annotated, Literal, TypedDict

import catalogue
from catalogue import cart_tools, last_number
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command, Send
from langgraph_supervisor import create_supervisor
from pydantic import BaseModel

model = ChatOpenAI(model="gpt-4o-mini", base_url=os.environ["OPENAI_BASE_URL"])
price = tool(catalogue.price)
BOUNDED = {"recursion_limit": 16}


class Bill(BaseModel):
    """What the customer owes."""

    working: str
    total: int


class Route(BaseModel):
    """Who works next."""

    next: Literal["looker", "calculator", "FINISH"]


def agent(role, *tools, **options):
    return create_agent(model, tools, system_prompt=f"You are the {role}.", name=role, **options)


def prompt(role, state):
    return [SystemMessage(f"You are the {role}."), *state["messages"]]


def speaker(role):
    def speak(state):
        return {"messages": [model.invoke(prompt(role, state))]}

    return speak


def async_speaker(role):
    async def speak(state):
        return {"messages": [await model.ainvoke(prompt(role, state))]}

    return speak


def graph_of(state=MessagesState, /, **nodes):
    """A graph that starts at the first of its nodes."""
    graph = StateGraph(state)
    for name, node in nodes.items():
        graph.add_node(name, node)
    return graph.add_edge(START, next(iter(nodes)))


def in_turn(**nodes):
    graph = StateGraph(MessagesState).add_sequence(list(nodes.items()))
    return graph.add_edge(START, next(iter(nodes))).compile()


def asking(question):
    return {"messages": [HumanMessage(question)]}


def answer(graph, question):
    return last_number(graph.invoke(asking(question), BOUNDED)["messages"][-1].text)


async def async_answer(graph, question):
    state = await graph.ainvoke(asking(question), BOUNDED)
    return last_number(state["messages"][-1].text)


assistant = agent("assistant", price)
looker = agent("looker", price)


def named_agent(question):
    return answer(assistant, question)


@cache
def unnamed_agent_graph():
    unnamed = create_agent(model, [price], system_prompt="You are the assistant.")

    async def cashier(state):
        return await unnamed.ainvoke(state)

    return in_turn(cashier=cashier, reporter=async_speaker("reporter"))


async def unnamed_agent(question):
    return await async_answer(unnamed_agent_graph(), question)


def spoken(events):
    return "".join(message.text for message, _ in events if isinstance(message, AIMessage))


def streamed(question):
    return last_number(spoken(assistant.stream(asking(question), BOUNDED, stream_mode="messages")))


async def streamed_async(question):
    events = assistant.astream(asking(question), BOUNDED, stream_mode="messages")
    return last_number(spoken([event async for event in events]))


@cache
def structured_graph(method):
    biller = model.with_structured_output(Bill, method=method)

    def calculator(state):
        return {"messages": [AIMessage(str(biller.invoke(prompt("calculator", state)).total))]}

    return in_turn(looker=looker, calculator=calculator)


def json_schema(question):
    return answer(structured_graph("json_schema"), question)


def function_calling(question):
    return answer(structured_graph("function_calling"), question)


@cache
def billing_agent():
    return agent("assistant", price, response_format=ToolStrategy(Bill))


def tool_strategy(question):
    return str(billing_agent().invoke(asking(question), BOUNDED)["structured_response"].total)


def cart(question):
    return answer(agent("shopper", *cart_tools()), question)


class Routed(MessagesState):
    next: str


@cache
def supervisor_graph():
    router = model.with_structured_output(Route)

    def supervisor(state):
        return {"next": router.invoke(prompt("router", state)).next}

    graph = graph_of(Routed, supervisor=supervisor, looker=looker, calculator=speaker("calculator"))
    routes = {"looker": "looker", "calculator": "calculator", "FINISH": END}
    graph.add_conditional_edges("supervisor", lambda state: state["next"], routes)
    return graph.add_edge("looker", "supervisor").add_edge("calculator", "supervisor").compile()


def supervisor(question):
    return answer(supervisor_graph(), question)


@cache
def prebuilt_supervisor_graph():
    members = [looker, agent("calculator")]
    return create_supervisor(members, model=model, prompt="You are the router.").compile()


async def prebuilt_supervisor(question):
    return await async_answer(prebuilt_supervisor_graph(), question)


def handoff(target):
    @tool(f"transfer_to_{target}", description=f"Hand the customer to the {target}.")
    def transfer(runtime: ToolRuntime) -> Command:
        receipt = ToolMessage(f"Handed to the {target}.", tool_call_id=runtime.tool_call_id)
        update = {"messages": [*runtime.state["messages"], receipt]}
        return Command(goto=target, update=update, graph=Command.PARENT)

    return transfer


@cache
def tool_handoffs_graph():
    return graph_of(
        looker=agent("looker", price, handoff("calculator"), handoff("reporter")),
        calculator=agent("calculator", handoff("looker"), handoff("reporter")),
        reporter=agent("reporter"),
    ).compile()


def tool_handoffs(question):
    return answer(tool_handoffs_graph(), question)


@cache
def node_handoffs_graph():
    def router(state):
        choice = model.invoke(prompt("router", state)).text
        return Command(goto=choice if choice in ("looker", "calculator") else "reporter")

    def look(state):
        return Command(goto="router", update=looker.invoke(state))

    def calculate(state):
        return Command(goto="reporter", update=speaker("calculator")(state))

    return graph_of(
        router=router, looker=look, calculator=calculate, reporter=speaker("reporter")
    ).compile()


def node_handoffs(question):
    return answer(node_handoffs_graph(), question)


@cache
def subgraphs_graph():
    return in_turn(
        research=in_turn(counter=speaker("counter"), looker=looker),
        office=in_turn(calculator=speaker("calculator"), reviewer=speaker("reviewer")),
        reporter=speaker("reporter"),
    )


def subgraphs(question):
    return answer(subgraphs_graph(), question)


@cache
def delegating_agent():
    @tool
    def ask_looker(request: str) -> str:
        """Ask a colleague for a price."""
        return looker.invoke(asking(request))["messages"][-1].text

    return agent("manager", ask_looker)


def agent_in_tool(question):
    return answer(delegating_agent(), question)


@cache
def branches_graph(speaker):
    graph = graph_of(looker=looker, counter=speaker("counter"), calculator=speaker("calculator"))
    return graph.add_edge(START, "counter").add_edge(["looker", "counter"], "calculator").compile()


def branches(question):
    return answer(branches_graph(speaker), question)


async def branches_async(question):
    return await async_answer(branches_graph(async_speaker), question)


class Audit(MessagesState):
    notes: Annotated[list[str], operator.add]


class Notes(TypedDict):
    notes: Annotated[list[str], operator.add]


def audited(name, worker, copies):
    """Each copy of the worker gets the same messages; their notes come back in the order sent."""

    def fan_out(state):
        return [Send(name, {"messages": state["messages"]}) for _ in range(copies)]

    async def auditor(state):
        notes = "\n".join(f"- {note}" for note in state["notes"])
        return await async_speaker("auditor")(asking(notes))

    graph = graph_of(Audit, looker=looker, auditor=auditor, **{name: worker})
    graph.add_conditional_edges("looker", fan_out, [name])
    return graph.add_edge(name, "auditor").compile()


async def clerk(state):
    return {"notes": [(await model.ainvoke(prompt("clerk", state))).text]}


@cache
def send_graph():
    return audited("clerk", clerk, copies=3)


async def send(question):
    return await async_answer(send_graph(), question)


@cache
def send_subgraph_graph():
    async def reporter(state):
        return {"notes": [(await model.ainvoke(prompt("reporter", asking(*state["notes"])))).text]}

    desk = StateGraph(Audit, output_schema=Notes).add_sequence([clerk, reporter])
    return audited("desk", desk.add_edge(START, "clerk").compile(), copies=2)


async def send_subgraph(question):
    return await async_answer(send_subgraph_graph(), question)


@cache
def own_tool_node_graph():
    with_tools = model.bind_tools([price])

    def think(state):
        return {"messages": [with_tools.invoke(prompt("assistant", state))]}

    def run_tools(state):
        return {"messages": [price.invoke(call) for call in state["messages"][-1].tool_calls]}

    graph = graph_of(assistant=think, run_tools=run_tools)
    graph.add_conditional_edges(
        "assistant", lambda state: "run_tools" if state["messages"][-1].tool_calls else END
    )
    return graph.add_edge("run_tools", "assistant").compile()


def own_tool_node(question):
    return answer(own_tool_node_graph(), question)
