"""Works through the seeds one at a time, and loosens the quotas only when they leave nothing."""

import random
from collections import Counter, deque
from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from math import ceil
from typing import NamedTuple, Protocol

from misstep.data.attempts import Attempt, Outcome
from misstep.data.injections import Injection
from misstep.injector.planning.choosing import Chooser, Licence, Menu, Option, arm_of
from misstep.injector.planning.drafts import Drafts
from misstep.injector.planning.goal import FEWEST_PER_TASK, Goal
from misstep.injector.planning.looks import Looks
from misstep.injector.planning.outlines import Outline, form_of
from misstep.injector.planning.quotas import Claim, Quotas
from misstep.injector.planning.second_chances import SecondChances
from misstep.injector.planning.yields import Yields

_FORKS_PER_TRACE = 6
_SEEDS_BEFORE_LOOSENING = 3
_RECENT_SEEDS = 32
_FAILED = (Outcome.KEPT, Outcome.SPARE, Outcome.SURPLUS)
_SAYS_NOTHING = (Outcome.PENDING, Outcome.OUTAGE, Outcome.SHARED_STATE)


class Supply(Protocol):
    """Where injections come from."""

    def outline(self, attempt_id: str) -> Outline: ...
    def of(self, seed_id: str) -> list[Injection]: ...
    def is_open(self, subject: str) -> bool: ...


class _Running(NamedTuple):
    claim: Claim
    licence: Licence


