"""A label needs evidence. Each team here is scripted to set one trap."""

import itertools
import re
from dataclasses import replace

import pytest
from simulated_model import completion

from misstep import grading
from misstep.data.injections import Injection
from misstep.data.proofs import Course
from misstep.data.records import Action, Task, ToolCall, Usage
from misstep.data.tape import Crash, Step, Tape, ToolRun
from misstep.data.transcript import Transcript
from misstep.injector import forking, seeding
from misstep.injector.candidates import obstacle
from misstep.injector.certification import soundness
from misstep.injector.certification.endings import ending
from misstep.injector.certification.following import Follower
from misstep.injector.certification.retakes import RetakeYield
from misstep.injector.certification.sums import is_passed_on
from misstep.injector.summary import summarise
from misstep.replay.jobs import Result

SUM = "Start with 40. Add 17, then add 25. What is the total?"
QUIZ = "Which is a metal?\nA) Argon\nB) Cobalt\nC) Neon\nD) Xenon"


def last_number(heard):
    return int(re.findall(r"\d+", heard)[-1])


def adds(amount):
    return lambda heard: f"{last_number(heard)} + {amount} = {last_number(heard) + amount}"


def in_turn(*replies):
    """These replies, and then the last for ever. Each is text, or a function of what was heard."""
    left = itertools.chain(replies, itertools.repeat(replies[-1]))

    def reply(heard):
        said = next(left)
        return said(heard) if callable(said) else said

    return reply


def reports(heard):
    return f"The total is {last_number(heard)}."


class Team:
    def __init__(self, bench, question, answer, fields=(), **agents):
        self.bench, self.agents = bench, agents
        bench.model.fault = self._answer
        given = {"program": "traps.py:team", "agents": list(agents), **dict(fields)}
        task = bench.add(Task(id="trap", question=question, answer=answer, fields=given))
        self.seed = bench.wait(seeding.record(bench.lab, task))
        assert self.seed.outcome == "seed", self.seed.detail
        bench.model.requests.clear()

    def _answer(self, request):
        name, heard = (message["content"] for message in request["messages"])
        said = self.agents[name]
        return 200, completion(said(heard) if callable(said) else said)

    def fork(self, step, text, mode="R.3", **how):
        wrong = Action(text=text)
        plan = Injection(seed_id=self.seed.id, step=step, mode=mode, action=wrong, writer="test")
        return self.bench.wait(forking.fork(self.bench.lab, plan, **how))

    @property
    def calls(self):
        return len(self.bench.model.requests)


def relay(bench, **changes):
    agents = {"first": "40 + 17 = 57", "second": adds(25), "reporter": reports}
    return Team(bench, SUM, "82", **{**agents, **changes})


def trace(bench):
    (only,) = bench.lab.store.traces()
    return only


def test_a_value_that_is_followed_to_the_answer_needs_no_further_run(bench):
    team = relay(bench)
    assert (team.fork(0, "40 + 17 = 67").outcome, team.calls) == ("kept", 2)
    row = trace(bench)
    assert (row.protocol, row.evidence[0]) == (
        "certified",
        "the wrong value was followed to the answer",
    )
    assert 0 < row.doubt == summarise(bench.lab, 1, None, []).doubt < 0.01


def checked_relay(bench, second):
    agents = {"first": "40 + 17 = 57", "checker": "It comes to 57.", "second": second}
    return Team(bench, SUM, "82", **agents, reporter=reports)


def test_a_fork_is_stopped_once_it_has_recovered(bench):
    team = checked_relay(bench, adds(25))
    assert (team.fork(0, "40 + 17 = 67").outcome, team.calls) == ("recovered", 1)


def test_a_step_that_would_cost_the_fork_is_asked_again_and_the_row_says_so(bench):
    checker = in_turn("It comes to 57.", "It comes to 57.", "It comes to 67.")
    second = in_turn(adds(25), "67 + 25 = 95", adds(25))
    team = Team(
        bench, SUM, "82", first="40 + 17 = 57", checker=checker, second=second, reporter=reports
    )
    attempt = team.fork(0, "40 + 17 = 67", retakes=True)
    assert (attempt.outcome, attempt.proof.retakes, team.calls) == (
        "kept",
        ("checker", "second"),
        5,
    )
    row = trace(bench)
    said = [step.action.text for step in row.transcript.steps[1:]]
    assert said == ["It comes to 67.", "67 + 25 = 92", "The total is 92."]
    assert "2 later replies were turned down and asked for again" in row.evidence


