import json
from datetime import date

import numpy
import pytest

from misstep.data.errors import MisstepError
from misstep.data.records import Task
from misstep.data.tasks import load_tasks

ROWS = [
    {"id": "sum", "question": "What is 40 + 2?", "answer": "42", "Level": 1.5},
    {"question": "Où est\u2028Paris ?", "answer": "France"},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


@pytest.fixture
def load(tmp_path):
    def load(content, name="tasks.jsonl"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_tasks(path)

    return load


def test_other_keys_become_fields(load):
    expected = Task(id="sum", question="What is 40 + 2?", answer="42", fields={"Level": 1.5})
    assert load(LINES)[0] == expected


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("\ufeff" + LINES, "tasks.jsonl"),
        (LINES.replace("\n", "\r\n"), "tasks.jsonl"),
        ("\n" + LINES.replace("\n", "\n \n").rstrip(), "TASKS.JSONL"),
        (LINES.replace('"question"', '" Question "').replace('"id"', '"ID"'), "tasks.jsonl"),
        ("\ufeff" + json.dumps(ROWS, indent=2), "tasks.json"),
    ],
)
def test_how_a_file_was_saved_changes_nothing(load, content, name):
    assert load(content, name) == load_tasks(ROWS)


@pytest.mark.parametrize(
    "written", ["0", "false", "1.10", "0.1234567890123456789012", "12345678901234567890123"]
)
def test_numbers_and_booleans_become_text_with_every_digit(load, written):
    [task] = load(f'{{"id": {written}, "question": "q", "answer": {written}}}')
    assert (task.id, task.answer) == (written, written)


def test_a_derived_id_depends_on_the_task_alone():
    first, second = {"question": "q", "a": 1, "b": 2}, {"question": "q", "a": 2}
    [alone] = load_tasks([first])
    other, moved = load_tasks([second, dict(reversed(first.items()))])
    assert alone.id == moved.id != other.id


def test_python_values_may_be_tasks_or_the_rows_of_a_data_frame():
    task = Task(id="t", question="q")
    row = {"id": numpy.int64(7), "question": "r", "answer": float("nan"), "xs": numpy.arange(2)}
    assert load_tasks(iter([task, row])) == [
        task,
        Task(id="7", question="r", fields={"xs": [0, 1]}),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n \n", r"tasks\.jsonl: there are no tasks"),
        (LINES + '\n{"question": "q",}', r"tasks\.jsonl, line 4: this is not valid JSON.*column"),
        (LINES + "null", "line 3: a task must be an object"),
        ('{"prompt": "q"}', 'line 1: the "question" is missing.*prompt'),
        ('{"question": " "}', 'line 1: the "question" is missing or empty'),
        ('{"question": ["q"]}', 'line 1: the "question" must be text'),
        ('{"question": "q", "Question": "r"}', 'line 1: the key "question" is given twice'),
        ('{"question": "q", "answer": 1, "answer": 2}', 'line 1: the key "answer" is given twice'),
        (LINES + '{"id": "sum", "question": "q"}', "line 3: the id 'sum' is also that of line 1"),
        (LINES + json.dumps(ROWS[1]), "line 3: this task is the same as line 2"),
        (json.dumps(ROWS, indent=2), r"line 1: .*name it \.json\."),
        ('{"question": "q", "limit": Infinity}', 'line 1: "limit" holds Infinity'),
        (r'{"question": "\ud83d"}', 'line 1: "question" holds half of a surrogate pair'),
        (json.dumps(ROWS), r"line 1: .*name it \.json\."),
        ('\n{"question": "é"}'.encode("cp1252"), "line 2: this is not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_the_line_and_the_cause(load, content, cause):
    with pytest.raises(MisstepError, match=cause):
        load(content)


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (LINES, "tasks.json", r"line 2: .*name it \.jsonl"),
        ('{"tasks": []}', "tasks.json", "must hold a list"),
        ('[{"question": "q"}, {}]', "tasks.json", 'item 2: the "question" is missing'),
        ("question\nq\n", "tasks.csv", r"tasks\.csv: .*Give a \.jsonl file"),
    ],
)
def test_a_file_of_another_kind_is_refused(load, content, name, cause):
    with pytest.raises(MisstepError, match=cause):
        load(content, name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(MisstepError, match=r"absent\.jsonl: No such file"):
        load_tasks(str(tmp_path / "absent.jsonl"))


def test_a_field_that_cannot_be_stored_is_named():
    with pytest.raises(MisstepError, match='item 1: "due" holds a date'):
        load_tasks([{"question": "q", "due": date(2024, 3, 5)}])
