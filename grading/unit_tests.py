"""Run the code in an answer against the task's unit tests, in a child process."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from pydantic import JsonValue

from misstep.data.records import Task, parse_or_keep
from misstep.grading import extraction
from misstep.grading.columns import is_humaneval, is_mbpp
from misstep.grading.verdicts import Ungraded

TOOL = "python"
"""Its name at the tool gate."""
# Only processor time can fail an answer, since a busy machine stretches the clock's.
CPU_SECONDS = 10
WALL_SECONDS = 120
_MEMORY = 2**31
_MOST_VERSIONS = 4
_cores = threading.Semaphore(os.cpu_count() or 1)


def problem(task: Task) -> str | None:
    if not (is_humaneval(task) or is_mbpp(task)):
        return 'has neither "test" with "entry_point", nor "test_list"'
    tests, name = _tests(task)
    if not extraction.compiles(tests) or "assert" not in tests:
        return "has tests that are not Python with asserts"
    if name is not None and not (name.isidentifier() and extraction.defines(tests, "check")):
        return 'needs a function\'s name as "entry_point", and check(candidate) in "test"'
    return None


def grade(task: Task, answer: str) -> tuple[bool, str]:
    tests, name = _tests(task)
    # HumanEval's prompt has imports and helpers that an answer need not repeat.
    prompt = str(task.fields.get("prompt", task.question))
    stub = prompt if name and extraction.compiles(prompt) else ""
    blocks = extraction.blocks(answer, stub, name)
    failures = _failures([stub, *blocks], tests, name) if blocks else "no code that compiles"
    if not failures:
        return True, ""
    is_hidden = not blocks and extraction.may_hide_code(answer, stub, name)
    if is_hidden or extraction.has_stray_fences(answer, name):
        raise Ungraded("its code cannot be told from the text around it")
    # A later block overrides an earlier one, but it may only be quoting the code under review.
    for end in range(1, len(blocks))[-_MOST_VERSIONS:]:
        if not _failures([stub, *blocks[:end]], tests, name):
            raise Ungraded("an earlier block of its code passes the tests, and a later one fails")
    return False, failures


def _tests(task: Task) -> tuple[str, str | None]:
    """Their source, and the function to hand to `check`, if they have one."""
    if not is_mbpp(task):
        return str(task.fields["test"]), str(task.fields["entry_point"])
    lines: list[JsonValue] = []
    for column in ("test_imports", "test_setup_code", "test_list"):
        cell = task.fields.get(column) or []
        value = parse_or_keep(cell) if isinstance(cell, str) else cell
        lines += value if isinstance(value, list) else [value]
    return "\n".join(map(str, lines)), None


def _failures(blocks: list[str], tests: str, name: str | None) -> str:
    limits = {"cpu_seconds": CPU_SECONDS, "wall_seconds": WALL_SECONDS, "memory": _MEMORY}
    status, reports = _run({"blocks": blocks, "tests": tests, "entry_point": name, **limits})
    failed: dict[object, object] = {}
    latest = None
    for kind, *details in reports:
        if kind == "lacks":
            raise Ungraded(f"the module {details[0]} is not installed")
        if kind == "begun":
            latest = details[0]
        elif kind == "failed":
            failed[details[0]] = details[1]
    if ["done"] not in reports:
        if status == -signal.SIGALRM:
            raise Ungraded(f"its code was still waiting after {WALL_SECONDS} s")
        if latest is None or status in (-signal.SIGKILL, -signal.SIGTERM):
            raise Ungraded(f"the process that ran its code was lost (status {status})")
        failed[latest] = "out of time" if status == -signal.SIGXCPU else "ended the process"
    return ", ".join(
        (f"test {number}" if number else "outside the tests")
        + ("" if how == "AssertionError" else f" ({how})")
        for number, how in failed.items()
    )


def _run(order: dict[str, object]) -> tuple[int, list[list[JsonValue]]]:
    """The exit status and the reports. They go through files, which no grandchild can hold up."""
    with (
        _cores,
        tempfile.TemporaryDirectory(prefix="misstep-", ignore_cleanup_errors=True) as folder,
        tempfile.TemporaryFile("w+") as given,
        tempfile.TemporaryFile("w+") as reports,
    ):
        json.dump(order, given)
        given.seek(0)
        child = subprocess.Popen(
            [sys.executable, "-B", "-P", Path(__file__).with_name("code_runner.py")],
            stdin=given,
            stdout=reports,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env={
                **dict.fromkeys(["HOME", "TMPDIR"], folder),
                "PATH": os.defpath,
                "PYTHONHASHSEED": "0",
                "PYTHONUTF8": "1",
                "OPENBLAS_NUM_THREADS": "1",
            },
            start_new_session=True,
        )
        try:
            with suppress(subprocess.TimeoutExpired):
                child.wait(WALL_SECONDS + 5)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
        status = child.wait()
        reports.seek(0)
        return status, [said for said in map(parse_or_keep, reports) if isinstance(said, list)]
