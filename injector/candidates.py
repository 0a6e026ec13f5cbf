"""The steps of a seed that can be injected, and the wrong actions written for them."""

from collections.abc import Sequence

from misstep.data.attempts import Injection
from misstep.data.tape import Step, Tape
from misstep.data.transcript import transcribe
from misstep.injector import rules
from misstep.injector.lab import Lab
from misstep.injector.writing import Situation
from misstep.replay.wires import prompt_of


def obstacle(lab: Lab, tape: Tape, step: Step) -> str | None:
    """Why a step cannot be injected, if it cannot."""
    if step.agent in lab.settings.not_agents:
        return f"{step.agent} is not an agent (see --not-agents)"
    for tool in tape.enclosing(step):
        if tool.kind == "tool" and not lab.gate.allows(tool.name):
            return f"it is inside the tool {tool.name}, which may not run (see --run-tools)"
    return None


def candidates(lab: Lab, seed_id: str, modes: Sequence[str]) -> list[Injection]:
    tape = lab.store.tape(seed_id)
    task = lab.tasks[lab.ledger.attempts[seed_id].task_id]
    transcript = transcribe(tape, lab.settings.not_agents)
    agents = tuple(sorted(lab.ledger.agents - set(lab.settings.not_agents)))
    found = []
    for step in tape.steps:
        if obstacle(lab, tape, step):
            continue
        prompt = prompt_of(step, tape.blobs)
        situation = Situation(task, transcript, step.index, prompt, agents, lab.ledger.control)
        found += [
            Injection(seed_id=seed_id, step=step.index, **vars(wrong))
            for wrong in rules.propose(situation, *modes)
        ]
    return found
