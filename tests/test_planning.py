"""The planner's quotas and learning, in a world that is made up."""

from collections import Counter
from itertools import groupby

import pytest
from planned_world import World

from misstep.data.attempts import Outcome
from misstep.data.errors import MisstepError
from misstep.data.injections import Injection
from misstep.data.records import Action
from misstep.injector.planning.drafts import Drafts
from misstep.injector.planning.goal import Goal, parse_lengths
from misstep.injector.planning.notes import quota_notes
from misstep.injector.planning.sizes import size_of


def notes(planner):
    return " ".join(quota_notes(planner.quotas))


def is_even(counts, kinds, within=0.2):
    mean = counts.total() / kinds
    return len(counts) == kinds and all(abs(n - mean) <= within * mean for n in counts.values())


def late_ones_stick(plan):
    return 0.25 + 0.15 * plan.step


@pytest.mark.parametrize("blind", [False, True])
@pytest.mark.parametrize("width", [1, 15])
def test_steps_and_modes_are_even_though_late_steps_stick_more(blind, width):
    world = World(sticks=late_ones_stick)
    planner = world.generate(180, blind, width)
    assert world.count("step").total() == 180
    assert is_even(world.count("step"), 6)
    assert is_even(world.count("mode"), 2)
    assert max(world.count("seed_id").values()) == 10
    assert len(world.seeds) <= 24
    assert (world.having(Outcome.SPARE), notes(planner)) == ([], "")


def test_it_learns_which_size_sticks_where_and_the_blind_protocol_does_not():
    def sticks(plan):
        return 0.9 if plan.size == ("large" if plan.step % 2 else "middling") else 0.05

    learning, blind = World(sticks=sticks), World(sticks=sticks)
    learning.generate(180)
    blind.generate(180, blind=True)
    assert learning.tokens < 0.55 * blind.tokens
    assert is_even(Counter(a.injection.size for a in blind.attempts.values()), 3, within=0.25)


def test_a_step_that_never_sticks_is_given_up_reported_and_shared():
    world = World(sticks=lambda plan: plan.step != 2)
    planner = world.generate(200)
    assert len(world.having(Outcome.RECOVERED)) <= 40
    assert is_even(world.count("step"), 5, within=0.1)
    assert "Gave up the quota for c (30% into the run)" in notes(planner)


def test_a_mode_that_never_sticks_is_given_up_and_costs_no_step_its_quota():
    world = World(modes=("R.1", "R.3", "C.1"), sticks=lambda plan: plan.mode != "C.1")
    planner = world.generate(120)
    assert len(world.having(Outcome.RECOVERED)) <= 30
    assert is_even(world.count("step"), 6)
    assert notes(planner).startswith("Gave up the quota for C.1")


def stopping(**more):
    return World(length=lambda plan, steps: plan.step + 1 if plan.mode == "A.4" else steps, **more)


def rambling(**more):
    return World(wording=lambda mode, n: f"The total is {n}." + " So." * (mode == "A.4"), **more)


@pytest.mark.parametrize("make", [stopping, rambling])
def test_a_mode_that_stands_out_appears_but_is_held_back(make):
    world = make(modes=("R.1", "R.3", "A.4"), fits=lambda step, mode: mode != "A.4" or step < 5)
    planner = world.generate(200)
    assert 1 <= world.count("mode")["A.4"] <= 4
    assert len(world.having(Outcome.SPARE)) <= 10
    assert "Held back A.4" in notes(planner)


@pytest.mark.parametrize("make", [stopping, rambling])
def test_a_mode_that_stands_out_is_delivered_when_named_alone(make):
    world = make(modes=("A.4",), fits=lambda step, _: step < 5)
    planner = world.generate(40)
    assert world.count("mode") == {"A.4": 40}
    assert len(world.seeds) <= 12
    assert "since nothing else was left" in notes(planner)


def test_a_strange_word_in_a_formula_stands_out_and_another_value_does_not():
    def wording(mode, value):
        return f"The {'wrong' if mode == 'V.2' else 'total'} is {value}."

    world = World(modes=("R.1", "V.2"), wording=wording, seeds=list("0123"))
    world.generate(100)
    assert world.count("mode") == {"R.1": 98, "V.2": 2}


def test_even_steps_come_before_even_modes():
    world = World(fits=lambda step, mode: mode == "R.1" or step == 5)
    planner = world.generate(120)
    assert is_even(world.count("step"), 6)
    assert "there is less of R.3" in notes(planner)


def test_where_one_agent_speaks_more_no_guess_gains_much():
    world = World(speakers=lambda _: "aaabc")
    planner = world.generate(200)
    steps = world.count("step")
    # Even steps would put `a` 27 points above chance, and even agents would put a step 13 above.
    assert (steps[0] + steps[1] + steps[2]) / 200 - 1 / 3 < 0.12
    assert max(steps.values()) / 200 - 1 / 5 < 0.12
    assert "about 9 points" in notes(planner)