def test_an_agent_that_always_recovers_is_soon_not_asked_again(bench):
    team, calls = checked_relay(bench, adds(25)), []
    for wrong in range(58, 64):
        before = team.calls
        assert team.fork(0, f"40 + 17 = {wrong}", retakes=True).outcome == "recovered"
        calls.append(team.calls - before)
    assert (calls[0], calls[-1]) == (4, 1)


def test_retakes_that_were_given_up_get_another_chance_after_a_rest():
    yields = RetakeYield()
    yields.note(["clerk"] * 12, paid_off=False)
    rested = []
    for _ in range(41):
        rested.append(yields.futile)
        yields.note([], paid_off=True)
    assert rested == [{"clerk"}] * 40 + [set()]


@pytest.mark.parametrize(("protocol", "kept"), [("certified", False), ("published", True)])
def test_a_slip_after_a_recovery_is_a_label_only_under_the_published_protocol(
    bench, monkeypatch, protocol, kept
):
    # The slip is as large as the injected one, so it ends in the same wrong answer.
    team = checked_relay(bench, in_turn(adds(25), "57 + 25 = 92"))
    monkeypatch.setattr(
        bench.lab, "settings", bench.lab.settings.model_copy(update={"protocol": protocol})
    )
    monkeypatch.setattr(bench.lab.ledger.experience.stopping, "is_due", lambda: True)
    assert team.fork(0, "40 + 17 = 67").outcome == ("kept" if kept else "own_slip")
    assert team.calls == 3
    summary = summarise(bench.lab, 1, None, [])
    assert (summary.uncertified, summary.uncertain) == ((1, {}) if kept else (0, {"R.3": 1}))


def test_a_harmless_edit_that_sets_off_a_habit_is_no_label(bench):
    def touchy(heard):
        return "The total is 82." if heard.endswith("57, in 3 boxes.") else "The total is 28."

    team = Team(bench, SUM, "82", first="I have 57, in 3 boxes.", reporter=touchy)
    attempt = team.fork(0, "I have 57, in 4 boxes.", "R.1")
    assert attempt.outcome == "unproven"
    assert [(c.is_placebo, bool(c.ending)) for c in attempt.proof.controls[:1]] == [(True, True)]


def test_a_lucky_seed_of_a_team_that_fails_anyway_gives_no_label(bench):
    team = Team(
        bench, "Is 57 prime?", "no", first="It is 3 times 19.", judge=in_turn("No.", "Yes.")
    )
    attempt = team.fork(0, "It is hard to factor.", "C.2")
    assert (attempt.outcome, attempt.proof.course) == ("unproven", "unknown")


def test_a_two_way_answer_takes_more_runs_or_leaves_more_doubt(bench):
    def runs(question, answer, right, wrong):
        bench.reset()
        judge = lambda heard: right if "3 times 19" in heard else wrong  # noqa: E731
        team = Team(bench, question, answer, first="It is 3 times 19.", judge=judge)
        assert team.fork(0, "It is hard to factor.", "C.2").outcome == "kept"
        return team.calls, trace(bench).doubt

    assert runs("Is 57 prime?", "no", "No.", "Yes.") > runs("Factor 57.", "19", "19", "57")


def test_a_pick_that_everyone_gave_up_is_not_the_cause_of_the_same_wrong_pick(bench):
    def ann(heard):
        return "My answer is B) Cobalt."

    judge = in_turn("The answer is B.", "The answer is C.")
    team = Team(bench, QUIZ, "B", ann=ann, ben=ann, judge=judge)
    seed = bench.tape(team.seed)
    steps = [*seed.steps[:2], seed.steps[0].model_copy(update={"index": 2}), seed.steps[2]]
    seed = seed.model_copy(update={"steps": tuple(steps)})
    wrong = Action(text="My answer is C) Neon.")
    steps = [steps[0].model_copy(update={"action": wrong}), *steps[1:3]]
    steps.append(seed.steps[3].model_copy(update={"action": Action(text="The answer is C.")}))
    fork = seed.model_copy(update={"steps": tuple(steps), "answer": "The answer is C."})
    assert Follower(QUIZ, 0, frozenset()).course(seed, fork) == Course.REJOINED


