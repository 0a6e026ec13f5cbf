"""Puts a wrong action through every check that costs no tokens."""

from dataclasses import replace

from misstep.data.attempts import Attempt, Outcome
from misstep.data.injections import Injection
from misstep.data.records import Action
from misstep.injector import eligibility, filters, validity
from misstep.injector.lab import Lab
from misstep.injector.writing import Dropped, Site, Situation
from misstep.taxonomy import Mode

_STANDING = (Outcome.KEPT, Outcome.PENDING)


def screened(lab: Lab, site: Site, plan: Injection) -> Injection:
    """The same, under call ids that fit the seed. Raises Dropped."""
    action = plan.action
    assert action
    situation, mode = site.situation, lab.settings.taxonomy.mode(plan.mode)
    if action.same_as(site.step.action):
        raise Dropped(Outcome.UNCHANGED, "it is the original action")
    if found := validity.problem(situation, mode, action):
        raise Dropped(Outcome.INVALID, found)
    if "number" in mode.needs and eligibility.lacks(_taking(situation, action), mode) == "number":
        raise Dropped(Outcome.INVALID, "it has no number in it, which the mode needs")
    if found := filters.unchanged(situation, action, mode):
        raise Dropped(Outcome.UNCHANGED, found)
    if found := filters.gives_away(situation, action, mode):
        raise Dropped(Outcome.GIVEAWAY, found)
    for other in lab.ledger.at_step(plan):
        if _is_forked_elsewhere(other, plan) and _repeats(situation, mode, action, other):
            raise Dropped(Outcome.UNCHANGED, f"that action was tried before, as {other.id}")
    if action.tool_calls and (twin := _twin(lab, site, plan, action)):
        raise Dropped(Outcome.UNCHANGED, f"that action is {twin.id}'s, at another step")
    return plan.model_copy(update={"action": validity.with_ids(situation, action)})


def _twin(lab: Lab, site: Site, plan: Injection, action: Action) -> Attempt | None:
    """A trace in which the same agent makes the very same wrong call, and so a duplicate."""
    steps = (
        s.index for s in site.tape.steps if s.agent == site.step.agent and s.index != plan.step
    )
    for step in steps:
        for other in lab.ledger.at_step(plan.model_copy(update={"step": step})):
            theirs = other.injection and other.injection.action
            if theirs and other.outcome in _STANDING and theirs.same_as(action):
                return other
    return None


def _is_forked_elsewhere(other: Attempt, plan: Injection) -> bool:
    return other.subject != plan.key and not other.outcome.is_before_fork


def _repeats(situation: Situation, mode: Mode, action: Action, other: Attempt) -> bool:
    if not (other.injection and (earlier := other.injection.action)):
        return False
    return bool(filters.unchanged(_taking(situation, earlier), action, mode))


def _taking(situation: Situation, action: Action) -> Situation:
    steps = list(situation.transcript.steps)
    steps[situation.step] = situation.turn.model_copy(update={"action": action})
    transcript = situation.transcript.model_copy(update={"steps": tuple(steps)})
    return replace(situation, transcript=transcript)
