import gzip
import json
from datetime import date

import numpy
import pyarrow.parquet
import pytest
from programs.pictures import encoded, picture
from public_data import DATA, needs_public_data

from misstep.data.errors import MisstepError
from misstep.data.records import Task
from misstep.data.task_columns import kept_from_program
from misstep.data.tasks import load_tasks

ROWS = [
    {"id": "sum", "question": "What is 40 + 2?", "answer": "42", "Level": 1.5},
    {"question": "Où est\u2028Paris ?", "answer": "France"},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
TABLE = 'id,question,answer,level\n007,"Pay 1, or ""2""?",1.50,a\n8,"def f():\n    pass\n",NA,\n'
TABLE_TASKS = [
    Task(id="007", question='Pay 1, or "2"?', answer="1.50", fields={"level": "a"}),
    Task(id="8", question="def f():\n    pass\n", answer="NA", fields={"level": ""}),
]


@pytest.fixture
def load(tmp_path):
    def load(content, name="tasks.jsonl", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_tasks(path, **options)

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
        (json.dumps({"name": "Quiz", "tags": ["a"], "examples": ROWS}), "tasks.json"),
        (LINES.replace("\n", "\n\ufeff"), "tasks.json"),
        (json.dumps(ROWS), "tasks.jsonl"),
        (gzip.compress(LINES.encode(), mtime=0), "tasks.jsonl.gz"),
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
        ('{"question": " "}', 'line 1: the "question" is empty'),
        ('{"question": ["q"]}', 'line 1: the "question" must be text'),
        ('{"question": "q", "Question": "r"}', 'line 1: the key "question" is given twice'),
        ('{"question": "q", "answer": 1, "answer": 2}', 'line 1: the key "answer" is given twice'),
        (LINES + '{"id": "sum", "question": "q"}', "line 3: the id 'sum' is also that of line 1"),
        (LINES + json.dumps(ROWS[1]), "line 3: this task is the same as line 2"),
        ('{"question": "q"\n' + LINES, r"line 1: this is not valid JSON \(it is not closed"),
        ('{"question": "q", "limit": Infinity}', 'line 1: "limit" holds Infinity'),
        (r'{"question": "\ud83d"}', 'line 1: "question" holds half of a surrogate pair'),
        ('\n{"question": "é"}'.encode("cp1252"), "line 2: this is not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_the_line_and_the_cause(load, content, cause):
    with pytest.raises(MisstepError, match=cause):
        load(content)


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ('[\n{"question": "q"},\n]', "tasks.json", "line [23]: this is not valid JSON"),
        ('[{"question": "q"},\n\n{}]', "tasks.json", 'line 3, item 2: the "question" is missing'),
        ("PK", "tasks.xlsx", r"tasks\.xlsx: .*Give a \.jsonl, "),
        (gzip.compress(LINES.encode(), mtime=0)[:-9], "t.jsonl.gz", "not a whole gzip file"),
        ("PAR1", "tasks.parquet", "not a whole Parquet file"),
        ("", "tasks.csv", "there are no tasks"),
        ("Quiz\nprompt;target\nq;1", "t.csv", "line 2: .*prompt, target.*--question-column"),
        ("question,Question\nq,r", "t.csv", 'line 1: the key "question" is given twice'),
        ('id,question\n1,"q\nr"\n\n1,s', "t.csv", "line 5: the id '1' is also that of line 2"),
        ("question,answer\nAdd 1, 2,3", "t.csv", "line 2: this row has 3 cells.*double quotes"),
        ("question,answer,\nAdd 1, 2,3", "t.csv", "line 2: this row has 3 cells"),
        ("question,answer\nAdd 1\nto 2,3", "t.csv", "line 2: this row has 1 cell"),
        ('question,answer\nq,1\n"r,2\ns,3', "t.csv", "line 3: the quotes do not pair up"),
    ],
)
def test_a_bad_file_of_any_format_is_refused_with_the_cause(load, content, name, cause):
    with pytest.raises(MisstepError, match=cause):
        load(content, name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(MisstepError, match=r"absent\.jsonl: No such file"):
        load_tasks(str(tmp_path / "absent.jsonl"))


def test_a_field_that_cannot_be_stored_is_named():
    with pytest.raises(MisstepError, match='item 1: "due" holds a date'):
        load_tasks([{"question": "q", "due": date(2024, 3, 5)}])


def delimited(by):
    return TABLE.replace(",", by).replace(f"1{by} or", "1, or")


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        delimited(";"),
        delimited("\t"),
        delimited(", "),
        "sep=;\n" + delimited(";"),
        'Question\nMade on 5 March, by "us\n,,,\n' + TABLE + "\n,,,\n",
        TABLE.replace("id,question,answer,level", " ID ,Question,ANSWER,Level,,"),
        "," + TABLE.replace("\n007", "\n0,007").replace("\n8", "\n1,8"),
        TABLE.replace("\n8", "\nid,question,answer,level\n8").removesuffix(",\n"),
    ],
)
def test_how_a_table_was_saved_changes_nothing(load, content):
    assert load(content, "tasks.csv") == TABLE_TASKS