def debate(bench, judge):
    def ben(heard):
        return "My answer is C) Neon." if "is C) Neon" in heard else "My answer is B) Cobalt."

    return Team(bench, QUIZ, "B", ann="My answer is B) Cobalt.", ben=ben, judge=judge)


def test_an_option_that_is_passed_on_needs_a_control_and_no_repeat(bench):
    team = debate(bench, lambda heard: f"The answer is {re.findall('is (.)[)]', heard)[-1]}.")
    attempt = team.fork(0, "My answer is C) Neon.", "R.1")
    assert (attempt.outcome, attempt.proof.repeats) == ("kept", ())
    assert trace(bench).evidence[0] == "the wrong option was passed on to the answer"
    assert "1 of 1 controls succeed" in trace(bench).evidence


def test_a_judge_who_is_seldom_swayed_has_more_likely_slipped_onto_the_same_option(bench):
    judge = in_turn(*["The answer is B."] * 7, "The answer is C.", "The answer is B.")
    team = debate(bench, judge)
    attempts = [team.fork(1, f"{'Hm. ' * n}My answer is C) Neon.", "R.1") for n in range(7)]
    assert [a.outcome for a in attempts] == ["recovered"] * 6 + ["unproven"]
    assert attempts[-1].proof.course == "held"


def test_an_option_that_a_control_ends_on_too_is_no_label(bench):
    team = debate(bench, in_turn("The answer is B.", "The answer is C."))
    assert team.fork(0, "My answer is C) Neon.", "R.1").outcome == "unproven"


def test_at_temperature_zero_repeats_and_controls_are_made_to_vary(bench):
    def judge(heard):
        return "19" if "3 times 19" in heard else "57"

    team = Team(
        bench, "Factor 57.", "19", {"temperature": 0}, first="It is 3 times 19.", judge=judge
    )
    assert team.fork(0, "It is hard to factor.", "C.2").outcome == "kept"
    own, *further = (request["temperature"] for request in bench.model.requests)
    assert own == 0 < min(further)


def test_an_error_whose_outcomes_vary_is_kept_on_counts(bench):
    topics = (f"The mill was built in {year}." for year in itertools.count(1700))
    reporter = lambda heard: "It is 84 km." if "river" in heard[30:] else next(topics)  # noqa: E731
    team = Team(
        bench,
        "How long is the Arle, in km?  ",
        "84",
        first="I will measure the river.",
        reporter=reporter,
    )
    attempts = [
        team.fork(0, f"I will look at the {place}.", "PL.2") for place in ("mill", "inn", "fair")
    ]
    kept = [attempt for attempt in attempts if attempt.outcome == "kept"]
    assert kept
    assert all(attempt.proof.ending not in attempt.proof.repeats for attempt in kept)


def test_an_answer_that_only_our_grader_trips_on_is_no_format_error(bench, monkeypatch):
    team = relay(bench)
    run = bench.lab.run

    async def strictly(job, **options):
        result = await run(job, **options)
        return Result(**{**vars(result), "right": result.right and "**" not in result.tape.answer})

    monkeypatch.setattr(bench.lab, "run", strictly)
    assert team.fork(2, "The total is **82**", "A.3").outcome == "ungraded"


def test_when_following_is_overturned_forks_and_controls_take_over(bench, monkeypatch):
    # From its second run on, this agent slips by just as much as the injections below.
    team = relay(bench, second=in_turn(adds(25), "The sum is 92."))
    following = bench.lab.ledger.experience.following
    monkeypatch.setattr(following, "is_due", lambda: True)
    outcomes = [team.fork(0, f"{said} 40 + 17 = 67").outcome for said in ("So", "Then", "Now")]
    assert (outcomes, following.is_trusted) == (["unproven"] * 3, False)
    assert "took over" in " ".join(summarise(bench.lab, 1, None, []).notes)


