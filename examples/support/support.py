"""A support agent that talks with a simulated customer, and changes the order database."""

from uuid import uuid4

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from orders import cancel_order, get_order, refund

POLICY = """You are the support agent of a homeware shop. Ask for the order's number, and look the
order up before you act. Cancel an order that is still being packed, if the customer asks. For
damaged items, ask how many, and refund their price. Then say what you did."""
CUSTOMER = """You are a customer, writing to a shop's support. {goal} Give a fact only when you are
asked for it. Once support says that it has dealt with the matter, write only GOODBYE."""
MOST_TURNS = 6

model = ChatOpenAI(model="gpt-4o-mini")


def solve(question, task):
    tools = [get_order, cancel_order, refund]
    support = create_agent(
        model, tools, system_prompt=POLICY, checkpointer=InMemorySaver(), name="support"
    )
    persona = CUSTOMER.format(goal=task["goal"])
    customer = create_agent(model, system_prompt=persona, checkpointer=InMemorySaver(), name="user")
    thread = {"configurable": {"thread_id": str(uuid4())}}

    said = question
    for _ in range(MOST_TURNS):
        reply = support.invoke({"messages": said}, thread)["messages"][-1].text
        said = customer.invoke({"messages": reply}, thread)["messages"][-1].text
        if "GOODBYE" in said:
            break
    return reply
