"""Which column of a task is its question, its answer and its id, and which give the answer away."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache

from misstep.data.records import Task

EXAMPLE = '{"question": "What is 6 * 7?", "answer": "42"}'

_ROLES = ("id", "question", "answer")
# The columns that tell a published set, and those that hold its id and its question.
_PUBLISHED = (
    ({"prompt", "entry_point", "test"}, "task_id", "prompt"),  # HumanEval
    ({"text", "test_list"}, "task_id", "text"),  # MBPP
    ({"prompt", "test_list"}, "task_id", "prompt"),  # Its sanitized part
)
# Only names that can mean nothing else: a program may well need a `label` or a `student_answer`.
# A CSV file's names are made lower case, so `answerKey` may be one word.
_GIVES_AWAY = re.compile(
    r"((canonical|reference|final|correct|gold|expected) ?)?(answer|solution)( ?(key|index|idx))?"
    r"|ground ?truth"
)


@dataclass(frozen=True)
class Columns:
    """The names that the user gave. Their case makes no difference."""

    id: str | None = None
    question: str | None = None
    answer: str | None = None

    def split(self, row: Mapping[object, object]) -> tuple[list[object], dict[str, object]]:
        """A row's id, question and answer, and its other fields. Raises ValueError."""
        own, others = _layout(self, tuple(map(str, row)))
        values = list(row.values())
        fields = {name: values[at] for name, at in others.items()}
        id_, question, answer = (None if at is None else values[at] for at in own)
        asserts = fields.get("test_list")
        if asserts and isinstance(asserts, list) and "question" not in map(_folded, map(str, row)):
            # Nothing else in MBPP names the function to write.
            question = question and f"{question}\nYour code should pass this test:\n{asserts[0]}"
        return [id_, question, answer], fields

    def has_question(self, keys: Iterable[str]) -> bool:
        names = set(map(_folded, keys))
        return self.chosen(names)[1] in names

    def is_own(self, key: str) -> bool:
        return _folded(key) in (*self.chosen(()), *(name for _, _, name in _PUBLISHED))

    def no_question(self, keys: Collection[str]) -> str:
        name = self.chosen(set(map(_folded, keys)))[1]
        if self.has_question(keys):
            return f'the "{name}" is empty. Fill it in, or remove this task'
        return (
            f'the "{name}" is missing. The columns here are: '
            f"{', '.join(keys) or 'none'}. Name the one to use with --question-column"
        )

    def chosen(self, names: Collection[str]) -> list[str]:
        """The folded names of the id, the question and the answer, in a row with these names."""
        id_, question = "id", "question"
        for signs, its_id, its_question in _PUBLISHED:
            if "question" not in names and signs.issubset(names):
                id_, question = "id" if "id" in names else its_id, its_question
        given = self.id or id_, self.question or question, self.answer or "answer"
        return list(map(_folded, given))


def kept_from_program(task: Task, named: Iterable[str]) -> tuple[str, ...]:
    """The fields that were named, and those whose own name says that they hold the answer."""
    unseen = set(map(_folded, named))
    return tuple(key for key in task.fields if _folded(key) in unseen or _gives_away(key))


def without_repeats(pairs: Iterable[tuple[str, object]]) -> dict[str, object]:
    row: dict[str, object] = {}
    for key, value in pairs:
        if key in row:
            raise ValueError(f'the key "{key}" is given twice')
        row[key] = value
    return row


@cache
def _layout(columns: Columns, keys: tuple[str, ...]) -> tuple[list[int | None], dict[str, int]]:
    """The places of a row's own columns and of its others. Most rows of a file share them."""
    folded = list(map(_folded, keys))
    own = columns.chosen(folded)
    # Other keys keep their case, because the user's own code reads them by name.
    names = [name if name in own else key.strip() for key, name in zip(keys, folded, strict=True)]
    without_repeats((name, None) for name in names)
    for role, name in zip(_ROLES, own, strict=True):
        if getattr(columns, role) and name not in names:
            found = ", ".join(keys) or "none"
            raise ValueError(f'there is no "{name}" (--{role}-column). The columns are: {found}')
    others = {name: at for at, name in enumerate(names) if name not in own}
    return [names.index(name) if name in names else None for name in own], others


def _gives_away(key: str) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", key)
    return bool(_GIVES_AWAY.fullmatch(" ".join(words).lower()))


def _folded(key: str) -> str:
    return key.strip().lower()
