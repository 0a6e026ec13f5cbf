"""Read tasks from a file, a Hugging Face dataset or Python values."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import TypedDict, Unpack

from pydantic import JsonValue

from misstep.data.blobs import digest
from misstep.data.errors import MisstepError
from misstep.data.limits import TOO_DEEP, is_too_deep
from misstep.data.records import Task
from misstep.data.task_columns import EXAMPLE, Columns
from misstep.data.task_files import TaskFiles
from misstep.data.task_rows import Rows, Unusable, numbered, read_dataset, read_file

Tasks = str | os.PathLike[str] | Iterable[Task | Mapping[str, object]]

_DATASET = "hf:"
_SURROGATE = re.compile("[\ud800-\udfff]")


class TaskOptions(TypedDict, total=False):
    """How to read the tasks. None means the default."""

    question_column: str | None
    answer_column: str | None
    id_column: str | None
    dataset_config: str | None
    """Which part of an `hf:NAME` dataset to read, where it has several."""
    split: str | None
    """Which split of an `hf:NAME` dataset to read, where it has several."""


def load_tasks(source: Tasks, **options: Unpack[TaskOptions]) -> list[Task]:
    """The tasks of a file, of `hf:NAME` or of a list, as the commands read them."""
    if isinstance(source, Mapping):
        raise MisstepError(f"The tasks must be a file or a list, such as [{EXAMPLE}].")
    columns = Columns(
        options.get("id_column"), options.get("question_column"), options.get("answer_column")
    )
    config, split = options.get("dataset_config"), options.get("split")
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "The task list"
    try:
        if name.startswith(_DATASET):
            rows, base = read_dataset(name.removeprefix(_DATASET), config, split), Path()
        elif config or split:
            raise Unusable(f"--dataset-config and --split are only for {_DATASET}NAME.")
        elif isinstance(source, str | os.PathLike):
            path = Path(os.path.expanduser(source))  # noqa: PTH111
            rows, base = read_file(path, columns), path.parent
        else:
            rows, base = numbered(source), Path()
        return _collect(name, rows, columns, TaskFiles(base))
    except Unusable as problem:
        raise MisstepError(f"{name}{problem}") from None


def _collect(source: str, rows: Rows, columns: Columns, files: TaskFiles) -> list[Task]:
    tasks: list[Task] = []
    ids: dict[str, str] = {}
    contents: dict[str, str] = {}
    for place, row in rows:
        try:
            task = files.attach(row if isinstance(row, Task) else _to_task(row, columns))
            content = _content_id(task)
        except ValueError as error:
            raise Unusable(f"{error}.", place) from None
        if content in contents:
            cause = f"this task is the same as {contents[content]}. Remove one of them."
            raise Unusable(cause, place)
        task = task if task.id else task.model_copy(update={"id": content})
        if task.id in ids:
            raise Unusable(f"the id {task.id!r} is also that of {ids[task.id]}. Change one.", place)
        contents[content] = ids[task.id] = place
        tasks.append(task.found_at(f"{source}, {place}"))
    if not tasks:
        raise Unusable(f"there are no tasks in it. A task looks like {EXAMPLE}.")
    return tasks


def _to_task(row: object, columns: Columns) -> Task:
    if not isinstance(row, Mapping):
        raise ValueError(f"a task must be an object, such as {EXAMPLE}")
    own, fields = columns.split(row)
    id_, question, answer = map(_text, ("id", "question", "answer"), own)
    if not question:
        raise ValueError(columns.no_question(list(map(str, row))))
    return Task(
        id=(id_ or "").strip(),
        question=question,
        answer=answer,
        fields={key: _json_value(key, value) for key, value in fields.items()},
    )


def _text(key: str, value: object) -> str | None:
    if isinstance(value, Decimal):
        return f"{value:f}"
    value = _json_value(key, value)
    if isinstance(value, str):
        return value if value.strip() else None
    if value is None:
        return None
    if isinstance(value, list | dict) and key != "answer":
        raise ValueError(f'the "{key}" must be text, not a list or an object')
    return json.dumps(value, ensure_ascii=False)


def _json_value(key: str, value: object) -> JsonValue:
    if value is None or type(value) is int or (type(value) is str and not _SURROGATE.search(value)):
        return value
    if is_too_deep(value):
        raise ValueError(f'"{key}" {TOO_DEEP}')

    def convert(item: object) -> object:
        if isinstance(item, Decimal):
            return float(item)
        if isinstance(item, os.PathLike):
            return os.fspath(item)
        if hasattr(item, "tolist"):  # numpy's numbers and arrays.
            return item.tolist()
        raise ValueError(f'"{key}" holds a {type(item).__name__}, which is not JSON. Make it text')

    def constant(name: str) -> None:
        if name != "NaN":  # That is a data frame's empty cell.
            raise ValueError(f'"{key}" holds {name}, which is not JSON. Make it text')

    text = json.dumps(value, default=convert, ensure_ascii=False)
    if _SURROGATE.search(text):
        raise ValueError(f'"{key}" holds half of a surrogate pair, which is not text. Remove it')
    plain: JsonValue = json.loads(text, parse_constant=constant)
    return plain


def _content_id(task: Task) -> str:
    return digest(json.dumps([task.question, task.answer, task.fields], sort_keys=True))[:12]
