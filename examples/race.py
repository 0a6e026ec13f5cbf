"""Watching a video, on LangGraph. Run this file to film the races and write their tasks."""

import base64
import json
import random
from pathlib import Path

import av
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from PIL import Image, ImageDraw

COLOURS = ["red", "green", "blue", "orange"]
QUESTION = "What colour is the ball that crosses the finish line first?"
WATCHER = "Say what happens in the video, then end with 'Final answer: ...'."


def solve(question, task):
    content = [{"type": "text", "text": question}]
    for path, seconds in zip(task["frames"], task["frame_times"], strict=True):
        data = base64.b64encode(Path(path).read_bytes()).decode()
        content.append({"type": "text", "text": f"At {seconds:.1f} s:"})
        content.append({"type": "image", "base64": data, "mime_type": "image/jpeg"})
    watcher = create_agent(ChatOpenAI(model="gpt-4o-mini"), system_prompt=WATCHER, name="watcher")
    return watcher.invoke({"messages": [{"role": "user", "content": content}]})["messages"][-1].text


def film(speeds, path):
    """Four seconds of balls that roll at so many pixels a second."""
    with av.open(str(path), "w") as video:
        stream = video.add_stream("mpeg4", rate=12, width=480, height=240)
        for frame in range(48):
            scene = Image.new("RGB", (480, 240), "white")
            pen = ImageDraw.Draw(scene)
            pen.line([(380, 0), (380, 240)], "black", 4)
            for lane, (colour, speed) in enumerate(speeds.items()):
                pen.circle((min(450, 30 + speed * frame / 12), 45 + 75 * lane), 20, colour)
            video.mux(stream.encode(av.VideoFrame.from_image(scene)))
        video.mux(stream.encode())


def write_tasks(folder, count=12):
    folder.mkdir(exist_ok=True)
    chance = random.Random(0)
    with (folder / "tasks.jsonl").open("w") as tasks:
        for number in range(count):
            speeds = [chance.randint(low, low + 15) for low in chance.sample([70, 100, 160], 3)]
            balls = dict(zip(chance.sample(COLOURS, 3), speeds, strict=True))
            film(balls, folder / f"{number}.mp4")
            winner = max(balls, key=balls.get)
            task = {"question": QUESTION, "video": f"{number}.mp4", "answer": winner}
            print(json.dumps(task), file=tasks)


if __name__ == "__main__":
    write_tasks(Path("race-tasks"))
