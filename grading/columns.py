"""The columns of a task that say what is right, and so are the grader's alone."""

from collections.abc import Sequence

from misstep.data.records import Task

EXPECTED_STATE = "expected_state"
RUBRIC = "rubric"


def is_humaneval(task: Task) -> bool:
    return "test" in task.fields and "entry_point" in task.fields


def is_mbpp(task: Task) -> bool:
    return "test_list" in task.fields


def private_fields(task: Task) -> tuple[str, ...]:
    """MBPP's asserts are not among them, since nothing else names the function to write."""
    humaneval = ("test", "canonical_solution") if is_humaneval(task) else ()
    mbpp = ("test", "code") if is_mbpp(task) else ()
    return (EXPECTED_STATE, *humaneval, *mbpp)


def default_grader(tasks: Sequence[Task]) -> str:
    if any(is_humaneval(task) or is_mbpp(task) for task in tasks):
        return "tests"
    return "state" if any(EXPECTED_STATE in task.fields for task in tasks) else "match"
