"""Small teams whose replies a test scripts, on LangGraph."""

from langchain_core.messages import HumanMessage, SystemMessage
from langgraph_shapes import in_turn, model


def team(question, task):
    """Each agent is shown the question and all that was said."""
    speaker = model.bind(temperature=task["temperature"]) if "temperature" in task else model

    def speaks(name):
        def speak(state):
            heard = "\n".join(message.text for message in state["messages"])
            return {"messages": [speaker.invoke([SystemMessage(name), HumanMessage(heard)])]}

        return speak

    graph = in_turn(**{name: speaks(name) for name in task["agents"]})
    return graph.invoke({"messages": [HumanMessage(question)]})["messages"][-1].text
