"""The simulated model as the support example's agent and customer. Both go by the request alone."""

import re

from simulated_model import completion, latest, tool_call
from simulated_writer import text_of


def reply(request):
    system, *messages = request["messages"]
    if "You are a customer" in text_of(system):
        return 200, completion(customer(text_of(system), text_of(messages[-1])))
    said = support(messages)
    return 200, completion(said) if isinstance(said, str) else completion(calls=[said])


def customer(goal, heard):
    if "number" in heard:
        return f"It is order {latest(r'order is ([0-9]+)', goal)}."
    if "How many" in heard:
        return f"{latest(r'([0-9]+) of the', goal)} of them."
    return "GOODBYE"


def support(messages):
    def last(pattern, *roles):
        return latest(pattern, "\n".join(text_of(m) for m in messages if m["role"] in roles))

    if done := last(r"Refunded \d+ cents on.*|Order \d+ .*cancelled\.|There is no order.*", "tool"):
        return f"{done} Is there anything else?"
    if not (order := last(r"order (\d+)", "user")):
        return "What is the number of your order?"
    if not (found := last(r"Order (\d+): .* at (\d+) cents each", "tool")):
        return tool_call("get_order", order_id=int(order))
    order, price = map(int, found)
    if re.search("cancel", text_of(messages[0])):
        return tool_call("cancel_order", order_id=order)
    if not (count := last(r"(\d+) of them", "user")):
        return "How many of them are damaged?"
    return tool_call("refund", order_id=order, cents=int(count) * price)
