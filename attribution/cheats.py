"""Ways to guess a label without reading the run. Each scores every step, and guesses the best."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from misstep.attribution.cases import Case
from misstep.attribution.features import features
from misstep.attribution.findings import Target
from misstep.data.blobs import digest

FOLDS = 5
_MOST_TRAINING_STEPS = 40_000

Scores = list[Sequence[float]]
"""For each case, a number for each step."""


@dataclass(frozen=True)
class Cheat:
    name: str
    score: Callable[[Sequence[Case]], Scores]
    targets: tuple[Target, ...] = ("step", "agent")


def _first(cases: Sequence[Case]) -> Scores:
    return [range(len(case.view.steps), 0, -1) for case in cases]


def _last(cases: Sequence[Case]) -> Scores:
    return [range(len(case.view.steps)) for case in cases]


def _longest(cases: Sequence[Case]) -> Scores:
    return [[len(step.text) for step in case.view.steps] for case in cases]


def _commonest_step(cases: Sequence[Case]) -> Scores:
    scores: Scores = [()] * len(cases)
    for known, held_out in _folds(cases):
        blamed = Counter(cases[one].position for one in known)
        for one in held_out:
            scores[one] = [blamed[place] for place in range(len(cases[one].view.steps))]
    return scores


def _commonest_agent(cases: Sequence[Case]) -> Scores:
    scores: Scores = [()] * len(cases)
    for known, held_out in _folds(cases):
        blamed = Counter(cases[one].agent for one in known)
        for one in held_out:
            scores[one] = [blamed[step.speaker] for step in cases[one].view.steps]
    return scores


def _surface_model(cases: Sequence[Case]) -> Scores:
    rows = [features(case.view) for case in cases]
    scores: Scores = [()] * len(cases)
    # More threads gain little here, and spin for minutes on a busy machine.
    with threadpool_limits(1):
        for known, held_out in _folds(cases):
            shuffled = np.random.default_rng(0).permutation(known)
            starts = np.cumsum([0, *(len(rows[one]) for one in shuffled[:-1])])
            sample = shuffled[starts < _MOST_TRAINING_STEPS]
            model = HistGradientBoostingClassifier(
                max_iter=40,
                learning_rate=0.15,
                max_depth=4,
                min_samples_leaf=5,
                l2_regularization=1,
                max_bins=127,
                early_stopping=False,
                random_state=0,
            ).fit(
                np.vstack([rows[one] for one in sample]),
                np.concatenate(
                    [np.arange(len(rows[one])) == cases[one].position for one in sample]
                ),
            )
            guessed = model.decision_function(np.vstack([rows[one] for one in held_out]))
            ends = np.cumsum([len(rows[one]) for one in held_out])
            for one, part in zip(held_out, np.split(guessed, ends[:-1]), strict=True):
                scores[one] = part.tolist()
    return scores


def _folds(cases: Sequence[Case]) -> Iterator[tuple[list[int], list[int]]]:
    """The cases to learn from and those to guess, which never share a task."""
    tasks = sorted({case.task for case in cases}, key=digest)
    fold_of = {task: place % FOLDS for place, task in enumerate(tasks)}
    for fold in range(FOLDS):
        known = [one for one, case in enumerate(cases) if fold_of[case.task] != fold]
        yield known, [one for one, case in enumerate(cases) if fold_of[case.task] == fold]


CHEATS = (
    Cheat("first step", _first),
    Cheat("last step", _last),
    Cheat("commonest step", _commonest_step),
    Cheat("commonest agent", _commonest_agent, ("agent",)),
    Cheat("longest message", _longest),
    Cheat("position, length and style", _surface_model),
)
