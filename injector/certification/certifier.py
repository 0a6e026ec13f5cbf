"""Takes the cheapest evidence that settles whether a wrong action is what failed a fork."""

from dataclasses import dataclass, field, replace

from misstep.data.attempts import Attempt, Outcome
from misstep.data.proofs import Control, Course, Proof
from misstep.data.records import Action
from misstep.data.tape import Tape
from misstep.grading import BUILT_IN
from misstep.injector.certification import odds
from misstep.injector.certification.endings import ending, is_closed
from misstep.injector.certification.following import Follower
from misstep.injector.certification.turns import numbers, options, words
from misstep.injector.lab import Lab
from misstep.replay.jobs import Result, Swap

MOST_DOUBT = 0.015
_MOST_RUNS = 6
_CHEAP = {
    Course.DIRECT: "no later step did anything new",
    Course.CARRIED: "the wrong value was followed to the answer",
}


@dataclass(frozen=True)
class Finding:
    outcome: Outcome
    detail: str = ""
    evidence: list[str] = field(default_factory=list)


class Case:
    """One injection, from its first fork to a verdict."""

    def __init__(self, lab: Lab, attempt: Attempt, seed: Tape) -> None:
        assert attempt.injection and attempt.injection.action
        self._lab, self._attempt, self._seed = lab, attempt, seed
        self._injection, self._experience = attempt.injection, lab.ledger.experience
        self._question = lab.tasks[attempt.task_id].question
        stateful = frozenset(name for name in lab.ledger.tools if not lab.gate.is_pure(name))
        self._reference = lab.tasks[attempt.task_id].answer
        self._follower = Follower(self._question, self._injection.step, stateful, self._reference)
        self._swap = Swap(self._injection.step, attempt.injection.action)
        self.proof = Proof()
        self._endings_after_recovery: list[str | None] = []
        self.better: Result | None = None
        """A further fork that shows the cause more plainly than the first, and takes its place."""

    async def first_fork(self) -> Result:
        lab, stopping = self._lab, self._experience.stopping
        # A run cut short costs its process, where runs share state.
        stops = stopping.is_trusted and not lab.workers.isolation
        is_checked = stops and stopping.is_due()
        stop_when = self._follower.has_recovered if stops and not is_checked else None
        job = lab.job(self._attempt, tape=self._seed, swap=self._swap, stop_when=stop_when)
        result = await lab.run(job)
        if result.halt:
            return result
        course = Course.UNKNOWN if result.right else self._follower.course(self._seed, result.tape)
        would_stop = is_checked and self._would_have_stopped(result.tape)
        self.proof = Proof(
            course=course,
            ending=ending(result, self._question, self._reference),
            live_steps=len(result.tape.steps) - self._injection.step - 1,
            upheld=bool(result.right or course == Course.REJOINED) if would_stop else None,
        )
        return result

    def objection(self, failed: Tape) -> Finding | None:
        """What rules a failed fork out at no cost."""
        if self.proof.course == Course.REJOINED:
            return Finding(Outcome.OWN_SLIP, "The right value came back before the run failed.")
        ours, theirs = failed.answer or "", self._seed.answer or ""
        is_reformatted = numbers(ours) == numbers(theirs) and words(ours) == words(theirs)
        is_ours = self._lab.settings.grader.name in BUILT_IN
        breaks = self._lab.settings.taxonomy.mode(self._injection.mode).breaks
        if is_ours and is_reformatted and breaks == "form" and not failed.crash:
            return Finding(Outcome.UNGRADED, "The answer is the seed's, in another form.")
        return None

    @property
    def is_cheap(self) -> bool:
        return self._is_settled_by(self.proof.course)

    async def weigh(self) -> Finding:
        course, following = self.proof.course, self._experience.following
        is_murky = course == Course.UNKNOWN or (
            course == Course.HELD and not options(self._question)
        )
        if is_murky and self._experience.is_mostly_followed(self._injection):
            return Finding(Outcome.UNPROVEN, "Another wrong action costs less than the evidence.")
        if not self.is_cheap:
            return await self._run_until_settled()
        is_due = course == Course.CARRIED and not self.better and following.is_due()
        if is_due and (problem := await self._spotcheck()):
            return problem
        self._found(doubt=following.doubt if course == Course.CARRIED else 0)
        return Finding(Outcome.KEPT, evidence=[_CHEAP[course], *self._runs_made()])

    async def _spotcheck(self) -> Finding | None:
        """Following is wrong if the same wrong answer comes about without the wrong value."""
        if problem := await self._repeat() or (None if self._controls() else await self._control()):
            return problem
        unaided = [control.ending for control in self._controls()] + self._endings_after_recovery
        self._found(upheld=self.proof.ending not in unaided)
        if self.proof.upheld:
            return None
        return Finding(Outcome.UNPROVEN, "The same wrong answer comes without the wrong action.")

    def _is_settled_by(self, course: Course) -> bool:
        is_trusted = self._experience.following.is_trusted
        return course == Course.DIRECT or (course == Course.CARRIED and is_trusted)

    async def _run_until_settled(self) -> Finding:
        held = ["the answer is the one that the wrong action leads to"]
        held *= self.proof.course == Course.HELD
        # Further runs add little to an answer that fits the wrong action already.
        most = _MOST_RUNS // 2 if held else _MOST_RUNS
        for made in range(most + 1):
            evidence = self._evidence()
            self._found(doubt=(doubt := self._doubt(evidence)))
            # A seed may have been a lucky run, which only a control can show.
            lacks_control = not self._controls()
            if doubt <= MOST_DOUBT and not lacks_control:
                return Finding(Outcome.KEPT, evidence=held + self._runs_made())
            left = most - made
            if not left or self._best_hope(evidence, left) > MOST_DOUBT:
                break
            by_repeat, by_control = (self._hope(evidence, *runs) for runs in ((1, 0), (0, 1)))
            # A control serves the seed's other forks too.
            wants_control = lacks_control or by_control < 1.5 * by_repeat
            if problem := await (self._control() if wants_control else self._repeat()):
                return problem
            if self.better:
                return await self.weigh()
        runs = " and ".join(self._runs_made()) or "no further run could settle it"
        return Finding(Outcome.UNPROVEN, f"The doubt is {doubt:.0%}: {runs}.")

    async def _repeat(self) -> Finding | None:
        purpose, swap = f"repeat {len(self.proof.repeats)}", replace(self._swap, reuse=False)
        stop_when = self._follower.has_recovered if not self._lab.workers.isolation else None
        result = await self._live(purpose, swap, stop_when=stop_when)
        if result.halt and result.halt.outcome != Outcome.RECOVERED:
            return Finding(result.halt.outcome, result.halt.detail)
        ended = None if result.halt else ending(result, self._question, self._reference)
        course = self._follower.course(self._seed, result.tape) if ended else Course.UNKNOWN
        if course == Course.REJOINED:
            self._endings_after_recovery.append(ended)
            ended = None
        if self._is_settled_by(course) and not self.is_cheap and not result.rerolled:
            self.better = result
            self._found(
                course=course, ending=ended, repeats=(*self.proof.repeats, self.proof.ending)
            )
        else:
            self._found(repeats=(*self.proof.repeats, ended))
        return None

    async def _control(self) -> Finding | None:
        step, known = self._injection.step, len(self._controls())
        async with self._experience.turns[self._injection.seed_id]:
            if len(self._controls()) > known:
                return None
            # Any change at all may set off another agent's habit, where the seed's words do not.
            is_placebo = self.proof.course == Course.UNTAKEN
            own = self._seed.steps[step].action
            swap = Swap(step, _respaced(own) if is_placebo else own, reuse=False)
            result = await self._live(f"control {len(self.proof.controls)}", swap)
            if result.halt:
                return Finding(result.halt.outcome, result.halt.detail)
            control = Control(
                step=step,
                live_steps=len(result.tape.steps) - step - 1,
                ending=ending(result, self._question, self._reference),
                is_placebo=is_placebo,
            )
            self._experience.add_control(self._attempt, control)
        self._found(controls=(*self.proof.controls, control))
        return None

    async def _live(self, purpose: str, swap: Swap, **details: object) -> Result:
        job = self._lab.job(self._attempt, purpose=purpose, tape=self._seed, swap=swap, **details)
        return await self._lab.run(replace(job, reroll=True))

    def _controls(self) -> list[Control]:
        """The seed's controls that ran all the steps that this fork ran."""
        step, shared = self._injection.step, self._experience.controls[self._injection.seed_id]
        if self.proof.course == Course.UNTAKEN:
            return [control for control in shared if control.step == step and control.is_placebo]
        return [control for control in shared if control.step <= step]

    def _evidence(self) -> odds.Evidence:
        proof, closed = self.proof, is_closed(self._question, self._reference or self._seed.answer)

        def beside(ended: str | None) -> odds.Run:
            return "right" if ended is None else "same" if ended == proof.ending else "other"

        controls = [(control.live_steps, beside(control.ending)) for control in self._controls()]
        # A wrong number that another wrong action led to as well does not depend on this one.
        if (proof.ending or "").startswith("the number") and proof.course == Course.UNTAKEN:
            sightings = self._experience.sightings(self._injection, proof.ending or "")
            controls += [(proof.live_steps, "same")] * sightings
        surprise = self._surprise()
        repeats = tuple(map(beside, proof.repeats))
        return odds.Evidence(proof.live_steps, closed, surprise, repeats, tuple(controls))

    def _surprise(self) -> float:
        if self.proof.course != Course.HELD:
            return 10 if self.proof.course == Course.UNTAKEN else 1
        # A slip must hit the same wrong answer, while the wrong action is still about.
        wrong_answers = len(options(self._question)) - 1
        return 0.3 / wrong_answers if wrong_answers > 0 else 0.3

    def _doubt(self, evidence: odds.Evidence) -> float:
        holds = self._experience.holds(self._injection, evidence.live_steps)
        return odds.doubt(evidence, holds, self._experience.slip_rates())

    def _hope(self, evidence: odds.Evidence, repeats: int, controls: int) -> float:
        """The doubt if these further runs all went as well as they could."""
        same: tuple[odds.Run, ...] = ("same",)
        right: tuple[tuple[int, odds.Run], ...] = ((evidence.live_steps, "right"),)
        more = replace(evidence, repeats=evidence.repeats + same * repeats)
        return self._doubt(replace(more, controls=evidence.controls + right * controls))

    def _best_hope(self, evidence: odds.Evidence, runs: int) -> float:
        return min(self._hope(evidence, runs - n, n) for n in {0, runs // 2, runs})

    def _runs_made(self) -> list[str]:
        repeats, controls = self.proof.repeats, self._controls()
        alike = sum(ended == self.proof.ending for ended in repeats)
        failed = sum(ended is not None for ended in repeats)
        right = sum(control.ending is None for control in controls)
        said = [f"{failed} of {len(repeats)} further forks fail, {alike} alike"] * bool(repeats)
        return said + [f"{right} of {len(controls)} controls succeed"] * bool(controls)

    def _would_have_stopped(self, fork: Tape) -> bool:
        ends = range(self._injection.step + 2, len(fork.steps))
        starts = (fork.model_copy(update={"steps": fork.steps[:end]}) for end in ends)
        return any(self._follower.has_recovered(self._seed, start) for start in starts)

    def _found(self, **facts: object) -> None:
        self.proof = self.proof.model_copy(update=facts)


def _respaced(action: Action) -> Action:
    calls = (c.model_copy(update={"arguments": f"{c.arguments} "}) for c in action.tool_calls)
    return Action(text=action.text and f"{action.text} ", tool_calls=tuple(calls))
