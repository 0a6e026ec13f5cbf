"""Whether a trace's wrong step stands out, so that it could be found without being read."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from misstep.data.attempts import Attempt
from misstep.data.injections import Injection
from misstep.injector.planning.outlines import Form, Outline, form_of

_STEPS_THAT_HIDE = 3
"""A length that no seed has tells little once it has come of mistakes at this many steps."""


class _Range:
    """The least and the most of each measure, in what has been seen."""

    def __init__(self) -> None:
        self._seen = 0
        self._least: Form = ()
        self._most: Form = ()

    def add(self, measures: Form) -> None:
        self._seen += 1
        self._least = tuple(map(min, self._least or measures, measures))
        self._most = tuple(map(max, self._most or measures, measures))

    def holds(self, measures: Form) -> bool:
        # A few samples understate the range.
        return all(
            least - (slack := most // (4 * self._seen)) <= value <= most + slack
            for value, least, most in zip(measures, self._least, self._most, strict=True)
        )


class Looks:
    def __init__(self) -> None:
        self._forms: defaultdict[Hashable, _Range] = defaultdict(_Range)
        self._lengths: defaultdict[str, _Range] = defaultdict(_Range)
        """By the agent that opens the run, since a program may hold several teams."""
        self._wrong_steps: defaultdict[int, set[int]] = defaultdict(set)
        self._lead: Counter[Hashable] = Counter()
        """By kind of injection: its failures that stood out, less those that did not."""

    def add_seed(self, outline: Outline) -> None:
        self._lengths[outline.beats[0].agent].add((len(outline),))
        for step, beat in enumerate(outline.beats):
            self._forms[_turn(outline, step)].add(beat.form)

    def stands_out(self, outline: Outline, failed: Attempt) -> bool:
        injection = failed.injection
        assert injection and injection.action
        is_usual = self._is_usual(outline, injection.step, form_of(injection.action))
        return not is_usual or self._ends_oddly(outline, injection.step, failed.steps)

    def will_stand_out(self, outline: Outline, plan: Injection, form: Form | None) -> bool:
        if form and not self._is_usual(outline, plan.step, form):
            return True
        narrow, wide = _kinds(outline, plan)
        return self._lead[narrow] > 0 if narrow in self._lead else self._lead[wide] > 1

    def learn(self, outline: Outline, failed: Attempt) -> None:
        injection = failed.injection
        assert injection and injection.action
        if failed.steps > injection.step + 1:
            self._wrong_steps[failed.steps].add(injection.step)
        if injection.draft is None:
            # Its form was known before the fork, so only its ending is news.
            is_odd = self._ends_oddly(outline, injection.step, failed.steps)
        else:
            is_odd = self.stands_out(outline, failed)
        for kind in _kinds(outline, injection):
            self._lead[kind] += 1 if is_odd else -1

    def _is_usual(self, outline: Outline, step: int, form: Form) -> bool:
        return self._forms[_turn(outline, step)].holds(form)

    def _ends_oddly(self, outline: Outline, step: int, steps: int) -> bool:
        # A folder from before lengths were stored has 0.
        if steps in (0, len(outline)):
            return False
        if steps == step + 1:
            return True
        is_common = len(self._wrong_steps.get(steps, ())) >= _STEPS_THAT_HIDE
        return not is_common and not self._lengths[outline.beats[0].agent].holds((steps,))


def _turn(outline: Outline, step: int) -> Hashable:
    """An agent writes alike when it does the same thing after the same agent."""
    return outline.beats[step].role, outline.beats[step - 1].agent if step else None


def _kinds(outline: Outline, plan: Injection) -> tuple[Hashable, Hashable]:
    wide = plan.mode, outline.beats[plan.step].role, plan.step == len(outline) - 1
    return (*wide, plan.writer), wide