def test_a_small_run_is_spread_and_few_tasks_give_up_to_the_cap():
    many, few, too_few = World(), World(tasks=3), World(tasks=3)
    many.generate(12)
    few.generate(24)
    too_few.generate(24, per_task=5, width=15)
    assert list(many.count("seed_id").values()) == [3] * 4
    assert list(few.count("seed_id").values()) == [8] * 3
    assert list(too_few.count("seed_id").values()) == [5] * 3


def test_lengths_are_even_on_request_and_one_that_never_comes_is_given_up():
    world = World(speakers=lambda task: "abc" if task % 4 else "abcabcab")
    planner = world.generate(90, lengths=parse_lengths("1-4,5-9,10-"))
    assert is_even(Counter(kept.steps for kept in world.having(Outcome.KEPT)), 2, within=0.05)
    assert "Gave up the quota for 10 or more steps, at 0 of 30" in notes(planner)
    assert len(world.seeds) <= 40


def test_a_larger_count_extends_evenly_and_takes_a_spare_before_paying():
    world = World(sticks=late_ones_stick)
    world.generate(30)
    spare = world.having(Outcome.KEPT)[-1].ended(Outcome.SPARE)
    world.attempts[spare.subject] = spare
    world.generate(120)
    assert world.having(Outcome.SPARE) == []
    assert world.count("step").total() == 120
    assert is_even(world.count("step"), 6)
    assert max(world.count("seed_id").values()) == 10


@pytest.mark.parametrize("blind", [False, True])
def test_the_seed_fixes_the_choices(blind):
    first, again, other = World(), World(), World()
    for world, seed in [(first, 1), (again, 1), (other, 2)]:
        world.generate(30, blind, seed=seed)
    assert list(first.attempts) == list(again.attempts) != list(other.attempts)


def test_the_forks_of_a_seed_run_together():
    world = World()
    world.generate(60)
    stretches = list(groupby(attempt.task_id for attempt in world.attempts.values()))
    assert len(stretches) == len(world.seeds)


@pytest.mark.parametrize(
    ("wrong", "size"),
    [
        ("7 x 100 = 701", "under 1%"),
        ("7 x 120 = 840", "under 30%"),
        ("7 x 100 = 7000", "large"),
        ("7 + 100 = 700", "words"),
        ("No idea.", "rewritten"),
    ],
)
def test_an_errors_size_is_that_of_the_first_number_that_changed(wrong, size):
    assert size_of(Action(text=wrong), Action(text="7 x 100 = 700")) == size


@pytest.mark.parametrize("bins", ["short", "5-2", "0-3", "1-5,5-9", "-4", "3-,8"])
def test_bad_lengths_are_refused(bins):
    with pytest.raises(MisstepError, match="--lengths"):
        parse_lengths(bins)


def test_a_cap_below_one_is_refused():
    with pytest.raises(MisstepError, match="--per-task must be at least 1"):
        Goal(5, ("R.1",), per_task=0)


@pytest.mark.parametrize("make", [stopping, rambling])
def test_modes_that_the_user_named_are_even_though_one_stands_out(make):
    world = make(modes=("R.3", "A.4"), fits=lambda step, mode: mode != "A.4" or step < 5)
    planner = world.generate(100, are_named=True)
    assert is_even(world.count("mode"), 2)
    assert "--modes asked for them" in notes(planner)


def test_when_tasks_run_out_a_recovered_action_is_forked_again_before_a_quota_is_passed():
    forks = Counter()

    def sticks(plan):
        forks[plan.key] += 1
        return 1 if plan.step == 1 or forks[plan.key] > 1 else 0

    world = World(speakers=lambda task: "ab", modes=("R.1",), sticks=sticks, tasks=1)
    world.generate(6, per_task=6)
    assert world.count("step") == {0: 3, 1: 3}


def test_a_step_that_few_seeds_offer_does_not_leave_its_share_to_the_easiest():
    world = World(speakers=lambda task: "abcd", sticks=lambda plan: 1 if plan.step == 3 else 0.1)
    world.fits = lambda step, mode: step != 1 or len(world.seeds) == 1
    planner = world.generate(150, per_task=10)
    steps = world.count("step")
    assert max(steps.values()) <= 53
    assert "little left to try" in " ".join(quota_notes(planner.quotas))


def test_refusals_at_other_steps_of_one_role_leave_a_step_that_fitted_open():
    drafts = Drafts("model", is_paid=True)

    def plan(step):
        return Injection(seed_id="s", step=step, mode="R.3", writer="model", draft="1", role="one")

    drafts.finish(plan(2).model_copy(update={"action": Action(text="5")}), Outcome.KEPT)
    for _ in range(9):
        drafts.finish(plan(0), Outcome.UNFIT)
    assert [drafts.is_doubted(plan(step)) for step in range(3)] == [True, True, False]


def test_a_mode_that_was_given_up_is_still_tried_where_it_never_was():
    world = World(speakers=lambda task: "abcd" if task < 8 else "abcde")
    world.sticks = lambda plan: float(plan.mode == "R.1" or plan.step == 4)
    world.modes = ("R.1", "R.3", "A.1", "A.2", "A.3", "A.4")
    world.fits = lambda step, mode: mode == "R.1" or (mode == "R.3" and step > 0)
    world.generate(60, per_task=4)
    assert world.count("mode")["R.3"] > 0
