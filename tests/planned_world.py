"""A program, a writer and outcomes in memory, for the planner alone."""

import random
from collections import Counter, deque
from dataclasses import dataclass, field

from misstep.data.attempts import Attempt, Outcome
from misstep.data.injections import Injection
from misstep.data.records import Action
from misstep.injector.planning.drafts import Drafts
from misstep.injector.planning.goal import Goal
from misstep.injector.planning.outlines import Beat, Outline, form_of
from misstep.injector.planning.planner import Planner

SAID = Action(text="The total is 50.")
SIZES = ("small", "middling", "large")


@dataclass
class World:
    speakers: object = lambda task: "abcdef"
    """For a task's number, who speaks at each step."""
    modes: tuple = ("R.1", "R.3")
    sticks: object = lambda plan: 0.8
    length: object = lambda plan, steps: steps
    """Of a fork, given its seed's."""
    fits: object = lambda step, mode: True
    wording: object = lambda mode, value: f"The total is {value}."
    tasks: int = 1000
    attempts: dict = field(default_factory=dict)
    seeds: list = field(default_factory=list)

    def outline(self, seed_id):
        speakers = self.speakers(int(seed_id))
        beats = tuple(Beat(agent, agent, form_of(SAID)) for agent in speakers)
        return Outline(beats, len(set(speakers)))

    def of(self, seed_id):
        return [
            Injection(
                seed_id=seed_id,
                step=step,
                mode=mode,
                action=Action(text=self.wording(mode, 51 + 9 * place + n)),
                writer="rule",
                size=SIZES[n % 3],
            )
            for step in range(len(self.outline(seed_id)))
            for place, mode in enumerate(self.modes)
            if self.fits(step, mode)
            for n in range(9)
        ]

    def is_open(self, subject):
        return subject not in self.attempts

    def having(self, outcome):
        return [attempt for attempt in self.attempts.values() if attempt.outcome == outcome]

    def count(self, feature):
        """The traces, by a field of their injections."""
        return Counter(getattr(kept.injection, feature) for kept in self.having(Outcome.KEPT))

    @property
    def tokens(self):
        return sum(attempt.tokens for attempt in self.attempts.values())

    def generate(self, traces, blind=False, width=1, **wishes):
        """What the pipeline does. A second call resumes."""
        goal = Goal(traces, self.modes, **wishes)
        planner = Planner(goal, self, Drafts("rule", is_paid=False), blind=blind)
        for seed_id in self.seeds:
            planner.add_seed(seed_id)
        for attempt in self.attempts.values():
            planner.resume(attempt)
        missing, running = traces - len(self.having(Outcome.KEPT)), deque()
        while missing > 0:
            more_seeds = len(self.seeds) < self.tasks
            has_slot = len(running) < min(width, missing)
            found = planner.next(more_seeds=more_seeds) if has_slot else None
            if isinstance(found, Attempt):
                self.attempts[found.subject] = found.ended(Outcome.KEPT)
                missing -= 1
            elif found:
                running.append(found)
            elif has_slot and more_seeds:
                self.seeds.append(str(len(self.seeds)))
                planner.add_seed(self.seeds[-1])
            elif running:
                missing -= self._fork(planner, running.popleft()) == Outcome.KEPT
            else:
                break
        return planner

    def _fork(self, planner, plan):
        steps = self.length(plan, len(self.outline(plan.seed_id)))
        cost = {"steps": steps, "tokens": 100 * (steps - plan.step)}
        attempt = Attempt(id=plan.key, task_id=plan.seed_id, injection=plan, **cost)
        outcome = Outcome.RECOVERED
        if random.Random(plan.key).random() < self.sticks(plan):
            outcome = Outcome.KEPT if planner.has_room(attempt) else Outcome.SPARE
        self.attempts[plan.key] = attempt.ended(outcome)
        planner.finish(self.attempts[plan.key])
        return outcome
