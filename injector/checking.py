"""Tries a program on a task, to say whether `generate` would work and what it would spend."""

from collections import Counter

from misstep.data.attempts import Attempt, Outcome
from misstep.data.injections import Injection
from misstep.data.records import Record, Task
from misstep.data.transcript import Transcript, transcribe
from misstep.injector import seeding
from misstep.injector.candidates import Candidates, site_at
from misstep.injector.estimating import Estimate, estimate
from misstep.injector.lab import Lab
from misstep.injector.ledger import GRADED_RIGHT
from misstep.injector.permission import lacks_permission
from misstep.injector.planning.goal import Goal
from misstep.injector.remarks import on_people, on_waivers
from misstep.injector.repeating import departure
from misstep.injector.task_fields import fields_given
from misstep.injector.writers.base import Writer
from misstep.injector.writing import Dropped
from misstep.models.spend import Spend
from misstep.replay.unwatched import unwatched_advice

MOST_TRIES = 4
_ANOTHER_MAY_PASS = (Outcome.WRONG, Outcome.UNGRADED, Outcome.CRASHED, Outcome.NO_STEPS)


class Try(Record):
    task_id: str
    outcome: Outcome
    detail: str


class Check(Record):
    ok: bool
    """Whether `generate` could work. If not, `problem` says why."""
    problem: str | None
    notes: tuple[str, ...]
    tries: tuple[Try, ...]
    task_id: str
    """The task that the rest is about: the one that was solved, or else the longest run's."""
    grader: str
    hidden_fields: tuple[str, ...]
    """The task's fields that the program does not get."""
    given_fields: tuple[str, ...]
    """Those that it does get."""
    steps: int
    agents: dict[str, int]
    """Each agent's number of steps."""
    not_agents: dict[str, int]
    """The same for callers that are never injected or blamed."""
    tools: tuple[str, ...]
    needs_permission: bool
    """The program uses tools, and `run_tools` was not given."""
    replay_exact: bool | None
    """None where no replay could be tried."""
    drift: str | None
    modes: dict[str, tuple[int, ...]]
    """The modes that fit, each with its steps."""
    absent_modes: dict[str, str]
    """The others, each with the reason."""
    estimate: Estimate | None
    spent: Spend
    """What the check itself cost."""
    transcript: Transcript


async def check(writer: Writer, tasks: list[Task], goal: Goal) -> Check:
    lab = writer.lab
    tried: list[Attempt] = []
    for task in tasks[:MOST_TRIES]:
        tried.append(await seeding.record(lab, task))
        if tried[-1].outcome not in _ANOTHER_MAY_PASS:
            break
    run = max(tried, key=lambda a: (a.outcome in GRADED_RIGHT, a.outcome == Outcome.WRONG, a.steps))
    tape = lab.store.tape(run.id)
    exact, drift = await _replayed(lab, run)

    candidates = Candidates(writer, goal.modes)
    sites = [site_at(lab, run.id, step.index) for step in tape.steps]
    plans = [plan for site in sites for plan in candidates.at(site)]
    places = [site for site in sites if any(plan.step == site.step.index for plan in plans)]
    problem = _problem(run, tried, plans, goal, len(tasks))
    notes = _notes(lab)
    if not problem and writer.is_paid:
        notes += await _try_writer(writer, run, plans[0])
        problem = writer.unable
    designer = writer.name.partition("/")[2] if writer.is_paid else None
    # Of a program that solved none, all that is known is that it needs more tries than these.
    runs_per_seed = len(tried) + (run.outcome not in GRADED_RIGHT)
    callers = Counter(step.agent for step in tape.steps)
    others = tape.not_agents(lab.settings.not_agents)
    return Check(
        ok=not problem,
        problem=problem,
        notes=notes,
        tries=[Try(task_id=a.task_id, outcome=a.outcome, detail=a.detail) for a in tried],
        task_id=run.task_id,
        grader=lab.settings.grader.name,
        hidden_fields=[f for f in lab.job(run).hidden_fields if f in lab.tasks[run.task_id].fields],
        given_fields=await fields_given(lab, lab.tasks[run.task_id]),
        steps=len(tape.steps),
        agents={name: count for name, count in callers.items() if name not in others},
        not_agents={name: count for name, count in callers.items() if name in others},
        tools=sorted(lab.ledger.tools | lab.ledger.unwatched),
        needs_permission=lacks_permission(lab),
        replay_exact=exact,
        drift=drift,
        modes={
            mode: sorted({plan.step for plan in plans if plan.mode == mode})
            for mode in goal.modes
            if mode in candidates.placed
        },
        absent_modes=candidates.unplaced,
        estimate=estimate(lab, goal, sites, places, runs_per_seed, designer) if places else None,
        spent=lab.broker.spend,
        transcript=transcribe(tape, lab.settings.not_agents),
    )


