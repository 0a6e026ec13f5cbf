"""Read tasks from a file, or from Python values."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from pathlib import Path

import jsonlines
from pydantic import JsonValue

from misstep.data.blobs import digest
from misstep.data.errors import MisstepError
from misstep.data.records import Task
from misstep.data.task_files import TaskFiles

_OWN_KEYS = ("id", "question", "answer")
_EXAMPLE = '{"question": "What is 6 * 7?", "answer": "42"}'

Rows = Iterator[tuple[str, object]]
"""Each task as it was read, after its place in the source, such as "line 3"."""


def load_tasks(
    source: str | os.PathLike[str] | Iterable[Task | Mapping[str, object]],
) -> list[Task]:
    if isinstance(source, Mapping):
        raise MisstepError(f"The tasks must be a file or a list, such as [{_EXAMPLE}].")
    if isinstance(source, str | os.PathLike):
        name, rows = os.fspath(source), _read_file(Path(source))
        base = Path(os.path.expanduser(source)).parent  # noqa: PTH111
    else:
        name, rows, base = "The task list", _numbered(source), Path()
    try:
        return _collect(rows, TaskFiles(base))
    except _Unusable as problem:
        raise MisstepError(f"{name}{problem}") from None


class _Unusable(Exception):
    """The rest of a message that starts with the source's name."""

    def __init__(self, cause: str, place: str = "") -> None:
        super().__init__(f", {place}: {cause}" if place else f": {cause}")


def _read_file(path: Path) -> Rows:
    read = _READERS.get(path.suffix.lower())
    if read is None:
        cause = "this is a folder" if path.is_dir() else "this kind of file cannot be read"
        raise _Unusable(f"{cause}. Give a .jsonl file with one task a line, or a .json list.")
    try:
        text = path.expanduser().read_text(encoding="utf-8-sig")
    except OSError as error:
        raise _Unusable(f"{error.strerror}. Check the path of the task file.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _Unusable("this is not UTF-8 text. Save the file as UTF-8.", f"line {line}") from None
    if text.strip():
        yield from read(text)


def _read_lines(text: str) -> Rows:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    reader = jsonlines.Reader((line for _, line in lines), loads=_parse)
    for number, line in lines:
        place, fix = f"line {number}", f"Each line must hold one whole task, such as {_EXAMPLE}."
        if line.lstrip().startswith("["):
            raise _Unusable(f"this is a list. {fix} If the file is one list, name it .json.", place)
        try:
            yield place, reader.read(allow_none=True)
        except jsonlines.InvalidLineError as error:
            raise _Unusable(f"{_syntax(error.__cause__)}. {fix}", place) from None


def _read_list(text: str) -> Rows:
    try:
        items = _parse(text)
    except ValueError as error:
        fix = "If it has one task a line, name it .jsonl." if "Extra data" in str(error) else ""
        place = f"line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise _Unusable(f"{_syntax(error)}. {fix or 'Correct the file.'}", place) from None
    if not isinstance(items, list):
        raise _Unusable(f"a .json file must hold a list of tasks, such as [{_EXAMPLE}].")
    yield from _numbered(items)


_READERS: dict[str, Callable[[str], Rows]] = {
    ".jsonl": _read_lines,
    ".ndjson": _read_lines,
    ".json": _read_list,
}


def _numbered(items: Iterable[object]) -> Rows:
    return ((f"item {number}", item) for number, item in enumerate(items, 1))


def _parse(text: str | bytes) -> object:
    return json.loads(text, parse_float=Decimal, object_pairs_hook=_without_repeats)


def _without_repeats(pairs: Iterable[tuple[str, object]]) -> dict[str, object]:
    row: dict[str, object] = {}
    for key, value in pairs:
        if key in row:
            raise ValueError(f'the key "{key}" is given twice')
        row[key] = value
    return row


def _syntax(error: BaseException | None) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"this is not valid JSON ({error.msg}: column {error.colno})"
    return str(error)


def _collect(rows: Rows, files: TaskFiles) -> list[Task]:
    tasks: list[Task] = []
    ids: dict[str, str] = {}
    contents: dict[str, str] = {}
    for place, row in rows:
        try:
            task = files.attach(row if isinstance(row, Task) else _to_task(row))
            content = _content_id(task)
        except ValueError as error:
            raise _Unusable(f"{error}.", place) from None
        if (first := contents.setdefault(content, place)) != place:
            raise _Unusable(f"this task is the same as {first}. Remove one of them.", place)
        task = task if task.id else task.model_copy(update={"id": content})
        if (first := ids.setdefault(task.id, place)) != place:
            raise _Unusable(f"the id {task.id!r} is also that of {first}. Change one.", place)
        tasks.append(task)
    if not tasks:
        raise _Unusable(f"there are no tasks in it. A task looks like {_EXAMPLE}.")
    return tasks


def _to_task(row: object) -> Task:
    if not isinstance(row, Mapping):
        raise ValueError(f"a task must be an object, such as {_EXAMPLE}")
    fields = _without_repeats((_tidy(key), value) for key, value in row.items())
    id_, question, answer = (_text(key, fields.pop(key, None)) for key in _OWN_KEYS)
    if not question:
        keys = ", ".join(map(str, row)) or "none"
        raise ValueError(f'the "question" is missing or empty. The keys here are: {keys}')
    return Task(
        id=(id_ or "").strip(),
        question=question,
        answer=answer,
        fields={key: _json_value(key, value) for key, value in fields.items()},
    )


def _tidy(key: object) -> str:
    # Other keys keep their case, because the user's own code reads them by name.
    name = str(key).strip()
    return name.lower() if name.lower() in _OWN_KEYS else name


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
    if re.search("[\ud800-\udfff]", text):
        raise ValueError(f'"{key}" holds half of a surrogate pair, which is not text. Remove it')
    plain: JsonValue = json.loads(text, parse_constant=constant)
    return plain


def _content_id(task: Task) -> str:
    return digest(json.dumps([task.question, task.answer, task.fields], sort_keys=True))[:12]