def test_a_habit_that_ends_alike_elsewhere_does_not_overturn_following(bench, monkeypatch):
    habit = lambda heard: "57 + 25 = 92" if heard.endswith("57") else adds(25)(heard)  # noqa: E731
    team = relay(bench, second=in_turn(adds(25), habit))
    monkeypatch.setattr(bench.lab.ledger.experience.following, "is_due", lambda: True)
    proof = team.fork(0, "40 + 17 = 67").proof
    assert (proof.controls[0].ending, proof.upheld) == (proof.ending, True)


@pytest.mark.parametrize(
    ("first", "checker"),
    [
        (in_turn("40 + 17 = 67"), "That is wrong. It comes to 57."),
        (in_turn("40 + 17 = 67", "40 + 17 = 57"), "It comes to 57."),
    ],
    ids=["a habit that is called out", "a slip that is mended in silence"],
)
def test_no_step_is_injected_while_a_slip_of_the_seeds_own_stands(bench, first, checker):
    agents = {"first": first, "relay": reports, "checker": checker, "second": adds(25)}
    team = Team(bench, SUM, "82", **agents, reporter=reports)
    seed = bench.wait(soundness.screen(bench.lab, team.seed))
    assert seed.unsound == (0, 1, 2)
    tape = bench.tape(seed)
    assert "corrected" in obstacle(bench.lab, seed.id, tape, tape.steps[1])


def test_a_seed_whose_sums_lead_to_its_answer_is_cleared_for_nothing(bench):
    team = relay(bench)
    assert (bench.wait(soundness.screen(bench.lab, team.seed)).unsound, team.calls) == ((), 0)


def run_of(*said, answer=None, crash=None):
    """Each step is text, or a call's amount with the tool's result."""
    steps, tools = [], []
    for at, each in enumerate(said):
        place = {"agent": "clerk", "branch": "", "started": at, "finished": at}
        action = Action(text=each) if isinstance(each, str) else None
        if not action:
            call = ToolCall(id="", name="post", arguments=f'{{"amount": {each[0]}}}')
            action = Action(tool_calls=(call,))
            tools.append(ToolRun(**place, name="post", arguments="", step=at, output=each[1]))
        raw = {"model": "", "usage": Usage(), "wire": "", "request": "", "reply": ""}
        steps.append(Step(**place, **raw, index=at, origin="live", action=action))
    return Tape(steps=steps, tools=tools, answer=answer or str(said[-1]), crash=crash)


BOOK = run_of((30, "Balance 130"), (30, "Balance 160"), (45, "Balance 205"), "It is 205.")


@pytest.mark.parametrize(
    ("fork", "course"),
    [
        ([(40, "Balance 140"), (30, "Balance 170"), (45, "Balance 215"), "It is 215."], "carried"),
        ([(40, "Balance 140"), (30, "Balance 170"), (54, "Balance 224"), "It is 224."], "unknown"),
        ([(40, "Balance 140"), (20, "Balance 160"), (55, "Balance 215"), "It is 215."], "unknown"),
        (
            [
                (40, "Balance 140"),
                (30, "Balance 170"),
                (45, "Balance 215"),
                (10, "Balance 205"),
                "It is 215.",
            ],
            "unknown",
        ),
    ],
)
def test_a_wrong_argument_is_followed_through_a_tools_state(fork, course):
    follower = Follower("Post 30, 30 and 45 to 100.", 0, frozenset({"post"}))
    assert follower.course(BOOK, run_of(*fork)) == course


def test_a_look_at_the_state_at_another_time_leaves_the_value_followed():
    def looking(at, *said):
        run = run_of(*said[:at], (0, ""), *said[at:])
        look = Action(tool_calls=(ToolCall(id="", name="look", arguments="{}"),))
        steps = [s.model_copy(update={"action": look}) if s.index == at else s for s in run.steps]
        return run.model_copy(update={"steps": steps})

    seed = looking(1, (30, "Balance 130"), (45, "Balance 175"), "It is 175.")
    fork = looking(2, (40, "Balance 140"), (45, "Balance 185"), "It is 185.")
    follower = Follower("Post 30 and 45 to 100.", 0, frozenset({"post"}))
    assert follower.course(seed, fork) == follower.course(fork, seed) == Course.CARRIED