def test_flags_name_the_columns_and_a_name_that_is_not_there_is_refused(load):
    table = "Quiz\nNo;Problem;Answer;Result\n1;q;First add.;3\n"
    named = {"id_column": "no", "question_column": "PROBLEM", "answer_column": "Result"}
    [task] = load(table, "t.tsv", **named)
    assert task == Task(id="1", question="q", answer="3", fields={"answer": "First add."})
    assert kept_from_program(task, ()) == ("answer",)
    with pytest.raises(
        MisstepError, match=r'line 3: there is no "sum" \(--answer-column\).*result'
    ):
        load(table, "t.tsv", **named | {"answer_column": "sum"})
    with pytest.raises(MisstepError, match="--split are only for hf:NAME"):
        load(LINES, split="test")


def test_columns_that_give_the_answer_away_are_kept_from_the_program():
    hidden = ("solution", "Final answer", "answerKey", "ground_truth", "Notes")
    given = ("choices", "answer_format", "resolution", "entry_point", "student_answer", "label")
    task = Task(id="t", question="q", fields=dict.fromkeys(hidden + given, "x"))
    assert kept_from_program(task, ["notes"]) == hidden


def test_they_are_kept_from_it_when_a_table_has_lost_their_capitals(load):
    [task] = load("question,answerKey,FinalAnswer,StudentAnswer\nq,B,Paris,Rome\n", "t.csv")
    assert kept_from_program(task, ()) == ("answerkey", "finalanswer")


def test_parquet_keeps_types_dates_and_images(tmp_path):
    row = {"id": 7, "question": "q", "answer": 1.5, "due": date(2024, 3, 5), "xs": [1, 2]}
    row |= {"image": {"bytes": picture(1), "path": "a.png"}, "__index_level_0__": 3}
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), tmp_path / "t.parquet")
    row |= {"due": "2024-03-05", "image": f"data:image/png;base64,{encoded(1)}"}
    del row["__index_level_0__"]
    [task] = load_tasks(tmp_path / "t.parquet")
    assert [task] == load_tasks([row]) and len(task.images) == 1


def test_a_dataset_is_read_by_config_and_split(tmp_path, monkeypatch):
    """A dataset's folder, laid out as on the hub."""
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    card = "---\nconfigs:\n"
    for config in ("main", "hard"):
        card += f"- config_name: {config}\n  data_dir: {config}\n"
        (tmp_path / "quiz" / config).mkdir(parents=True)
        for split in ("train", "test"):
            row = json.dumps({"problem": f"{config} {split}", "answer": "007"})
            (tmp_path / "quiz" / config / f"{split}.jsonl").write_text(row)
    (tmp_path / "quiz/README.md").write_text(card + "---\n")
    name = f"hf:{tmp_path}/quiz"
    [task] = load_tasks(name, dataset_config="hard", split="test", question_column="problem")
    assert (task.question, task.answer) == ("hard test", "007")
    with pytest.raises(MisstepError, match="--split: train, test"):
        load_tasks(name, dataset_config="hard")
    with pytest.raises(MisstepError, match=r"(?s)main.*hard.*--dataset-config"):
        load_tasks(name)


@needs_public_data
def test_gsm8k_and_humaneval_load_as_they_come():
    sums = load_tasks(DATA / "gsm8k/test.jsonl")
    assert len(sums) == 1319 and sums[0].answer.endswith("#### 18") and not sums[0].fields
    first, *others = load_tasks(DATA / "humaneval/HumanEval.jsonl.gz")
    assert (first.id, first.answer, len(others)) == ("HumanEval/0", None, 163)
    assert f"def {first.fields['entry_point']}(" in first.question


def test_an_mbpp_question_names_its_function():
    [task] = load_tasks([{"task_id": 2, "text": "Add.", "test_list": ["assert add(1, 2) == 3"]}])
    assert task.id == "2" and task.question.startswith("Add.") and "add(1, 2)" in task.question
