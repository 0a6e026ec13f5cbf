from autogen_shapes import agent, answer, in_turn
from witness import logged_price


async def team(question, task):
    looker = agent("looker", tools=[logged_price(task)], reflect_on_tool_use=True)
    return await answer(in_turn(looker, agent("calculator")), question)
