"""The marking of the benchmark with planted truth, on runs whose truth is plain."""

import json
import random
import sys
from pathlib import Path

import pytest

from misstep.data.records import Action

sys.path.append(str(Path(__file__).parent.parent / "benchmarks"))

from planted.debate.model import Motion
from planted.marking import Mark, mark, with_action
from planted.relay.roles import ROLES
from planted.simulation import Proneness, Step
from planted.teams import TEAMS

WEEK = (
    "A depot starts the week with 100 crates. On Monday it receives 20 more. On Tuesday it ships "
    "30. On Wednesday its stock grows to 3 times the size. On Thursday it receives 5 more. "
    "On Friday it ships 75. How many crates does it have after Friday?"
)
ACCOUNT = "An account opens with a balance of 100.\n1. deposit 10\n2. payment 5\n3. deposit 7"


def relay(counts):
    """A star marks a slip of the agent's own."""
    return [
        Step(place, f"The depot has {count.strip('*')} crates.", slip="*" in count)
        for place, count in enumerate(counts.split())
    ]


@pytest.mark.parametrize(
    ("counts", "labelled", "expected"),
    [
        ("120 91 91 273 278 278 203 203", 1, Mark.RIGHT),
        ("120 91 91 273 288* 288 213 213", 1, Mark.FURTHER_SLIP),
        ("121* 91 90 271 276 276 201 201", 3, Mark.RIGHT),
        ("120 90 90 270", 3, Mark.RIGHT),
        ("121* 95 95 285 290 290 215 215", 1, Mark.EARLIER_SLIP),
        ("120 91 90 270 285* 285 210 210", 1, Mark.CORRECTED),
        ("120 90 90 280* 285 285 210 210", 1, Mark.HARMLESS),
        ("120 91* 91 273 278 278 203 203", 1, Mark.OWN_SLIP),
    ],
)
def test_relay(counts, labelled, expected):
    assert mark(TEAMS["relay"], WEEK, relay(counts), labelled) == expected


def write(amount, slip=False, **line):
    entry = {**line, "kind": "deposit" if amount > 0 else "payment", "amount": abs(amount)}
    return Step(0, call=("amend_line" if line else "post_entry", json.dumps(entry)), slip=slip)


def close(balance, slip=False):
    return Step(0, f"The closing balance is {balance}.", slip=slip)


UNKNOWN_TOOL = Step(0, call=("add_entry", "{}"))


@pytest.mark.parametrize(
    ("steps", "labelled", "expected"),
    [
        ([write(10), write(-6), write(7), close(111)], 1, Mark.RIGHT),
        ([write(10), close(110)], 1, Mark.RIGHT),
        ([write(11, True), write(10, line=1), write(5), write(7), close(122)], 2, Mark.RIGHT),
        (
            [write(11), write(5, True), write(-5, line=2), write(7), close(113)],
            0,
            Mark.FURTHER_SLIP,
        ),
        (
            [write(11, True), write(5), write(10, line=1), write(7), close(122)],
            1,
            Mark.EARLIER_SLIP,
        ),
        ([write(11), write(5, True), write(10, line=1), write(7), close(122)], 0, Mark.CORRECTED),
        ([UNKNOWN_TOOL, write(10), write(-5), write(7), close(121, True)], 0, Mark.HARMLESS),
    ],
)
def test_ledger(steps, labelled, expected):
    assert mark(TEAMS["ledger"], ACCOUNT, steps, labelled) == expected


@pytest.mark.parametrize(
    ("picks", "labelled", "expected"),
    [
        ("x x r r x x x", 0, Mark.RIGHT),
        ("x r y* x x y x", 0, Mark.FURTHER_SLIP),
        ("x r y* x y y y", 0, Mark.BYPASSED),
        ("x r r r r r x*", 0, Mark.CORRECTED),
        ("x r r x r r x*", 0, Mark.BYPASSED),
        ("x* r r x x x x", 4, Mark.EARLIER_SLIP),
        ("x* r r r r r y", 6, Mark.RIGHT),
    ],
)
def test_debate(picks, labelled, expected):
    question, right = TEAMS["debate"].task(random.Random(0))
    wrong = sorted(Motion(question).options.keys() - {right})
    letters = {"r": right, "x": wrong[0], "y": wrong[1]}
    steps = [Step(0, f"I pick {letters[pick[0]]}.", slip="*" in pick) for pick in picks.split()]
    assert mark(TEAMS["debate"], question, steps, labelled) == expected


def test_an_injected_action_keeps_only_a_slip_that_it_repeats():
    slipped = Step(0, "The depot has 91 crates.", slip=True)
    assert with_action(slipped, Action(text="It holds 91.")).slip
    assert not with_action(slipped, Action(text="It holds 95.")).slip


def test_the_relay_logs_exactly_the_slips_that_its_words_show():
    team, chance, slips = TEAMS["relay"], random.Random(0), 0
    for task in team.tasks(40):
        steps = []
        for name in ROLES:
            texts = [f"You are the {name}.", task["question"], *(step.text for step in steps)]
            steps.append(team.act([{"content": text} for text in texts], 0.1, chance))
        for step, errors in zip(steps, team.standing(task["question"], steps), strict=True):
            assert (step.place in errors) == (step.slip and bool(errors))
            assert not (step.recovery and errors)
            slips += step.slip
        assert (f"is {task['answer']} " in steps[-1].text) == (not errors)
    assert slips > 10


def test_slip_rates_run_from_nothing_to_twice_the_mean():
    rates = [Proneness.of(str(number), 0.03, [0]).rate for number in range(1000)]
    assert min(rates) < 0.001 and 0.059 < max(rates) <= 0.06
    assert sum(rates) / len(rates) == pytest.approx(0.03, abs=0.002)
