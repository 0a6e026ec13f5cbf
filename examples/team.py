from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

PRICES = {"pear": 13, "apple": 15, "plum": 17, "lemon": 19}


def price(item: str) -> str:
    """Look up the price of one item, such as "pear"."""
    return f"One {item} costs {PRICES[item]} cents." if item in PRICES else "We have none."


def solve(question):
    clerk = create_agent(ChatOpenAI(model="gpt-4o-mini"), [price], name="clerk")
    return clerk.invoke({"messages": question})["messages"][-1].text