def test_a_fork_need_not_repeat_a_later_slip_of_its_seed():
    seed = run_of("40 + 17 = 57", "57 + 25 = 81", "No, it is 82.", "82 * 2 = 164", "It is 164.")
    fork = run_of("40 + 17 = 67", "67 + 25 = 92", "Yes, it is 92.", "92 * 2 = 184", "It is 184.")
    follower = Follower("Add 40, 17 and 25, and multiply by 2.", 0, frozenset(), "164")
    assert follower.course(seed, fork) != Course.CARRIED
    assert replace(follower, unsound=frozenset({1, 2})).course(seed, fork) == Course.CARRIED


@pytest.mark.parametrize(("second", "course"), [(30, "carried"), (31, "unknown")])
def test_where_the_state_is_graded_the_only_changed_write_is_the_cause(second, course):
    fork = run_of((40, "ok"), (second, "ok"), (45, "ok"), "All done.")
    follower = Follower("Post 30, 30 and 45.", 0, frozenset({"post"}), graded="state")
    assert follower.course(BOOK, fork) == course


@pytest.mark.parametrize(
    ("tool", "mends"),
    [("undo_post", True), ("reverse_entry", True), ("reverse_geocode", False), ("prefix", False)],
)
def test_a_tool_is_a_repair_only_if_its_name_says_so(tool, mends):
    assert bool(soundness._MENDING_TOOL.search(tool)) == mends


def test_loops_are_compared_by_cycle_crashes_by_place_and_code_by_its_tests():
    def ended(*said, how="", **more):
        return ending(Result(run_of(*said, **more), right=False, how_wrong=how), "?")

    limit = Crash(type="Limit", message="", place="a.py:1")
    assert ended(*"abababa", crash=limit) == ended(*"xababab", crash=limit)
    assert ended(*"abababa", crash=limit) != ended(*"acacaca", crash=limit)
    crashes = [Crash(type="KeyError", message=m, place=p) for m, p in ("a1", "b1", "a2")]
    one, same, other = (ended("x", crash=crash) for crash in crashes)
    assert one == same != other

    def failing(*tests):
        task, run = Task(id="", question="?"), Transcript(steps=())
        return grading.assess(lambda *_: (False, set(tests)), task, None, run)[1]

    assert ended("def f(): 1", how=failing("t1", "t2")) == ended(
        "def g(): 2", how=failing("t2", "t1")
    )
    assert ended("def f(): 1", how=failing("t1")) != ended("def f(): 1", how=failing("t2"))


@pytest.mark.parametrize(
    ("question", "reference", "seed", "fork"),
    [
        (
            "Which is further north, Malmo or Rome?",
            "Malmo",
            ["Malmo is at 57.", "It is 57 against 41: Malmo"],
            ["Malmo is at 67.", "It is 67 against 41: Rome"],
        ),
        (SUM, "82", ["57 boxes", "57 + 25 = 82 boxes"], ["57 crates", "57 + 25 = 28 crates"]),
        (SUM, "82", ["57, in 3 boxes", "57 + 25 = 82"], ["57, in 4 boxes", "57 + 25 = 83"]),
    ],
    ids=["a number that is not graded", "a name that is not graded", "a slip of the same size"],
)
def test_a_wrong_value_that_is_not_what_failed_the_run_is_not_followed(
    question, reference, seed, fork
):
    course = Follower(question, 0, frozenset(), reference).course(run_of(*seed), run_of(*fork))
    assert course in (Course.UNKNOWN, Course.UNTAKEN)


@pytest.mark.parametrize(
    ("checker", "course"),
    [("Checked: 620.", True), ("Checked: 600.", False), ("Corrected: 620.", False)],
    ids=["passed on", "a slip the other way", "a slip onto the same value"],
)
def test_a_checker_who_works_it_out_anew_carries_nothing(checker, course):
    seed = run_of("500 + 40 = 540", "540 + 70 = 610", "Checked: 610.", "610 + 33 = 643")
    given = last_number(checker)
    fork = run_of("500 + 40 = 550", "550 + 70 = 620", checker, f"{given} + 33 = {given + 33}")
    follower = Follower("Start at 500. Add 40, 70, 33.", 0, frozenset(), "643")
    assert (follower.course(seed, fork) == Course.CARRIED) == course


