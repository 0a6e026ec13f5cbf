"""Which of a task's fields reach the program, and whether one of them is the answer."""

import shlex
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from math import prod

from misstep.data.attempts import Attempt, Outcome
from misstep.data.errors import MisstepError
from misstep.data.records import Task
from misstep.data.tape import Tape
from misstep.grading.match import read_reference
from misstep.injector.lab import Lab

_CHANCE = 0.05


async def fields_given(lab: Lab, task: Task) -> list[str]:
    """Only a worker has loaded the program. It is asked with a job that runs nothing."""
    job = lab.job(Attempt(id="fields", task_id=task.id), tape=Tape(), idle=True, grade=False)
    result = await lab.run(replace(job, environment=None))
    if result.halt:
        raise MisstepError(result.halt.detail)
    return [name for name in task.fields if result.takes_fields and name not in job.hidden_fields]


async def guard_answers(lab: Lab, tasks: Sequence[Task]) -> None:
    """Stop before anything is spent, if the program would be handed its answers."""
    if not (copies := copies_of_the_answer(tasks)):
        return
    if not (leaks := [name for name in await fields_given(lab, tasks[0]) if name in copies]):
        return
    flag = shlex.quote(",".join([*lab.settings.grader_fields, *leaks]))
    found = (
        f"On every task the answer is also in {', '.join(map(repr, leaks))}, which the program "
        f"gets in its second parameter. Keep that from it with --grader-fields {flag}"
    )
    if not lab.ledger.recordings[Outcome.SEED]:
        raise MisstepError(f"{found}.")
    # The seeds were made with that field, so the folder's setting cannot change.
    lab.warnings.append(f"{found}, in a new --out folder.")


def copies_of_the_answer(tasks: Sequence[Task]) -> list[str]:
    """The fields that equal the answer on every task, unless chance could have done that."""
    answered = [task for task in tasks if task.answer]
    copies = [
        name
        for name in (answered[0].fields if answered else ())
        if all(_value(task.fields.get(name)) == _value(task.answer) for task in answered)
    ]
    answers = Counter(_value(task.answer) for task in answered if copies)
    by_chance = prod((count / len(answered)) ** count for count in answers.values())
    return copies if by_chance < _CHANCE else []


def _value(cell: object) -> Decimal | str:
    if isinstance(cell, list) and len(cell) == 1:
        [cell] = cell
    text = read_reference(str(cell)).casefold()
    with suppress(InvalidOperation):
        if (number := Decimal(text)).is_finite():
            return number
    return text
