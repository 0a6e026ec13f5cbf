"""The two-stage writer: a designer plans a flaw, and the agent's own model writes the step."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace

from misstep.data.attempts import Attempt, Outcome
from misstep.data.injections import Design, Injection
from misstep.data.transcript import Transcript
from misstep.injector import filters, reasons
from misstep.injector.lab import Lab
from misstep.injector.screening import screened
from misstep.injector.writers import endpoints, prompts
from misstep.injector.writers.base import Writer
from misstep.injector.writers.blind_check import require_mode
from misstep.injector.writers.endpoints import Endpoint
from misstep.injector.writers.exam import Examiner
from misstep.injector.writing import Dropped, Site
from misstep.models.reroute import Route
from misstep.taxonomy import Mode

_DRAFTS = ("1", "2", "3")
_WORTH_REWRITING = (Outcome.UNCHANGED, Outcome.INVALID, Outcome.GIVEAWAY, Outcome.OTHER_MODE)
_LONGEST_REASON = 1200


class ModelWriter(Writer):
    is_paid = True

    def __init__(self, lab: Lab, designer: Route | None) -> None:
        super().__init__(lab)
        self.name = f"model/{designer.model}" if designer else "model"
        self._route = designer or lab.broker.route
        self._examiner = Examiner()
        self._designers: set[str] = set()

    @property
    def unable(self) -> str | None:
        objections = [self._examiner.objection(model) for model in sorted(self._designers)]
        return objections[0] if objections and all(objections) else None

    def plans(self, site: Site, modes: Sequence[Mode]) -> list[Injection]:
        self._designers.update([self._designer_at(site)] if modes else [])
        return [site.plan(mode.code, self.name, draft=draft) for mode in modes for draft in _DRAFTS]

    async def write(self, attempt: Attempt, site: Site, plan: Injection) -> Injection:
        if found := self._examiner.objection(self._designer_at(site)):
            raise Dropped(Outcome.UNFIT, found)
        borrowing = endpoints.agents_own(self.lab, attempt, site)
        async with AsyncExitStack() as stack:
            if self._route:
                designer = endpoints.named(self.lab, attempt, self._route)
            else:
                designer = agent = await stack.enter_async_context(borrowing)
            await self._examiner.require_competence(designer)
            tried = self._earlier_designs(plan)
            design = await self._design(designer, site, plan, tried)
            if self._route:
                agent = await stack.enter_async_context(borrowing)
                designer = replace(designer, blocking=agent.blocking)
            try:
                return await self._draft(agent, designer, site, plan, design, None)
            except Dropped as dropped:
                if dropped.outcome not in _WORTH_REWRITING:
                    raise
                objection: str | None = dropped.detail
                if dropped.outcome == Outcome.OTHER_MODE:
                    tried.append(f"{design.flaw} ({objection})")
                    design, objection = await self._design(designer, site, plan, tried), None
            return await self._draft(agent, designer, site, plan, design, objection)

    async def reason(self, attempt: Attempt, site: Site, fork: Transcript) -> str:
        assert attempt.injection
        mode = self.lab.settings.taxonomy.mode(attempt.injection.mode)
        ending = {"answer": reasons.FAILED} if self.lab.settings.grades_state else {}
        prompt = prompts.for_narrator(site.situation, mode, fork.model_copy(update=ending))
        # The trace is paid for and sound, so a narrator's failure does not cost it.
        with suppress(Dropped):
            async with self._narrator(attempt, site) as narrator:
                account = await narrator.fill("reason", prompt, prompts.Account)
            told = " ".join((account.reason or "").split())
            if 0 < len(told) <= _LONGEST_REASON and not filters.leaks(told, site.situation):
                return told
        return await super().reason(attempt, site, fork)

    async def _design(
        self, designer: Endpoint, site: Site, plan: Injection, tried: list[str]
    ) -> Design:
        taxonomy = self.lab.settings.taxonomy
        prompt = prompts.for_designer(site.situation, taxonomy.mode(plan.mode), taxonomy, tried)
        proposal = await designer.fill("design", prompt, prompts.Proposal)
        if not proposal.fits:
            raise Dropped(Outcome.UNFIT, proposal.thinking[:400])
        flaw, outcome = ((text or "").strip() for text in (proposal.flaw, proposal.wrong_outcome))
        if not flaw or not outcome:
            raise Dropped(Outcome.UNWRITTEN, "The design lacks its flaw or its wrong outcome.")
        if outcome.casefold() == (site.situation.task.answer or "").strip().casefold():
            raise Dropped(Outcome.UNWRITTEN, "The design expects the right answer.")
        return Design(flaw=flaw, wrong_outcome=outcome)

    async def _draft(
        self,
        agent: Endpoint,
        checker: Endpoint,
        site: Site,
        plan: Injection,
        design: Design,
        objection: str | None,
    ) -> Injection:
        action = await agent.act("step", prompts.note_to_agent(site.situation, design, objection))
        written = plan.model_copy(update={"design": design, "action": action})
        try:
            injection = screened(self.lab, site, written)
            await require_mode(checker, site.situation, action, plan.mode)
        except Dropped as dropped:
            dropped.rejected = written if dropped.outcome.is_before_fork else None
            raise
        return injection

    def _earlier_designs(self, plan: Injection) -> list[str]:
        earlier = (attempt.injection for attempt in self.lab.ledger.at_step(plan))
        return [i.design.flaw for i in earlier if i and i.design and i.mode == plan.mode]

    def _designer_at(self, site: Site) -> str:
        return self._route.model if self._route else site.step.model

    @asynccontextmanager
    async def _narrator(self, attempt: Attempt, site: Site) -> AsyncIterator[Endpoint]:
        if self._route:
            yield endpoints.named(self.lab, attempt, self._route)
        else:
            async with endpoints.agents_own(self.lab, attempt, site) as agent:
                yield agent
