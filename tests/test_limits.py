"""What is too large or too deep is refused, with the limit that it passed."""

import gzip
import json
import sys
from pathlib import Path

import pytest
from simulated_model import completion, tool_call

from misstep.data import limits, task_rows
from misstep.data.errors import MisstepError
from misstep.data.records import ToolCall
from misstep.data.tasks import load_tasks

sys.path.append(str(Path(__file__).parent.parent / "benchmarks"))


def nested(levels):
    return "[" * levels + "]" * levels


@pytest.mark.parametrize("levels", [101, 600, 100_000])
def test_a_task_may_be_nested_a_hundred_levels_deep(tmp_path, levels):
    path = tmp_path / "tasks.jsonl"
    path.write_text(f'{{"question": "Why?", "tree": {nested(100)}}}')
    assert json.dumps(load_tasks(path)[0].fields["tree"]) == nested(100)
    path.write_text(f'{{"question": "Why?", "tree": {nested(levels)}}}')
    with pytest.raises(MisstepError, match=r"line 1: .* more than 100 levels"):
        load_tasks(path)


@pytest.mark.parametrize("name", ["tasks.jsonl", "tasks.csv", "tasks.parquet"])
def test_a_huge_task_file_is_refused(tmp_path, name):
    with (tmp_path / name).open("wb") as sparse:
        sparse.truncate(limits.MOST_TASK_FILE_MB * 10**6 + 1)
    with pytest.raises(MisstepError, match="at most 500 MB"):
        load_tasks(tmp_path / name)


def test_a_packed_task_file_counts_as_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(task_rows, "MOST_TASK_FILE_MB", 1)
    (tmp_path / "tasks.jsonl.gz").write_bytes(gzip.compress(b" " * 2 * 10**6))
    with pytest.raises(MisstepError, match="at most 1 MB"):
        load_tasks(tmp_path / "tasks.jsonl.gz")


@pytest.mark.parametrize("levels", [101, 600, 100_000])
def test_arguments_that_are_nested_too_deep_stay_text(levels):
    call = ToolCall(id="", name="price", arguments=nested(levels))
    assert call.parsed_arguments() == call.arguments


@pytest.mark.parametrize(
    ("levels", "letters", "limit"), [(101, 1, "100 levels"), (0, 50 * 10**6 + 1, "50 MB")]
)
def test_a_tool_result_past_a_limit_ends_its_run(bench, levels, letters, limit):
    attempt = bench.record("long_runs:fetches", levels=levels, letters=letters)
    assert (attempt.outcome, bench.model.requests) == ("step_limit", [])
    assert limit in attempt.detail


def test_a_reply_that_is_nested_too_deep_costs_only_its_run(bench):
    deep = completion("Fine.", [{**tool_call("price"), "extra": json.loads(nested(300))}])
    bench.model.fault = lambda _: (200, deep)
    attempt = bench.record("quick:solve")
    assert attempt.outcome == "outage"
    assert "100 levels" in attempt.detail
