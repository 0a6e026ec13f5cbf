"""Whether a trace's wrong step stands out, so that it could be found without being read."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from misstep.data.attempts import Attempt
from misstep.data.injections import Injection
from misstep.injector.planning.habits import Habits, Range
from misstep.injector.planning.outlines import Form, Outline, form_of

_STEPS_THAT_HIDE = 3
"""A length that no seed has tells little once it has come of mistakes at this many steps."""


class Looks:
    def __init__(self) -> None:
        self._habits = Habits()
        self._lengths: defaultdict[str, Range] = defaultdict(Range)
        """By the agent that opens the run, since a program may hold several teams."""
        self._wrong_steps: defaultdict[tuple[str, int], set[int]] = defaultdict(set)
        self._lead: Counter[Hashable] = Counter()
        """By kind of injection: its failures that stood out, less those that did not."""

    def add_seed(self, outline: Outline) -> None:
        self._lengths[outline.beats[0].agent].add((len(outline),))
        self._habits.add_seed(outline)

    def stands_out(self, outline: Outline, failed: Attempt) -> bool:
        injection = failed.injection
        assert injection and injection.action
        is_usual = self._habits.is_usual(outline, injection.step, form_of(injection.action))
        return not is_usual or self._ends_oddly(outline, injection.step, failed.steps)

    def will_stand_out(self, outline: Outline, plan: Injection, form: Form | None) -> bool:
        if form and not self._habits.is_usual(outline, plan.step, form):
            return True
        narrow, wide = _kinds(outline, plan)
        return self._lead[narrow] > 0 if narrow in self._lead else self._lead[wide] > 1

    def may_show(self, outline: Outline, step: int, form: Form | None) -> bool:
        """In a formula, even a value of another length can be seen beside the other steps."""
        is_changed = form is not None and form.measures != outline.beats[step].form.measures
        return is_changed and bool(self._habits.formula(outline, step))

    def is_echoed(self, outline: Outline, step: int, fork: Outline) -> bool:
        """Whether the next step breaks its formula, as by quoting a tool's complaint."""
        after = step + 1
        if after >= min(len(outline), len(fork)):
            return False
        if fork.beats[after].role != outline.beats[after].role:
            return False
        return self._habits.breaks_a_formula(outline, after, fork.beats[after].form)

    def learn(self, outline: Outline, failed: Attempt, *, stood_out: bool) -> None:
        injection = failed.injection
        assert injection and injection.action
        if failed.steps > injection.step + 1:
            self._wrong_steps[outline.beats[0].agent, failed.steps].add(injection.step)
        form = form_of(injection.action)
        # An odd form that was known before the fork says nothing of others of its kind.
        if injection.draft is not None or self._habits.is_usual(outline, injection.step, form):
            for kind in _kinds(outline, injection):
                self._lead[kind] += 1 if stood_out else -1

    def _ends_oddly(self, outline: Outline, step: int, steps: int) -> bool:
        # A folder from before lengths were stored has 0.
        if steps in (0, len(outline)):
            return False
        if steps == step + 1:
            return True
        opener = outline.beats[0].agent
        is_common = len(self._wrong_steps[opener, steps]) >= _STEPS_THAT_HIDE
        return not is_common and not self._lengths[opener].holds((steps,))


def _kinds(outline: Outline, plan: Injection) -> tuple[Hashable, Hashable]:
    wide = plan.mode, outline.beats[plan.step].role, plan.step == len(outline) - 1
    return (*wide, plan.writer), wide
