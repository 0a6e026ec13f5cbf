"""Graders: was a run's answer right?"""

from collections.abc import Callable, Iterable

from misstep.data.errors import MisstepError
from misstep.data.records import Task
from misstep.data.transcript import Transcript
from misstep.grading import choice, custom, match, state, unit_tests
from misstep.grading.verdicts import Ungraded
from misstep.replay.environment import Environment

__all__ = ["BUILT_IN", "Ungraded", "assess", "check_tasks", "grade"]

_GRADERS: dict[str, Callable[[str, str, str], bool | None]] = {
    "match": match.grade,
    "choice": choice.grade,
}
BUILT_IN: tuple[str, ...] = (*_GRADERS, "tests", "judge", "state")
"""The judge is no function of one run: see `injector/judging.py`."""
_NO_ANSWER = 'has no "answer"'


def grade(
    grader: str | Callable[..., object], task: Task, result: object, transcript: Transcript
) -> bool:
    """Whether the run was right. Raises `Ungraded` where there is no verdict."""
    return assess(grader, task, result, transcript)[0]


def assess(
    grader: str | Callable[..., object],
    task: Task,
    result: object,
    transcript: Transcript,
    environment: Environment | None = None,
) -> tuple[bool, str]:
    """The verdict, and whatever the grader says of how the run is wrong."""
    if callable(grader):
        return custom.grade(grader, task, result, transcript, environment)
    if problem := _problem(grader, task):
        raise Ungraded(f"task {task.id} {problem}")
    if grader == "tests":
        return unit_tests.grade(task, transcript.answer or "")
    if grader == "state":
        return state.grade(task, environment.snapshot() if environment else None)
    reference = task.answer or ""
    # Against the letter B, "Paris" may be right, and only the options can say.
    if reference.strip(" ().").upper() in choice.list_options(task.question):
        grader = "choice"
    verdict = _GRADERS[grader](reference, transcript.answer or "", task.question)
    if verdict is None:
        raise Ungraded(f"the {grader} grader cannot tell whether the answer is right")
    return verdict, ""


def check_tasks(grader: str | Callable[..., object], tasks: Iterable[Task]) -> None:
    """Stop, before anything is spent, if a built-in grader cannot use a task."""
    if callable(grader):
        return
    problems = [(task, problem) for task in tasks if (problem := _problem(grader, task))]
    if problems:
        more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
        task, problem = problems[0]
        remedy = "Correct the tasks"
        if problem.startswith(_NO_ANSWER):
            remedy = "Fill it in, name the column that holds it with --answer-column"
        raise MisstepError(
            f"The {grader} grader cannot be used: {task.place} {problem}{more}. "
            f"{remedy}, or pass your own grader with --grader FILE.py:FUNCTION."
        )


def _problem(grader: str, task: Task) -> str | None:
    if grader not in BUILT_IN:
        raise MisstepError(
            f"There is no grader named {grader!r}. Use {', '.join(BUILT_IN)} or FILE.py:FUNCTION."
        )
    if grader == "tests":
        return unit_tests.problem(task)
    if grader == "state":
        return state.problem(task)
    if grader == "judge":
        return None
    if not match.read_reference(task.answer or ""):
        others = f" (its other keys are {', '.join(task.fields)})" if task.fields else ""
        return _NO_ANSWER + others
    if grader == "choice":
        options = choice.list_options(task.question)
        if not choice.right_letter(task.answer or "", options):
            listed = f"one of its options {', '.join(options)}" if options else "a letter"
            return f"has the answer {task.answer!r}, which is not {listed}"
    return None
