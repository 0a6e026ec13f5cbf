"""Carries out one job: runs the program to its end, and grades it."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from misstep.data.attempts import Outcome
from misstep.data.media import MediaFolder
from misstep.data.records import Task
from misstep.data.tape import Crash, Step, Tape
from misstep.data.task_files import images_given, with_paths
from misstep.data.transcript import Transcript, transcribe
from misstep.replay import drift, scope, strays
from misstep.replay.answers import answer_text
from misstep.replay.copies import with_originals
from misstep.replay.faults import describe, is_outage
from misstep.replay.jobs import Halt, Job, Result
from misstep.replay.program import Ending, Program
from misstep.replay.run import Parent, Run
from misstep.replay.unwatched import find_unwatched

Grade = Callable[[Task, object, Transcript], tuple[bool, str]]
"""Gives the verdict, and how a wrong answer is wrong. Raises where it has no verdict."""

_GRACE_SECONDS = 2


async def execute(job: Job, program: Program, grade: Grade, parent: Parent) -> Result:
    if job.tape and job.tape.unwatched and not job.gate.open:
        names = ", ".join(job.tape.unwatched)
        detail = (
            f"Misstep cannot see where {names} runs, so it cannot hold it back. Use --run-tools all"
        )
        return Result(Tape(), Halt(Outcome.SET_ASIDE, detail))

    run = Run(job, parent)
    if damage := _damage(run):
        return Result(Tape(), damage)
    task = with_paths(job.task, MediaFolder(job.media))
    strays.ACTIVE_RUNS.add(run)
    try:
        ending = await _run_to_end(run, program, task)
    finally:
        strays.ACTIVE_RUNS.discard(run)
    if ending:
        _check_ending(run, ending)
    # A file that went during the run may be why it failed.
    halt = _damage(run) or (run.halted.result() if run.halted.done() else None)
    run.halt(Outcome.OUTAGE, "The run is over.")

    tape = _tape(run, None if halt else ending)
    result = Result(
        tape,
        halt,
        changed_tools=run.tools.changed,
        waived=frozenset(run.matcher.waived),
        stuck=ending is None,
        opinions=run.opinions,
        retakes=tuple(run.retakes),
        rerolled=run.rerolled,
    )
    if ending and not halt and job.grade:
        result = await _graded(result, run, task, ending, grade)
    if run.trouble and not halt and not result.right:
        return replace(result, halt=run.trouble)
    return result


def _damage(run: Run) -> Halt | None:
    problem = run.masks.problem()
    return Halt(Outcome.OUTAGE, problem, fatal=True) if problem else None


async def _run_to_end(run: Run, program: Program, task: Task) -> Ending | None:
    job = run.job
    fields = {k: v for k, v in task.fields.items() if k not in job.hidden_fields}
    running, cancel = program.start(scope.Scope(run), task.question, fields)
    ending = asyncio.wrap_future(running)
    either: list[asyncio.Future[Ending] | asyncio.Future[Halt]] = [ending, run.halted]
    await asyncio.wait(either, timeout=job.timeout, return_when=asyncio.FIRST_COMPLETED)
    if not ending.done():
        run.halt(Outcome.TIMEOUT, f"The run took more than {job.timeout:g} s.")
        # A refused model call ends most programs at once, and more cleanly than cancelling does.
        await asyncio.wait([ending], timeout=_GRACE_SECONDS)
        cancel()
        await asyncio.wait([ending], timeout=_GRACE_SECONDS)
    return ending.result() if ending.done() else None


def _check_ending(run: Run, ending: Ending) -> None:
    crash = describe(ending.error) if ending.error else None
    if run.calls_held:
        run.halt(Outcome.OUTAGE, "The program ended before the reply to one of its model calls.")
    if is_outage(ending.error):
        lost = f"The program lost a service: {run.masks.hide(str(crash))}"
        run.trouble = run.trouble or Halt(Outcome.OUTAGE, lost)
    if run.exact and (missing := run.missing()):
        if run.trouble:
            run.halt(run.trouble.outcome, run.trouble.detail)
        what = f"step {missing.index}" if isinstance(missing, Step) else "a tool call"
        how = f"raised {crash}" if crash else "ended"
        run.halt(
            Outcome.DRIFT,
            f"The program {how} before {what}, by {missing.agent}.\n"
            f"Likely cause: {drift.KEPT_STATE}.",
        )


def _tape(run: Run, ending: Ending | None) -> Tape:
    unwatched = find_unwatched(run)
    answer = crash = None
    if ending and ending.error:
        crash = Crash(**run.masks.hide(describe(ending.error).model_dump()))
    elif ending:
        answer = run.masks.hide(answer_text(ending.value))
    tape = Tape(
        steps=tuple(run.steps),
        tools=tuple(sorted(run.tools.finished + unwatched.results, key=lambda t: t.finished)),
        blobs=run.blobs,
        instructions={agent: text for agent, text in run.instructions.items() if text},
        frameworks=tuple(sorted(run.frameworks)),
        control=tuple(sorted(run.tools.control | unwatched.control)),
        unwatched=tuple(sorted(unwatched.tools)) if ending else (),
        answer=answer,
        crash=crash,
        task_images=images_given(run.job.task, run.job.hidden_fields),
        media=run.masks.names(),
        unsaved=run.masks.unsaved(),
    )
    return with_originals(tape, run.masks.read) if ending else tape


async def _graded(result: Result, run: Run, task: Task, ending: Ending, grade: Grade) -> Result:
    if ending.error:
        return replace(result, right=False)
    try:
        with scope.using(scope.Scope(free=True)):
            grading = asyncio.to_thread(grade, task, ending.value, transcribe(result.tape))
            right, how_wrong = await asyncio.wait_for(grading, run.job.timeout)
            return replace(result, right=right, how_wrong=run.masks.hide(how_wrong))
    except Exception as error:
        why = run.masks.hide(str(error) or "the grader took too long")
        detail = f"It answered {(result.tape.answer or '')[-200:]!r}, and {why}"
        return replace(result, halt=Halt(Outcome.UNGRADED, detail))
