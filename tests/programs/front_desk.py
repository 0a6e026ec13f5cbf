"""Plain programs as a newcomer writes them."""

from catalogue import PRICES, last_number
from on_plain import converse
from quick import ask

from misstep import agent, tool


def with_customer(question):
    with agent("Customer"):
        ask("reporter", question)
    with agent("customer_service"):
        return last_number(converse("assistant", question, price=tool(price)))


def price(item):
    return f"One {item} costs {PRICES[item]} cents."


def unmarked(question):
    return last_number(converse("assistant", question, price=price))


def with_a_record(question):
    tool("stock")(lambda: {"café": True, "left": None})()
    return last_number(converse("assistant", question, price=tool(price)))
