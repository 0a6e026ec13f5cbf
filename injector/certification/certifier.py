"""Takes the cheapest evidence that settles whether a wrong action is what failed a fork."""

from collections import defaultdict

from misstep.data.attempts import Attempt, Outcome
from misstep.data.proofs import Course, Proof
from misstep.data.tape import Tape
from misstep.grading import BUILT_IN
from misstep.injector.certification import odds
from misstep.injector.certification.following import Follower
from misstep.injector.certification.retakes import Retaker, kinds_of
from misstep.injector.certification.sway import links_in
from misstep.injector.certification.trials import MOST_DOUBT, Finding, Interrupted, Trials
from misstep.injector.certification.turns import numbers, options, stance, words
from misstep.injector.lab import Lab
from misstep.replay.jobs import Result, Swap

_MOST_OPINIONS = 3
# Some slips are put right before the end, and slips favour the likelier wrong options.
_SLIPS_PER_FAILURE = 2
_COINCIDENCE = 0.005
"""A swayed agent may also have been about to slip the same way, which nothing can show."""


class Case:
    """One injection, from its first fork to a verdict."""

    def __init__(self, lab: Lab, attempt: Attempt, seed: Tape) -> None:
        assert attempt.injection and attempt.injection.action
        self._lab, self._attempt, self._seed = lab, attempt, seed
        self._injection, self._experience = attempt.injection, lab.ledger.experience
        self._swap = Swap(self._injection.step, attempt.injection.action)
        task, settings = lab.tasks[attempt.task_id], lab.settings
        self._question = task.question
        self._follower = Follower(
            task.question,
            self._injection.step,
            frozenset(name for name in lab.ledger.tools if not lab.gate.is_pure(name)),
            task.answer,
            frozenset(lab.ledger.attempts[self._injection.seed_id].unsound or ()),
            "answer"
            if settings.grades_answer_text
            else ("state" if settings.grader.name == "state" else "other"),
        )
        self._trials = Trials(lab, attempt, seed, self._follower)

    @property
    def proof(self) -> Proof:
        return self._trials.proof

    @property
    def better(self) -> Result | None:
        return self._trials.better

    @property
    def is_cheap(self) -> bool:
        return self._experience.needs_no_runs(self.proof.course)

    async def first_fork(self, *, retakes: bool) -> Result:
        lab, experience, follower = self._lab, self._experience, self._follower
        # A run cut short costs its process, where runs share state.
        stops = experience.stopping.is_trusted and not lab.workers.isolation
        is_checked = stops and experience.stopping.is_due()
        retakes &= experience.following.is_trusted and not is_checked
        job = lab.job(
            self._attempt,
            tape=self._seed,
            swap=self._swap,
            stop_when=follower.has_recovered if stops and not is_checked else None,
            retake_when=Retaker(follower, experience.retakes.futile) if retakes else None,
        )
        result = await lab.run(job)
        self._trials.found(
            retakes=kinds_of(result.retakes, result.tape),
            links=links_in(self._question, self._swap.step, self._seed, result.tape),
        )
        if not result.halt:
            course = Course.UNKNOWN if result.right else follower.course(self._seed, result.tape)
            would_stop = is_checked and self._would_have_stopped(result.tape)
            self._trials.found(
                course=course,
                ending=self._trials.ending(result),
                live_steps=len(result.tape.steps) - self._swap.step - 1,
                upheld=bool(result.right) if would_stop else None,
            )
        return result

    def objection(self, failed: Tape) -> Finding | None:
        """What rules a failed fork out at no cost."""
        if self.proof.course == Course.REJOINED and self._experience.stopping.is_trusted:
            return Finding(Outcome.OWN_SLIP, "The right value came back before the run failed.")
        ours, theirs, settings = failed.answer or "", self._seed.answer or "", self._lab.settings
        is_reformatted = numbers(ours) == numbers(theirs) and words(ours) == words(theirs)
        is_ours = settings.grader.name in BUILT_IN and settings.grades_answer_text
        breaks = settings.taxonomy.mode(self._injection.mode).breaks
        if is_ours and is_reformatted and breaks == "form" and not failed.crash:
            return Finding(Outcome.UNGRADED, "The answer is the seed's, in another form.")
        return None

    async def weigh(self, failed: Tape) -> Finding:
        try:
            dear = None if self.is_cheap else await self._weigh_with_runs(failed)
            finding = dear or await self._weigh_by_course(failed)
        except Interrupted as interrupted:
            return interrupted.finding
        if finding.outcome == Outcome.KEPT and (count := len(self.proof.retakes)):
            replies = "1 later reply was" if count == 1 else f"{count} later replies were"
            finding.evidence.append(f"{replies} turned down and asked for again")
        return finding

    async def _weigh_with_runs(self, failed: Tape) -> Finding | None:
        course = self.proof.course
        if course == Course.HELD and options(self._question):
            return await self._weigh_by_sway(failed)
        if (
            self.proof.links
            and course == Course.UNTAKEN
            and stance(failed.answer or "", self._question)
        ):
            return Finding(Outcome.UNPROVEN, "The answer is not the option that was injected.")
        is_murky = course in (Course.UNKNOWN, Course.HELD)
        if is_murky and self._experience.is_mostly_followed(self._injection):
            return Finding(Outcome.UNPROVEN, "Another wrong action costs less than the evidence.")
        return await self._trials.settle()

    async def _weigh_by_course(self, failed: Tape) -> Finding:
        trials, following = self._trials, self._experience.following
        if self.proof.course == Course.DIRECT:
            trials.found(doubt=0)
            return Finding(Outcome.KEPT, evidence=["no later step did anything new"])
        if not self.better and following.is_due():
            trials.found(upheld=not await self._is_following_fooled(failed))
            if not self.proof.upheld:
                return Finding(Outcome.UNPROVEN, "Following the value misleads here.")
        trials.found(doubt=following.doubt)
        end = "answer" if self._follower.graded == "answer" else "final state"
        followed = f"the wrong value was followed to the {end}"
        return Finding(Outcome.KEPT, evidence=[followed, *trials.runs_made()])

    async def _is_following_fooled(self, failed: Tape) -> bool:
        """Whether it would as well lead through a control's steps, which never saw the value."""
        control = await self._trials.own_control()
        if self._trials.ending(control) != self.proof.ending:
            return False
        step, unaided = self._swap.step, control.tape
        steps = (*failed.steps[: step + 1], *unaided.steps[step + 1 :])
        tools = [run for run in failed.tools if run.step == step]
        tools += [run for run in unaided.tools if run.step != step]
        spliced = unaided.model_copy(update={"steps": steps, "tools": tuple(tools)})
        return self._follower.course(self._seed, spliced) in (Course.CARRIED, Course.DIRECT)

    async def _weigh_by_sway(self, failed: Tape) -> Finding | None:
        trials, links = self._trials, self.proof.links
        again: defaultdict[int, list[bool]] = defaultdict(list)

        def doubt(step: int = -1, agreements: int = 0) -> float:
            hoped = {**again, step: [*again.get(step, ()), *[True] * agreements]}
            source = failed.steps[self._swap.step].agent
            return self._experience.sway.doubt(source, links, self._stray_pick_rate(), hoped)

        for left in range(_MOST_OPINIONS, -1, -1):
            weakest = min((link.step for link in links), key=lambda at: doubt(at, 1), default=-1)
            if doubt(weakest, min(left, 2)) > MOST_DOUBT:
                break
            # A seed may have been a lucky run, which only a control can show.
            if not trials.controls():
                await trials.control()
            if any(control.ending == self.proof.ending for control in trials.controls()):
                return await trials.settle()
            if doubt() <= MOST_DOUBT:
                trials.found(doubt=doubt() + min(self._stray_pick_rate(), _COINCIDENCE))
                replies = [agrees for said in again.values() for agrees in said]
                asked = [f"{sum(replies)} of {len(replies)} further replies take it up too"]
                passed = ["the wrong option was passed on to the answer", *asked * bool(replies)]
                return Finding(Outcome.KEPT, evidence=passed + trials.runs_made())
            if left:
                again[weakest].append(await self._picks_alike(failed, weakest, f"opinion {left}"))
        trials.found(doubt=doubt())
        return Finding(Outcome.UNPROVEN, f"The doubt is {doubt():.0%}: a slip may have done it.")

    def _stray_pick_rate(self) -> float:
        controls = self._trials.controls()
        steps = len(self._seed.steps) + sum(control.live_steps for control in controls)
        is_steady = all(control.ending is None for control in controls)
        rate = odds.slip_rate(self._experience.slip_rates(), steps if is_steady else 0)
        return _SLIPS_PER_FAILURE * rate / max(1, len(options(self._question)) - 1)

    async def _picks_alike(self, failed: Tape, step: int, purpose: str) -> bool:
        asked = {"ask_again": frozenset([step]), "replayed_before": True, "grade": False}
        opinions = (await self._trials.run(purpose, tape=failed, **asked)).opinions
        picks = [opinions.get(step), failed.steps[step].action]
        return len({said and stance(said.render(), self._question) for said in picks}) == 1

    def _would_have_stopped(self, fork: Tape) -> bool:
        ends = range(self._swap.step + 2, len(fork.steps))
        starts = (fork.model_copy(update={"steps": fork.steps[:end]}) for end in ends)
        return any(self._follower.has_recovered(self._seed, start) for start in starts)
