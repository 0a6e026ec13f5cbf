"""Where in a seed each mode could be tried, and why a mode has no place."""

from collections.abc import Iterator, Sequence

from misstep.data.injections import Injection
from misstep.data.tape import Step, Tape
from misstep.data.transcript import transcribe
from misstep.injector import eligibility, filters
from misstep.injector.certification.soundness import unsound_steps
from misstep.injector.lab import Lab
from misstep.injector.planning.outlines import Outline, outline_of
from misstep.injector.remarks import people
from misstep.injector.writers.base import Writer
from misstep.injector.writing import Site, Situation
from misstep.replay.codecs.wires import prompt_of, unswappable
from misstep.taxonomy import Mode


def obstacle(lab: Lab, seed_id: str, tape: Tape, step: Step) -> str | None:
    """Why a step cannot be injected, if it cannot."""
    if step.agent in tape.not_agents(lab.settings.not_agents):
        return f"{step.agent} is not an agent (see --not-agents)"
    for tool in tape.enclosing(step):
        if tool.kind == "tool" and not lab.gate.allows(tool.name):
            return f"it is inside the tool {tool.name}, which may not run (see --run-tools)"
    if step.index in unsound_steps(lab, seed_id, tape):
        return "a mistake of the seed's own had yet to be corrected there"
    return unswappable(step, tape.blobs)


def site_at(lab: Lab, seed_id: str, index: int) -> Site:
    return next(_sites(lab, seed_id, index))


class Candidates:
    def __init__(self, writer: Writer, modes: Sequence[str]) -> None:
        self._writer = writer
        self._modes = [writer.lab.settings.taxonomy.mode(code) for code in modes]
        self._nearest: dict[str, tuple[int, str]] = {}
        """For each mode, how far the best step so far got, and what stopped it."""
        self.placed: set[str] = set()
        self._read: set[str] = set()

    @property
    def barren_seeds(self) -> int:
        """How many were read, if none had a place. A seed that is full is never read."""
        return 0 if self.placed else len(self._read)

    @property
    def unplaced(self) -> dict[str, str]:
        """The modes that fit no step of the seeds seen so far, each with the reason."""
        codes = (mode.code for mode in self._modes if mode.code not in self.placed)
        return {code: self._nearest[code][1] for code in codes if code in self._nearest}

    def outline(self, attempt_id: str) -> Outline:
        lab = self._writer.lab
        return outline_of(lab.store.tape(attempt_id), lab.settings.not_agents)

    def is_open(self, subject: str) -> bool:
        lab = self._writer.lab
        return lab.ledger.is_open(subject, lab.gate)

    def of(self, seed_id: str) -> list[Injection]:
        self._read.add(seed_id)
        return [plan for site in _sites(self._writer.lab, seed_id) for plan in self.at(site)]

    def at(self, site: Site) -> list[Injection]:
        possible = []
        barred = obstacle(self._writer.lab, site.seed_id, site.tape, site.step)
        for mode in self._modes:
            hindrance = (0, barred) if barred else self._hindrance(site, mode)
            if not hindrance:
                possible.append(mode)
            reached = hindrance or (len(mode.needs) + 3, self._writer.passes_over(mode))
            self._nearest[mode.code] = max(reached, self._nearest.get(mode.code, reached))
        plans = self._writer.plans(site, possible)
        self.placed.update(plan.mode for plan in plans)
        return plans

    def _hindrance(self, site: Site, mode: Mode) -> tuple[int, str] | None:
        if need := eligibility.lacks(site.situation, mode):
            needs = mode.needs[: mode.needs.index(need) + 1]
            return len(needs), f"it needs {' and '.join(map(eligibility.wording, needs))}"
        # The seed's own action there was no sound one, so another is not the first mistake.
        if any(result.error for result in site.situation.turn.results):
            return len(mode.needs) + 1, "the seed's own tool call failed where it could occur"
        if found := filters.moot(site.situation, mode):
            return len(mode.needs) + 2, found
        return None


def _sites(lab: Lab, seed_id: str, first: int = 0) -> Iterator[Site]:
    tape = lab.store.tape(seed_id)
    task = lab.tasks[lab.ledger.attempts[seed_id].task_id]
    transcript = transcribe(tape, lab.settings.not_agents)
    agents = tuple(sorted(lab.ledger.agents - people(lab) - {*lab.settings.not_agents}))
    for step in tape.steps[first:]:
        prompt = prompt_of(step, tape.blobs)
        situation = Situation(task, transcript, step.index, prompt, agents, lab.ledger.control)
        yield Site(seed_id, tape, situation)