class Planner:
    def __init__(self, goal: Goal, supply: Supply, drafts: Drafts, *, blind: bool) -> None:
        chance = random.Random(goal.seed)
        self._goal = goal
        self._supply = supply
        self._drafts = drafts
        self._looks = Looks()
        self._yields = None if blind else Yields()
        self.quotas = Quotas(goal, chance)
        self._misses: Counter[tuple[str, int | str]] = Counter()
        self._chooser = Chooser(
            self.quotas, self._looks, drafts, self._yields, chance, self._is_free, self._misses
        )
        self._menu: Callable[[str], Menu] = lru_cache(2 * _RECENT_SEEDS)(self._read_menu)
        self._outlines: dict[str, Outline] = {}
        self._untouched: set[str] = set()
        self._queue: deque[str] = deque()
        self._resting: dict[str, None] = {}
        """Seeds that had nothing to offer when last asked, the latest last."""
        self._running: dict[str, _Running] = {}
        self._forks: Counter[str] = Counter()
        self._gambled: set[str] = set()
        self._spares: dict[str, Attempt] = {}
        self._spares_to_weigh: list[Attempt] = []
        self._needed: deque[Licence] = deque(maxlen=_SEEDS_BEFORE_LOOSENING)
        """What it took for each of the latest seeds to offer anything."""
        self._squeezed = 0
        """How often the seeds, with no more to be had, have all been gone through."""
        self._terms: object = None
        self._second_chances = None if blind else SecondChances()

    def add_seed(self, seed_id: str) -> None:
        self.quotas.add_seed(self._outline(seed_id))
        self._drafts.seeds = self.quotas.seeds
        self._untouched.add(seed_id)
        self._queue.append(seed_id)

    def next(self, *, more_seeds: bool) -> Injection | Attempt | None:
        """An injection to carry out, or a spare to keep. None asks for a seed, or for time."""
        while True:
            self._review_terms()
            while self._spares_to_weigh:
                spare = self._spares_to_weigh.pop()
                if spare.id in self._spares and self.has_room(spare):
                    self.quotas.hold(self._claim(self._spares.pop(spare.id)), 1)
                    return spare
            if self._queue:
                # Staying with a seed keeps its prefix in the provider's prompt cache.
                if injection := self._take_from(self._queue[0]):
                    return injection
                self._resting[self._queue.popleft()] = None
            elif more_seeds or self._running or self._licence == Licence.DOUBTED:
                return None
            elif not (self._squeezed == 2 and self.quotas.give_up_starved()):
                self._squeezed += 1

    def has_room(self, failed: Attempt) -> bool:
        quotas, claim = self.quotas, self._claim(failed)
        running = self._running.get(failed.subject)
        licence = max(self._licence, running.licence) if running else self._licence
        if not running and quotas.held[claim.seed_id] >= self._goal.per_task:
            return False
        if running and running.claim == claim:
            return True
        same_span = running and running.claim.cell.span == claim.cell.span
        if not (same_span or self._lengths_lifted or quotas.span_has_room(claim.cell.span)):
            return False
        if claim.stands_out:
            is_first = quotas.held[claim.mode] == bool(running)
            was_allowed = bool(running and running.claim.stands_out)
            may = is_first or was_allowed or quotas.may_stand_out(claim.mode)
            return may or licence >= Licence.STANDING_OUT
        is_planned = bool(running and running.claim.cell.is_beside(claim.cell))
        is_new = claim.cell not in quotas.offered
        return is_planned or is_new or licence >= Licence.OVER_QUOTA or quotas.has_room(claim.cell)

    def take_up(self, interrupted: Injection) -> bool:
        """Start again what an earlier command began, unless its task is full."""
        if self.quotas.held[interrupted.seed_id] >= self._goal.per_task:
            return False
        self._start_again(interrupted)
        return True

    def _start(self, plan: Injection, stands_out: bool, licence: Licence) -> None:
        outline = self._outline(plan.seed_id)
        cell = self.quotas.cell(outline, plan.step, len(outline))
        claim = Claim(plan.seed_id, cell, plan.mode, stands_out)
        self._running[plan.key] = _Running(claim, licence)
        self.quotas.hold(claim, 1)
        self._untouched.discard(plan.seed_id)
        self._drafts.start(plan)

    def resume(self, attempt: Attempt) -> None:
        """Take in an attempt that an earlier command made."""
        assert attempt.injection
        self._start_again(attempt.injection)
        self.finish(attempt)

    def _start_again(self, plan: Injection) -> None:
        form = form_of(plan.action) if plan.action else None
        stands_out = self._looks.will_stand_out(self._outline(plan.seed_id), plan, form)
        self._start(plan, stands_out, Licence.WITHIN_QUOTA)

    def finish(self, attempt: Attempt) -> None:
        injection = attempt.injection
        assert injection
        planned = self._running.pop(attempt.subject).claim
        self.quotas.hold(planned, -1)
        self._drafts.finish(injection, attempt.outcome)
        reached = self._claim(attempt) if attempt.outcome in _FAILED else None
        if reached and attempt.outcome == Outcome.KEPT:
            self.quotas.hold(reached, 1)
        elif attempt.outcome == Outcome.SPARE and injection.mode in self._goal.modes:
            self._spares[attempt.id] = attempt
        if self._second_chances:
            self._second_chances.note(attempt)
        was_free = attempt.outcome.is_before_fork and not attempt.tokens
        if not was_free and attempt.outcome not in _SAYS_NOTHING:
            self._learn(attempt, planned, reached)
        if attempt.outcome != Outcome.KEPT and not self._queue:
            # Its place is free again, for any seed at hand.
            self._wake(list(islice(reversed(self._resting), _RECENT_SEEDS))[::-1])
        if injection.seed_id in self._resting:
            del self._resting[injection.seed_id]
            self._queue.appendleft(injection.seed_id)

    def _learn(self, attempt: Attempt, planned: Claim, reached: Claim | None) -> None:
        injection = attempt.injection
        assert injection
        seed_id, outline = injection.seed_id, self._outline(injection.seed_id)
        arm = arm_of(outline, injection, planned.cell)
        hit, stood_out = bool(reached), bool(reached and reached.stands_out)
        self._forks[seed_id] += not attempt.outcome.is_before_fork
        within: list[int | str] = [injection.step, injection.mode]
        for part in within:
            self._misses[seed_id, part] = 0 if hit else self._misses[seed_id, part] + 1
        if attempt.outcome != Outcome.UNFIT:
            self.quotas.count_try(planned, arm, hit=hit, stood_out=stood_out)
        if self._yields:
            retakes = len(attempt.proof.retakes) if attempt.proof else 0
            self._yields.learn(arm, hit=hit, tokens=attempt.tokens, retakes=retakes)
        if hit:
            self._looks.learn(outline, attempt, stood_out=stood_out)

    @property
    def _licence(self) -> Licence:
        is_settled = len(self._needed) == _SEEDS_BEFORE_LOOSENING
        # The first two squeezes only take more from each seed.
        return Licence(max(min(self._needed) if is_settled else 0, self._squeezed - 2))

    @property
    def _lengths_lifted(self) -> bool:
        return self._squeezed > 2 + Licence.OVER_QUOTA

    @property
    def _allowance(self) -> int:
        """The traces that a seed may have by now."""
        goal = self._goal
        if not self._squeezed:
            return goal.share
        even = max(goal.share, ceil(goal.traces / (self.quotas.seeds or 1)))
        return min(even, goal.per_task) if self._squeezed == 1 else goal.per_task

    def _review_terms(self) -> None:
        """What was passed over gets another look whenever the quotas change."""
        quotas = self.quotas
        lengths = [ceil(quotas.due_in(span)) for span in self._goal.lengths]
        terms = self._licence, self._squeezed, len(quotas.given_up), lengths
        if terms != self._terms:
            self._terms = terms
            self._wake(list(self._resting))
            self._spares_to_weigh = list(self._spares.values())[::-1]

    def _wake(self, seeds: list[str]) -> None:
        for seed_id in seeds:
            if self._has_allowance(seed_id):
                del self._resting[seed_id]
                self._queue.append(seed_id)

    def _has_allowance(self, seed_id: str) -> bool:
        is_worn = self._forks[seed_id] >= _FORKS_PER_TRACE * self._goal.share and not self._squeezed
        return self.quotas.held[seed_id] < self._allowance and not is_worn

    def _take_from(self, seed_id: str) -> Injection | None:
        span = self._goal.span_of(len(self._outline(seed_id)))
        if not self._has_allowance(seed_id):
            return None
        if not (self._lengths_lifted or self.quotas.span_has_room(span)):
            return None
        menu, is_new = self._menu(seed_id), seed_id in self._untouched
        self._untouched.discard(seed_id)
        # One try at what the writer keeps turning down, on a seed that has nothing else.
        has_little = self.quotas.held[seed_id] < FEWEST_PER_TASK and seed_id not in self._gambled
        looks_on = is_new or (has_little and self._drafts.has_doubts)
        found = self._cheapest(menu, Licence.DOUBTED if looks_on else self._licence)
        if not found:
            return None
        option, needed = found
        if is_new and needed < Licence.DOUBTED:
            self._needed.append(needed)
            if needed == Licence.OVER_QUOTA and self._makes_room():
                return self._take_from(seed_id)
        if needed > self._licence:
            if needed < Licence.DOUBTED:
                return None
            self._gambled.add(seed_id)
        self._start(option.plan, self._chooser.will_stand_out(menu, option), needed)
        return option.plan

    def _makes_room(self) -> bool:
        """Where new seeds offer only what is full, some other quota is not going to be filled."""
        is_stuck = self._licence == Licence.OVER_QUOTA and not self._squeezed
        if not (is_stuck and self.quotas.give_up_starved()):
            return False
        # One more such seed gives up the next.
        self._needed[0] = Licence.WITHIN_QUOTA
        return True

    def _cheapest(self, menu: Menu, most: Licence) -> tuple[Option, Licence] | None:
        for licence in list(Licence)[: most + 1]:
            if option := self._chooser.choose(menu, licence, patient=bool(self._squeezed)):
                return option, licence
        return None

    def _claim(self, failed: Attempt) -> Claim:
        """Position is judged in the finished trace, not in the seed."""
        injection = failed.injection
        assert injection
        outline = self._outline(injection.seed_id)
        cell = self.quotas.cell(outline, injection.step, failed.steps or len(outline))
        stands_out = self._looks.stands_out(outline, failed)
        # What followed a wrong call can be seen once the fork is stored.
        if cell.calls_a_tool and not stands_out and failed.outcome in _FAILED:
            fork = self._supply.outline(failed.id)
            stands_out = self._looks.is_echoed(outline, injection.step, fork)
        return Claim(injection.seed_id, cell, injection.mode, stands_out)

    def _outline(self, seed_id: str) -> Outline:
        if seed_id not in self._outlines:
            self._outlines[seed_id] = self._supply.outline(seed_id)
            self._looks.add_seed(self._outlines[seed_id])
        return self._outlines[seed_id]

    def _read_menu(self, seed_id: str) -> Menu:
        outline = self._outline(seed_id)
        menu = Menu(outline, self.quotas.cells(outline), self._supply.of(seed_id))
        self.quotas.offer(
            cell
            for cell, options in menu.by_cell.items()
            if not all(self._chooser.will_stand_out(menu, option) for option in options)
        )
        return menu

    def _is_free(self, subject: str) -> bool:
        again = self._squeezed and self._second_chances and self._second_chances.allow(subject)
        return subject not in self._running and bool(again or self._supply.is_open(subject))
