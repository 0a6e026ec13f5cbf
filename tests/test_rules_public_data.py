"""The rule writers over real messages: GSM8K's solutions and Who&When's agent logs."""

import json
import re
from pathlib import Path

import pytest

from misstep.data.records import Action, Message, Prompt, Task
from misstep.data.transcript import ToolResult, Transcript, Turn
from misstep.injector.rules import MODES, propose
from misstep.injector.writing import Situation

DATA = Path(__file__).parents[2] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason=f"the public data is not at {DATA}")


def gsm8k(count):
    for line in (DATA / "gsm8k" / "test.jsonl").read_text().splitlines()[:count]:
        row = json.loads(line)
        text = re.sub(r"<<.*?>>", "", row["answer"])
        task = Task(id="t", question=row["question"], answer=text.split("#### ")[-1])
        steps = (Turn(step=0, agent="solver", action=Action(text=text)),)
        prompt = Prompt(messages=(Message(role="user", text=task.question),))
        yield Situation(task, Transcript(steps=steps), 0, prompt, ("solver",), frozenset())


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


def wrong_sums(text):
    """Counted without the writers' own parser, over sums of two whole numbers."""
    plain = re.sub(r"[$,]", "", text)
    sums = re.findall(r"[a-z] (\d+) ?([-+*]) ?(\d+) ?= ?(\d+)(?= [a-z]{2}|\.?$)", plain, re.M)
    results = [
        ({"+": int(a) + int(b), "-": int(a) - int(b), "*": int(a) * int(b)}[op], int(c))
        for a, op, b, c in sums
    ]
    return sum(true != stated for true, stated in results)


def test_a_solution_gets_one_wrong_sum_from_r3_and_none_from_r1():
    slipped = 0
    for step in gsm8k(60):
        before = wrong_sums(step.turn.action.text)
        added = [wrong_sums(wrong.action.text) - before for wrong in propose(step, "R.3")]
        assert set(added) <= {0, 1}
        slipped += 1 in added
        assert all(wrong_sums(wrong.action.text) <= before for wrong in propose(step, "R.1"))
    assert slipped >= 20


def test_real_agent_messages_yield_changed_actions_whose_json_still_parses():
    covered = set()
    for step in whowhen(count=8, depth=6):
        for mode in MODES:
            for wrong in propose(step, mode):
                covered.add(mode)
                assert not wrong.action.same_as(step.turn.action)
                if step.turn.action.text.startswith("{"):
                    assert json.loads(wrong.action.text).keys() >= {"next_speaker"}
    assert covered >= {"R.1", "A.1", "A.4", "C.1"}
