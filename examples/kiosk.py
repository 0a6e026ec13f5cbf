"""Screen clicking, on LangGraph. Run this file to write its tasks."""

import base64
import io
import itertools
import json
from pathlib import Path

from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from PIL import Image, ImageDraw

DRINKS = ["Espresso", "Latte", "Mocha", "Tea", "Cocoa", "Lemonade"]
SIZES = ["Small", "Medium", "Large"]
PAGES = [("Choose a drink", DRINKS), ("Choose a size", SIZES), ("Thank you!", [])]
OPERATOR = "You work a touch screen. Say what you are after, then click it, one click at a time."


class Kiosk:
    def __init__(self):
        self.picked = []

    def buttons(self):
        for place, label in enumerate(PAGES[len(self.picked)][1]):
            yield label, (180, 70 + 46 * place, 460, 110 + 46 * place)

    def click(self, x, y):
        for label, (left, top, right, bottom) in self.buttons():
            if left <= x <= right and top <= y <= bottom:
                self.picked.append(label)

    def screenshot(self):
        screen = Image.new("RGB", (640, 400), "white")
        pen = ImageDraw.Draw(screen)
        pen.text((320, 35), PAGES[len(self.picked)][0], "black", anchor="mm", font_size=28)
        pen.text((180, 360), f"Your order: {', '.join(self.picked)}", "gray", font_size=16)
        for label, box in self.buttons():
            pen.rounded_rectangle(box, 12, outline="saddlebrown", width=3)
            pen.text((320, box[1] + 20), label, "black", anchor="mm", font_size=22)
        screen.save(file := io.BytesIO(), "PNG")
        data = base64.b64encode(file.getvalue()).decode()
        return {"type": "image", "base64": data, "mime_type": "image/png"}


def solve(question):
    kiosk = Kiosk()

    @tool(response_format="content_and_artifact")
    def click(x: int, y: int):
        """Click a pixel of the 640 by 400 screen."""
        kiosk.click(x, y)
        return "Clicked.", kiosk.screenshot()

    model = ChatOpenAI(model="gpt-4o").bind_tools([click], parallel_tool_calls=False)

    def operator(state):
        return {"messages": model.invoke([SystemMessage(OPERATOR), *state["messages"]])}

    def show_screen(state):
        # Chat Completions takes images only in a user's message.
        return {"messages": HumanMessage([state["messages"][-1].artifact or kiosk.screenshot()])}

    graph = StateGraph(MessagesState)
    graph.add_node(operator).add_node("tools", ToolNode([click])).add_node(show_screen)
    graph.add_edge(START, "operator").add_edge("tools", "show_screen")
    graph.add_edge("show_screen", "operator")
    graph.add_conditional_edges("operator", tools_condition, ["tools", END])
    first = HumanMessage([{"type": "text", "text": question}, kiosk.screenshot()])
    graph.compile().invoke({"messages": [first]}, {"recursion_limit": 30})
    return ", ".join(kiosk.picked).lower()


def write_tasks(folder):
    folder.mkdir(exist_ok=True)
    with (folder / "tasks.jsonl").open("w") as tasks:
        for size, drink in itertools.product(map(str.lower, SIZES), map(str.lower, DRINKS)):
            task = {"question": f"Order a {size} {drink}.", "answer": f"{drink}, {size}"}
            print(json.dumps(task), file=tasks)


if __name__ == "__main__":
    write_tasks(Path("kiosk-tasks"))
