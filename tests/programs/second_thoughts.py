"""Programs in which something said earlier is revised or disputed."""

from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_shapes import agent, answer
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langgraph_shapes import answer as graph_answer
from langgraph_shapes import in_turn, looker, speaker


def changed_order(question, task):
    @tool
    def read_inbox() -> str:
        """Read the customer's latest message."""
        return task["follow_up"]

    def customer(state):
        return {"messages": [HumanMessage(read_inbox.invoke({}))]}

    graph = in_turn(looker=looker, customer=customer, calculator=speaker("calculator"))
    return graph_answer(graph, question)


async def debate(question):
    debaters = RoundRobinGroupChat([agent("solver"), agent("rival")], max_turns=3)
    return await answer(debaters, question)