async def _replayed(lab: Lab, run: Attempt) -> tuple[bool | None, str | None]:
    """Whether the run replays exactly, and how it drifts if not."""
    if run.outcome in (Outcome.SEED, Outcome.DRIFT):
        return run.outcome == Outcome.SEED, run.detail or None
    if not run.steps or run.outcome not in (Outcome.WRONG, Outcome.CRASHED):
        return None, None
    tape = lab.store.tape(run.id)
    replay = await lab.run(lab.job(run, tape=tape), alone=True)
    if replay.halt and replay.halt.outcome != Outcome.DRIFT:
        return None, None
    drift = departure(tape, replay, right=False)
    return not drift, drift


def _problem(
    run: Attempt, tried: list[Attempt], plans: list[Injection], goal: Goal, tasks: int
) -> str | None:
    if run.outcome == Outcome.DRIFT:
        return "The run does not replay exactly, so it cannot be a seed."
    if run.outcome in (Outcome.UNCHECKED, Outcome.SET_ASIDE):
        return f"The run could not be replayed. {run.detail}"
    if run.outcome != Outcome.SEED:
        return f"No task that was tried gave a seed: {tried[-1].outcome.meaning}."
    if not plans:
        return "No mode that was asked for fits a step of this run."
    if tasks * goal.per_task < goal.traces:
        return (
            f"{tasks:,} tasks give at most {tasks * goal.per_task:,} traces (see --per-task). "
            "Add tasks, or ask for fewer."
        )
    return None


def _notes(lab: Lab) -> list[str]:
    notes = list(on_people(lab))
    # Under any other gate they stop the replay, which says the same.
    unwatched = lab.ledger.unwatched if lab.gate.open else set()
    if unwatched:
        notes.append(unwatched_advice(unwatched))
    if live := ", ".join(sorted(filter(lab.gate.allows, lab.ledger.tools | unwatched))):
        notes.append(f"Forks will really call {live}, also with wrong arguments.")
    if held := ",".join(sorted(tool for tool in lab.ledger.tools if not lab.gate.allows(tool))):
        notes.append(
            f"A fork that calls {held} anew is set aside, which raises the spend. Name in "
            "--run-tools those that are safe to call with wrong arguments."
        )
    if unsteady := ", ".join(sorted(lab.unsteady_tools)):
        notes.append(
            f"Run again, {unsteady} gave other results, so failures will cost more controls."
        )
    return [*notes, *on_waivers(lab)]


async def _try_writer(writer: Writer, seed: Attempt, plan: Injection) -> list[str]:
    """One wrong action, never forked, shows whether the writer's model is up to its part."""
    lab = writer.lab
    try:
        await writer.write(
            lab.ledger.begin(seed.task_id, plan), site_at(lab, seed.id, plan.step), plan
        )
    except Dropped as dropped:
        if dropped.outcome in (Outcome.UNWRITTEN, Outcome.OUTAGE) and not writer.unable:
            return [f"The writer's one try failed, and --injector names another. {dropped.detail}"]
    return []
