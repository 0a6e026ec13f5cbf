"""One attempt at a trace: write the wrong action, fork with it, and give a failure its reason."""

from collections.abc import Callable
from functools import partial

from misstep.data.attempts import Attempt, Outcome
from misstep.data.injections import Injection
from misstep.data.tape import Tape
from misstep.data.transcript import transcribe
from misstep.injector import filters
from misstep.injector.candidates import site_at
from misstep.injector.forking import fork
from misstep.injector.loops import shows_a_loop
from misstep.injector.screening import screened
from misstep.injector.writers.base import Writer
from misstep.injector.writing import Dropped, Site


async def carry_out(
    writer: Writer,
    plan: Injection,
    has_room: Callable[[Attempt], bool] = lambda _: True,
    reason: str | None = None,
    *,
    retakes: bool = False,
) -> Attempt:
    lab = writer.lab
    site = site_at(lab, plan.seed_id, plan.step)
    earlier = lab.ledger.latest(plan.key)
    if plan.draft and earlier and earlier.injection and earlier.outcome != Outcome.OUTDATED:
        # An action that an outage or a kill kept from its fork is not paid for again.
        plan = earlier.injection
    attempt = lab.ledger.begin(site.situation.task.id, plan)
    try:
        written = plan if plan.action else await writer.write(attempt, site, plan)
        # Another attempt may have come up with the same action in the meantime.
        injection = screened(lab, site, written)
    except Dropped as dropped:
        ended = attempt.ended(dropped.outcome, dropped.detail, injection=dropped.rejected or plan)
        return lab.ledger.save(ended, Tape())
    review = partial(_review, writer, site, reason)
    return await fork(lab, injection, review, has_room, retakes=retakes)


async def _review(
    writer: Writer, site: Site, reason: str | None, attempt: Attempt, tape: Tape
) -> str:
    transcript = transcribe(tape, writer.lab.settings.not_agents)
    if found := filters.later_gives_away(site.situation, transcript):
        raise Dropped(Outcome.EXPOSED, found)
    assert attempt.injection
    claims_a_loop = attempt.injection.mode == "A.5" and writer.lab.settings.protocol == "certified"
    if claims_a_loop and not shows_a_loop(site.tape, tape, site.step.index):
        raise Dropped(Outcome.UNPROVEN, "The one repeat led to no loop, and used up no limit.")
    return reason or await writer.reason(attempt, site, transcript)
