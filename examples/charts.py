"""Chart reading, on AutoGen. Run this file to draw the charts and write their tasks."""

import json
import random
from pathlib import Path

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.messages import MultiModalMessage
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_core import Image as AgentImage
from autogen_ext.models.openai import OpenAIChatCompletionClient
from PIL import Image, ImageDraw

MONTHS = ["January", "February", "March", "April", "May", "June"]
READER = "Read from the chart the values that the question needs. Do not calculate."
ANALYST = "Work out the answer from the reader's values. End with 'Final answer: NUMBER'."


async def solve(question, task):
    model = OpenAIChatCompletionClient(model="gpt-4o-mini")
    reader = AssistantAgent("reader", model, system_message=READER)
    analyst = AssistantAgent("analyst", model, system_message=ANALYST)
    chart = AgentImage.from_file(task["image"])
    team = RoundRobinGroupChat([reader, analyst], max_turns=2)
    return await team.run(task=MultiModalMessage(content=[question, chart], source="user"))


def draw(sales, path):
    chart = Image.new("RGB", (640, 420), "white")
    pen = ImageDraw.Draw(chart)
    pen.text((340, 25), "Bikes sold", "black", anchor="mm", font_size=22)
    for value in range(0, 101, 10):
        y = 370 - 3 * value
        pen.line([(60, y), (620, y)], "lightgray")
        pen.text((50, y), str(value), "black", anchor="rm", font_size=15)
    for place, (month, value) in enumerate(zip(MONTHS, sales, strict=True)):
        x = 115 + 90 * place
        pen.rectangle([x - 28, 370 - 3 * value, x + 28, 370], "steelblue")
        pen.text((x, 390), month, "black", anchor="mm", font_size=15)
    chart.save(path)


def write_tasks(folder, count=20):
    folder.mkdir(exist_ok=True)
    chance = random.Random(0)
    with (folder / "tasks.jsonl").open("w") as tasks:
        for number in range(count):
            sales = chance.sample(range(10, 101, 10), len(MONTHS))
            draw(sales, folder / f"{number}.png")
            (fewer, low), (more, high) = sorted(
                chance.sample([*zip(sales, MONTHS, strict=True)], 2)
            )
            question = f"How many more bikes were sold in {high} than in {low}?"
            task = {"question": question, "image": f"{number}.png", "answer": more - fewer}
            print(json.dumps(task), file=tasks)


if __name__ == "__main__":
    write_tasks(Path("chart-tasks"))
