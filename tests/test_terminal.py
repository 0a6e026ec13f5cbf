import io

import pytest
from rich.console import Console

from misstep import taxonomy
from misstep.data.records import Action, Task
from misstep.data.rows import Label
from misstep.data.transcript import ToolResult, Transcript, Turn
from misstep.taxonomy import load
from misstep.viewer.terminal import beside_seed, plain, steps_of

HOSTILE = "[red]x[/bold] :smile: \x1b]0;title\x07\x9b2J\r\u202e\ud83d"


def shown(renderable):
    console = Console(file=io.StringIO(), width=80, color_system=None)
    console.print(renderable)
    return console.file.getvalue()


def run(*texts, agents=("planner", "solver", "critic"), output="six by seven", **ending):
    result = ToolResult(
        tool="look_up", arguments="{}", output=output, agent=agents[0], after_step=0
    )
    steps = [
        Turn(step=step, agent=agent, action=Action(text=text), results=(result,) * (step == 0))
        for step, (agent, text) in enumerate(zip(agents, texts, strict=False))
    ]
    return Transcript(steps=steps, **ending)


def compared(seed, fork, text="It miscounted."):
    task = Task(id="t", question=f"How many? {text}", answer="42")
    label = Label(agent=fork.steps[1].agent, step=1, mode="R.3", reason=text)
    return shown(beside_seed(seed, fork, task=task, label=label, mode=load().mode(label.mode)))


def test_the_prefix_is_shown_once_and_the_change_is_marked_without_colour():
    seed = run("Multiply them.", "It is 42 in all.", "Agreed.", answer="42")
    fork = run("Multiply them.", "It is 4.2 in all.", error="ValueError: no integer")
    text = compared(seed, fork)
    assert text.count("Multiply them.") == text.count("six by seven") == 1
    [changed] = [line for line in text.splitlines() if "It is [-42-] in all." in line]
    assert "It is {+4.2+} in all." in changed
    for part in ("How many?", taxonomy.load().mode("R.3").name, "Agreed.", "ValueError"):
        assert part in text


def test_a_fork_that_recovered_is_not_said_to_have_failed():
    text = compared(run("Go.", "42", "42", answer="42"), run("Go.", "43", "42", answer="42"))
    assert text.count("Final answer") == 2
    assert "fail" not in text.lower()


def test_a_prefix_that_differs_is_not_passed_off_as_shared():
    text = compared(run("Go.", "42", output="early"), run("Go.", "43", output="late"))
    assert "early" in text and "late" in text


@pytest.mark.parametrize("filler", ["word " * 2000, "line\n" * 2000, "x" * 10_000 + " "])
def test_long_texts_are_shortened_visibly_around_the_change(filler):
    text = compared(run(filler, f"{filler}42 {filler}"), run(filler, f"{filler}43 {filler}"))
    assert "[-42-]" in text and "{+43+}" in text and "characters ...]" in text
    assert len(text.splitlines()) < 60


def test_plain_text_keeps_its_markup_and_spells_out_control_characters():
    assert (
        shown(plain(HOSTILE)) == r"[red]x[/bold] :smile: \x1b]0;title\x07\x9b2J\r\u202e\ud83d" "\n"
    )


def test_no_part_of_a_run_can_reach_the_terminal_as_a_control_code():
    odd = {"agents": (HOSTILE, HOSTILE), "output": HOSTILE}
    seed = run(HOSTILE, HOSTILE, answer=HOSTILE, **odd)
    fork = run(HOSTILE, f"{HOSTILE}\x1b\x07", error=HOSTILE, **odd)
    text = compared(seed, fork, HOSTILE) + shown(steps_of(seed))
    assert text.replace("\n", "").isprintable()


def test_steps_are_listed_under_their_numbers():
    lines = shown(steps_of(run("Go.", "", answer="42"))).splitlines()
    assert [line.rstrip() for line in lines] == [
        "0  planner",
        "   Go.",
        "-> look_up returned",
        "   six by seven",
        "1  solver",
        "   (empty)",
        "Final answer",
        "   42",
    ]
