"""What `generate` would spend, judged from one run."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from misstep.data.charges import Charge
from misstep.data.records import Prompt, Record
from misstep.grading import judge
from misstep.injector.lab import Lab
from misstep.injector.planning.goal import Goal
from misstep.injector.writers import exam, prompts
from misstep.injector.writing import Site
from misstep.models.spend import Spend

# Fitted to runs on simulated models; docs/commands.md has the comparison.
_SPARE_SEEDS = 1.7
_SCREENED_SHARE = 0.15
_FORKS_PER_TRACE = 2.5
_WRONG_ANSWERS_PER_TRACE = 1.3
_DESIGNS_PER_TRACE = 5
_DRAFTS_PER_TRACE = 1.4
_FORM_TOKENS = 80
_CHARACTERS_PER_TOKEN = 4


class Estimate(Record):
    traces: int
    calls: int
    input_tokens: int
    output_tokens: int
    dollars: float | None
    """None where a model has no known price."""
    unpriced_models: tuple[str, ...]
    assumptions: tuple[str, ...]


def estimate(
    lab: Lab,
    goal: Goal,
    sites: Sequence[Site],
    places: Sequence[Site],
    runs_per_seed: int,
    designer: str | None,
) -> Estimate:
    """`places` are the sites where a mode fits. `designer` is "" for the program's own model."""
    bill = _Bill(lab)
    seeds = math.ceil(_SPARE_SEEDS * goal.traces / goal.share)
    forks = goal.traces * _FORKS_PER_TRACE
    for site in sites:
        live = fmean(place.step.index < site.step.index for place in places)
        bill.add_step(site, seeds * (runs_per_seed + _SCREENED_SHARE) + forks * live)
    solved = "every task" if runs_per_seed == 1 else f"1 task in {runs_per_seed}"
    assumptions = [
        "every task costs what this one did",
        f"{seeds:,} seeds, with {solved} solved",
        f"{_FORKS_PER_TRACE} forks and controls a trace, each paid from its step on",
    ]
    if designer is not None:
        for place in places:
            _add_writer(bill, place, designer, goal, 1 / len(places))
        assumptions.append(
            f"{_DESIGNS_PER_TRACE} designs and {_DRAFTS_PER_TRACE} drafts a trace, "
            "with no reasoning tokens"
        )
    if model := lab.settings.judge_model:
        situation = sites[0].situation
        wrong = seeds * (runs_per_seed - 1) + goal.traces * _WRONG_ANSWERS_PER_TRACE
        vote = judge.prompt(situation.task, situation.transcript.answer or "", None, 0)
        bill.add_form(model, vote, seeds * judge.VOTES[True] + wrong * judge.VOTES[False])
        assumptions.append(f"{_WRONG_ANSWERS_PER_TRACE} wrong answers a trace for the judge")
    return bill.total(goal.traces, [*assumptions, "litellm's list prices, with no cache discount"])


def _add_writer(bill: "_Bill", site: Site, designer: str, goal: Goal, weight: float) -> None:
    situation, taxonomy = site.situation, bill.lab.settings.taxonomy
    model, mode = designer or bill.model_of(site), taxonomy.mode(goal.modes[0])
    traces = goal.traces * weight
    drafts = traces * _DRAFTS_PER_TRACE
    design = prompts.for_designer(situation, mode, taxonomy, ())
    bill.add_form(model, design, traces * _DESIGNS_PER_TRACE)
    bill.add_step(site, drafts)
    blind_check = prompts.for_checker(situation, site.step.action, taxonomy)
    bill.add_form(model, blind_check, drafts + len(exam.CASES) * weight)
    bill.add_form(model, prompts.for_narrator(situation, mode, situation.transcript), traces)


class _Bill:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self._lines: defaultdict[str, list[tuple[float, float, float]]] = defaultdict(list)

    def model_of(self, site: Site) -> str:
        return self.lab.settings.model or site.step.model

    def add_step(self, site: Site, times: float) -> None:
        """Some endpoints report no usage, and that does not make them free."""
        usage = site.step.usage
        asked = usage.input_tokens or _tokens(site.situation.prompt)
        said = usage.output_tokens or len(site.step.action.render()) / _CHARACTERS_PER_TOKEN
        self._lines[self.model_of(site)].append((times, times * asked, times * said))

    def add_form(self, model: str, prompt: Prompt, times: float) -> None:
        self._lines[model].append((times, times * _tokens(prompt), times * _FORM_TOKENS))

    def total(self, traces: int, assumptions: list[str]) -> Estimate:
        spend, prices = Spend(), self.lab.broker.budget.prices
        for model, lines in self._lines.items():
            calls, *tokens = (math.ceil(sum(part)) for part in zip(*lines, strict=True))
            spend = spend.plus(Charge(model, *tokens), prices, calls)
        unpriced = [model for model in self._lines if prices.dollars(Charge(model, 0, 0)) is None]
        return Estimate(
            traces=traces, **vars(spend), unpriced_models=unpriced, assumptions=assumptions
        )


def _tokens(prompt: Prompt) -> float:
    return len(json.dumps(prompt.model_dump(exclude_defaults=True))) / _CHARACTERS_PER_TOKEN
