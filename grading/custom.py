"""Call the user's own `grade(task, result, transcript)`, or `grade(..., state)`."""

import asyncio
import inspect
import reprlib
import traceback
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from misstep.data.fields import Fields, plain_task
from misstep.data.records import Task
from misstep.data.transcript import Transcript, Turn
from misstep.grading.verdicts import Ungraded
from misstep.replay.environment import Environment, takes_state


def grade(
    grader: Callable[..., object],
    task: Task,
    result: object,
    transcript: Transcript,
    environment: Environment | None,
) -> tuple[bool, str]:
    arguments = [plain_task(task), result, [_plain_step(turn) for turn in transcript.steps]]
    try:
        if takes_state(grader):
            arguments.append(environment.state() if environment else None)
        call = partial(grader, *arguments)
        verdict = environment.call(call) if environment else call()
        if inspect.isawaitable(verdict):
            verdict = asyncio.run(_wait_for(verdict))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # sys.exit() and pytest.fail() raise no Exception.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = (
            "" if frame.filename == __file__ else f" ({Path(frame.filename).name}:{frame.lineno})"
        )
        raise Ungraded(f"the grader raised {type(error).__name__}: {error}{place}") from error
    match verdict:
        case tuple((right, str(how))):
            return _as_bool(right), how
        case tuple((right, list() | set() | tuple() as failures)):
            return _as_bool(right), ", ".join(sorted(map(str, failures)))
    return _as_bool(verdict), ""


async def _wait_for(verdict: Awaitable[object]) -> object:
    return await verdict


def _as_bool(verdict: object) -> bool:
    # Scalars of numpy and its like, without importing them.
    if getattr(verdict, "shape", None) == () and hasattr(verdict, "item"):
        verdict = verdict.item()
    if isinstance(verdict, int | float) and verdict in (0, 1):
        return bool(verdict)
    raise Ungraded(f"the grader returned {reprlib.repr(verdict)}; it must return True or False")


def _plain_step(turn: Turn) -> Fields:
    return Fields(
        step=turn.step,
        agent=turn.agent,
        text=turn.action.text,
        tool_calls=[
            Fields(name=call.name, arguments=call.parsed_arguments())
            for call in turn.action.tool_calls
        ],
        results=[
            Fields(tool=result.tool, output=result.output, error=result.error)
            for result in turn.results
        ],
    )
