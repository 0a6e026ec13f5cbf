"""Puts a wrong action through every check that costs no tokens."""

from misstep.data.attempts import Injection, Outcome
from misstep.injector import filters, validity
from misstep.injector.lab import Lab
from misstep.injector.writing import Dropped, Site


def screened(lab: Lab, site: Site, plan: Injection) -> Injection:
    """The same, under call ids that fit the seed. Raises Dropped."""
    action = plan.action
    assert action
    situation, mode = site.situation, lab.settings.taxonomy.mode(plan.mode)
    if action.same_as(site.step.action):
        raise Dropped(Outcome.UNCHANGED, "it is the original action")
    if found := validity.problem(situation, mode, action):
        raise Dropped(Outcome.INVALID, found)
    if found := filters.unchanged(situation, action, mode):
        raise Dropped(Outcome.UNCHANGED, found)
    if found := filters.gives_away(situation, action, mode):
        raise Dropped(Outcome.GIVEAWAY, found)
    injection = plan.model_copy(update={"action": validity.with_ids(situation, action)})
    earlier = lab.ledger.latest_fork(injection)
    if earlier and earlier.subject != injection.key:
        raise Dropped(Outcome.UNCHANGED, f"that action was tried before, as {earlier.id}")
    return injection