@pytest.mark.parametrize(
    ("later", "follows"),
    [((410, 420), True), ((410, 400), False), ((60, 50), True), ((120, 150), True)],
    ids=["added to", "the other way", "taken from 100", "times 3"],
)
def test_a_value_must_move_as_the_seeds_own_sum_would_move_it(later, follows):
    assert is_passed_on((40, 50), later, (), {100, 3}) == follows


def test_a_call_that_is_left_out_or_that_mends_in_silence_ends_the_following():
    follower = Follower("Post 31, 32 and 45.", 0, frozenset({"post"}))
    seed = run_of((31, "ok"), (32, "ok"), (45, "Total 108"), "It is 108.")
    skipping = run_of((41, "ok"), (45, "Total 86"), "It is 86.")
    assert follower.course(seed, skipping) != Course.CARRIED
    assert follower.has_recovered(seed, run_of((41, "ok"), (32, "ok"), (45, "ok"), (31, "ok")))


def test_results_about_other_things_do_not_show_that_a_state_was_mended():
    seed = run_of((31, "Bolts: 131"), (32, "Nuts: 52"), (45, "Pins: 65"), (20, "Rods: 27"), "275")
    fork = run_of((41, "Bolts: 141"), (32, "Nuts: 52"), (45, "Pins: 65"), (20, "Rods: 27"))
    assert not Follower("Add 31, 32, 45 and 20.", 0, frozenset({"post"})).has_recovered(seed, fork)


def test_when_stopped_forks_would_have_failed_none_is_stopped(bench, monkeypatch):
    # The checker repeats the right value, but the next agent goes on with the first one's.
    def second(heard):
        return adds(25)(heard.splitlines()[1])

    team, stopping = checked_relay(bench, second), bench.lab.ledger.experience.stopping
    monkeypatch.setattr(stopping, "is_due", lambda: True)
    outcomes = [team.fork(0, f"40 + 17 = {wrong}").outcome for wrong in range(58, 64)]
    assert (outcomes, stopping.is_trusted) == (["kept"] * 6, False)
    assert "none is stopped" in " ".join(summarise(bench.lab, 1, None, []).notes)


def test_a_fork_that_leaves_out_a_later_call_did_something_new():
    seed, fork = run_of("Refund due.", (17, "ok"), "Done."), run_of("A refund is due.", "Done.")
    assert Follower("Refund me.", 0, frozenset({"post"}), graded="state").course(seed, fork) == (
        Course.UNKNOWN
    )


def test_a_sum_that_is_plainly_wrong_is_a_slip_of_the_seed_however_often_it_recurs():
    seed = run_of("40 + 17 = 58", "It is 57.", "57 + 25 = 82, and 2 + 3 * 4 = 14.", "It is 82.")
    assert soundness._Reading(SUM, seed).plain_mistakes() == {0: 1}


def test_the_number_of_a_list_item_is_no_value_coming_back():
    plan = "1. Count.\n2. Add.\n3. Report."
    seed, fork = run_of("12 / 4 = 3", plan, "It is 3."), run_of("12 / 4 = 5", plan)
    assert not Follower("What is 12 / 4?", 0, frozenset()).has_recovered(seed, fork)


def test_ordinary_words_do_not_make_a_seed_unsound(bench):
    second = "1. I checked 57 for errors.\n2. With the fixed fee of 25, that is 82."
    team = relay(bench, first="1. Add.\n2. 40 + 17 = 57", second=second)
    assert bench.wait(soundness.screen(bench.lab, team.seed)).unsound == ()


def test_a_call_that_mends_an_earlier_one_shows_a_slip_that_nothing_else_does():
    seed = run_of((30, "ok"), (45, "ok"), (20, "ok"), (45, "ok"), "It is 95.")
    amend = Action(tool_calls=(ToolCall(id="", name="amend_line", arguments='{"amount": 45}'),))
    steps = [s.model_copy(update={"action": amend}) if s.index == 3 else s for s in seed.steps]
    reading = soundness._Reading("Post 30, 45 and 20.", seed.model_copy(update={"steps": steps}))
    assert (reading.plain_mistakes(), reading.unexplained_repairs(set())) == ({}, {1: 3})
