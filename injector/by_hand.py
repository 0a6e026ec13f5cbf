"""One fork, at a step and in a mode that the user chose."""

import itertools

from misstep.data.attempts import Attempt, Outcome
from misstep.data.errors import MisstepError
from misstep.data.injections import Injection
from misstep.data.records import Action
from misstep.data.tape import Tape
from misstep.data.transcript import transcribe
from misstep.injector import eligibility, reasons, seeding
from misstep.injector.candidates import Candidates, obstacle, site_at
from misstep.injector.forking import fork
from misstep.injector.injecting import carry_out
from misstep.injector.lab import Lab
from misstep.injector.ledger import GRADED_RIGHT
from misstep.injector.outcomes import find_attempt
from misstep.injector.permission import require_permission
from misstep.injector.typed_actions import read_action
from misstep.injector.writers.base import Writer
from misstep.injector.writing import Site


async def find_site(lab: Lab, name: str, index: int) -> Site:
    seed = find_attempt(lab.store, name)
    if seed.injection:
        raise MisstepError(f"{name} is a fork. Its seed is {seed.injection.seed_id}.")
    tape = lab.store.tape(seed.id)
    if seed.outcome in GRADED_RIGHT:
        if not 0 <= index < len(tape.steps):
            raise MisstepError(
                f"This seed has steps 0 to {len(tape.steps) - 1}, and no step {index}."
            )
        require_permission(lab)
        if seeding.needs_check(lab, seed):
            seed = await seeding.check(lab, seed, tape)
    if seed.outcome != Outcome.SEED or seed.gate != lab.gate:
        why = (
            seed.detail
            if seed.outcome == Outcome.SEED
            else f"{seed.outcome.meaning}. {seed.detail}"
        )
        raise MisstepError(f"The recording {seed.id} cannot be forked: {why}")
    if why_not := obstacle(lab, seed.id, tape, tape.steps[index]):
        raise MisstepError(f"Step {index} cannot be injected: {why_not}.")
    return site_at(lab, seed.id, index)


async def with_action(
    lab: Lab, site: Site, mode: str, action: str | Action, reason: str | None
) -> Attempt:
    """The action and its mode are the user's claim, so no filter is put to them."""
    written = read_action(action, site.situation) if isinstance(action, str) else action
    if written.same_as(site.step.action):
        raise MisstepError(
            f"That is the action that {site.step.agent} took, so it is no injection."
        )
    known = lab.settings.taxonomy.mode(mode)
    if eligibility.lacks(site.situation, known) == "image":
        raise MisstepError(f"{mode} needs an image, and {site.step.agent} saw none at that step.")
    injection = site.plan(mode, "user", action=written)

    async def explain(_: Attempt, tape: Tape) -> str:
        return reason or reasons.plain(
            site.situation, known, transcribe(tape), grades_state=lab.settings.grades_state
        )

    return _made_before(lab, injection) or await fork(lab, injection, explain)


async def with_writer(writer: Writer, site: Site, mode: str, reason: str | None) -> Attempt:
    lab, candidates = writer.lab, Candidates(writer, [mode])
    if not (plans := candidates.at(site)):
        why = candidates.unplaced[mode]
        steps = ", ".join(map(str, sorted({plan.step for plan in candidates.of(site.seed_id)})))
        elsewhere = f"It fits at step {steps}" if steps else "It fits at no step of this seed"
        raise MisstepError(
            f"{mode} does not fit step {site.step.index}, by {site.step.agent}: {why}. "
            f"{elsewhere}. With --action you can write the action yourself."
        )
    # A writer that writes when asked can be asked any number of times.
    again = (plans[0].model_copy(update={"draft": f"again {n}"}) for n in itertools.count())
    offers = itertools.chain(plans, again if plans[0].draft else ())
    plan = next((plan for plan in offers if lab.ledger.is_open(plan.key, lab.gate)), plans[0])
    made = _made_before(lab, plan) if plan.action else None
    return made or await carry_out(writer, plan, reason=reason)


def _made_before(lab: Lab, injection: Injection) -> Attempt | None:
    assert injection.action
    for earlier in lab.ledger.at_step(injection):
        made = earlier.injection if earlier.outcome in (Outcome.KEPT, Outcome.SPARE) else None
        if made and made.action and made.action.same_as(injection.action):
            if made.mode != injection.mode:
                raise MisstepError(f"That action is already {earlier.id}, as {made.mode}.")
            return lab.ledger.save(earlier.ended(Outcome.KEPT))
    return None
