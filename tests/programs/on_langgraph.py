from catalogue import last_number
from langgraph_shapes import agent, graph_of, speaker
from witness import logged_price


def graph(question, task):
    nodes = {"looker": agent("looker", logged_price(task)), "calculator": speaker("calculator")}
    team = graph_of(**nodes).add_edge("looker", "calculator").compile()
    return last_number(team.invoke({"messages": [("user", question)]})["messages"][-1].text)
