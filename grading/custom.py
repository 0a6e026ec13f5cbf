"""Call the user's own `grade(task, result, transcript)`."""

import asyncio
import inspect
import json
import reprlib
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path

from misstep.data.records import Task
from misstep.data.transcript import Transcript, Turn
from misstep.grading.verdicts import Ungraded


class Fields(dict[str, object]):
    """A dict whose keys are also attributes, since graders are written both ways."""

    def __getattr__(self, name: str) -> object:
        if name not in self:
            raise AttributeError(f"there is no {name!r}, only {', '.join(self)}")
        return self[name]


def grade(
    grader: Callable[..., object], task: Task, result: object, transcript: Transcript
) -> tuple[bool, str]:
    # Copies, so that a grader that changes its arguments cannot affect a later run.
    plain_task = Fields(
        json.loads(json.dumps(task.fields)), id=task.id, question=task.question, answer=task.answer
    )
    try:
        verdict = grader(plain_task, result, [_plain_step(turn) for turn in transcript.steps])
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
