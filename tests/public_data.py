"""Real messages as steps of seeds: GSM8K's solutions, HumanEval's code and Who&When's logs."""

import gzip
import json
import re
from pathlib import Path

import pytest
from situations import situation, texts

from misstep.data.records import Action, Message, Prompt, Task
from misstep.data.transcript import ToolResult, Transcript, Turn
from misstep.injector.writing import Situation

DATA = Path(__file__).parents[2] / "shared" / "data"
needs_public_data = pytest.mark.skipif(
    not DATA.is_dir(), reason=f"the public data is not at {DATA}"
)


def gsm8k(count):
    for line in (DATA / "gsm8k" / "test.jsonl").read_text().splitlines()[:count]:
        row = json.loads(line)
        text = re.sub(r"<<.*?>>", "", row["answer"])
        task = Task(id="t", question=row["question"], answer=text.split("#### ")[-1])
        steps = (Turn(step=0, agent="solver", action=Action(text=text)),)
        prompt = Prompt(messages=(Message(role="user", text=task.question),))
        yield Situation(task, Transcript(steps=steps), 0, prompt, ("solver",), frozenset())


def humaneval(count):
    with gzip.open(DATA / "humaneval" / "HumanEval.jsonl.gz", "rt") as lines:
        rows = [json.loads(line) for line in lines]
    for row in rows[:count]:
        task = Task(id=row["task_id"], question=f"Complete this function.\n\n{row['prompt']}")
        text = f"```python\n{(row['prompt'] + row['canonical_solution']).strip()}\n```"
        steps = (Turn(step=0, agent="coder", action=Action(text=text)),)
        prompt = Prompt(messages=(Message(role="user", text=task.question),))
        yield Situation(task, Transcript(steps=steps), 0, prompt, ("coder",), frozenset())


def logged_turns(history):
    """Each agent message as a turn, with a terminal's output as the result of the one before."""
    turns = []
    for entry in history[1:]:
        agent, text = entry.get("name") or entry["role"].split(" (")[0], entry["content"]
        if agent == "Computer_terminal" and turns and text.startswith("exitcode"):
            ran = ToolResult(tool="code", arguments="", output=text, agent=agent, after_step=0)
            turns[-1] = turns[-1].model_copy(update={"results": (ran,)})
        elif agent != "Computer_terminal" and not text.startswith("Next speaker"):
            action = Action(text=text.removeprefix("Updated Ledger:\n"))
            turns.append(Turn(step=len(turns), agent=agent, action=action))
    return turns


def whowhen(count, depth):
    for folder in ("Algorithm-Generated", "Hand-Crafted"):
        for path in sorted((DATA / "whowhen" / folder).glob("*.json"))[:count]:
            row = json.loads(path.read_text())
            turns = logged_turns(row["history"])
            task = Task(id=path.name, question=row["question"], answer=str(row["ground_truth"]))
            agents = tuple(dict.fromkeys(turn.agent for turn in turns))
            messages = [Message(role="user", text=row["history"][0]["content"])]
            for turn in turns[:depth]:
                asked = list(messages)
                is_ledger = '"next_speaker"' in turn.action.text
                if is_ledger:
                    names = "Assistant, ComputerTerminal, FileSurfer, WebSurfer"
                    asked.append(Message(role="user", text=f"Who is next? (select from: {names})"))
                prompt, seed = Prompt(messages=tuple(asked)), Transcript(steps=tuple(turns))
                # A surfer's message is what its browser showed, and no model's words.
                if not turn.agent.endswith("Surfer"):
                    yield Situation(task, seed, turn.step, prompt, agents, frozenset())
                if not is_ledger:
                    messages.append(Message(role="user", text=turn.action.text, name=turn.agent))
                    messages += [Message(role="user", text=r.output) for r in turn.results]


def reviews(count):
    """A reviewer goes through GSM8K's solution again, and approves it."""
    for step in gsm8k(count):
        solution, answer = step.turn.action.text, step.task.answer
        working = solution.partition("\n####")[0]
        check = f"{working}\n\nThe solution is correct. The answer is {answer}."
        yield situation(step.task.question, [("a", solution), ("reviewer", check)], answer=answer)


def debates(count):
    """A peer offers GSM8K's solution with a slip in it, and the solver repeats its own."""
    for step in gsm8k(count):
        own = ("solver", step.turn.action.text)
        for slip in texts(step, "R.3")[:1]:
            yield situation(step.task.question, [own, ("peer", slip), own], answer=step.task.answer)
