import gzip
import json
import os
import time

import pytest
from public_data import DATA, needs_public_data

from misstep import grading
from misstep.data.errors import MisstepError
from misstep.data.records import Task
from misstep.data.transcript import Transcript
from misstep.grading import Ungraded, unit_tests

STUB = 'import math\n\n\ndef area(r):\n    """Of a circle, rounded down."""\n'
TESTS = """
def check(candidate):
    assert candidate(0) == 0
    assert candidate(1) == 3
    for r in (2, -2):
        assert candidate(r) == 12
"""
TASK = Task(id="area", question=STUB, fields={"entry_point": "area", "test": TESTS})
BODY = "    size = math.pi * r * r\n    return int(size)\n"
RIGHT, WRONG = f"def area(r):\n{BODY}", "def area(r):\n    return 3 * r\n"


def assess(answer, task=TASK):
    return grading.assess("tests", task, None, Transcript(steps=(), answer=answer))


def fenced(code):
    return f"```python\n{code}```\n"


@pytest.mark.parametrize(
    "answer",
    [
        f"Here:\n{fenced(RIGHT)}It prints:\n```\n>>> area(1)\n3\n```\nAPPROVED",
        f"It was:\n{fenced(WRONG)}It should be:\n```py\n{RIGHT}".replace("\n", "\r\n"),
        f"Here it is.\n\n{RIGHT}\nThat's all.",
        fenced(f"{RIGHT}print(area(int(input())))\ndef check(x): ...\n"),
        BODY,
        f"{BODY.strip()}\n\nTERMINATE",
        fenced(BODY.replace("    ", "")),
    ],
)
def test_right_code_passes_however_it_is_presented(answer):
    assert assess(answer) == (True, "")


@pytest.mark.parametrize(
    ("answer", "how"),
    [
        (WRONG, "test 3"),
        (f"Here:\n{fenced(WRONG)}TERMINATE".replace("\n", "\r\n"), "test 3"),
        ("    return 3 // r", "test 1 (ZeroDivisionError), test 3"),
        ("I would rather not.", "no code that compiles"),
        (fenced("def area(r)\n    return 1\n"), "no code that compiles"),
        (f"import sys\n{WRONG}sys.exit(0)", "outside the tests (SystemExit)"),
        (
            "import os\ndef area(r):\n    print('[\"done\"]')\n    os._exit(0)",
            "test 1 (ended the process)",
        ),
        (
            "def area(r):\n    return r and len(bytearray(2**32))",
            "test 2 (MemoryError), test 3 (MemoryError)",
        ),
    ],
)
def test_wrong_code_fails_with_the_tests_that_it_fails(answer, how):
    assert assess(answer) == (False, how)


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (f"import not_installed_here\n{RIGHT}", "not_installed_here is not installed"),
        (f"{fenced(RIGHT)}Before, it was:\n{fenced(WRONG)}", "an earlier block"),
        (json.dumps({"code": RIGHT}), "cannot be told from the text"),
        (f"```python\n{RIGHT}``` TERMINATE", "cannot be told from the text"),
        (f"{RIGHT}\nUse it so:\n```python\nprint(area(1))\n```", "cannot be told from the text"),
    ],
)
def test_code_that_may_be_right_is_ungraded(answer, why):
    with pytest.raises(Ungraded, match=why):
        assess(answer)


def test_only_processor_time_fails_an_answer(monkeypatch):
    monkeypatch.setattr(unit_tests, "CPU_SECONDS", 1)
    assert assess("def area(r):\n    while r: pass\n    return 0") == (
        False,
        "test 2 (out of time)",
    )
    assert assess(f"import time\ntime.sleep(1.2)\n{RIGHT}") == (True, "")
    monkeypatch.setattr(unit_tests, "WALL_SECONDS", 1)
    with pytest.raises(Ungraded, match="still waiting"):
        assess(f"import time\ntime.sleep(30)\n{RIGHT}")


def test_the_code_gets_no_keys_and_leaves_nothing_behind(monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789")
    seen, beat = tmp_path / "seen", tmp_path / "beat"
    code = f"""import json, os, time
open({str(seen)!r}, "w").write(json.dumps([os.getcwd(), dict(os.environ)]))
if not os.fork():
    time.sleep(0.5)
    open({str(beat)!r}, "w")
    os._exit(0)
{RIGHT}"""
    assert assess(code) == (True, "")
    folder, variables = json.loads(seen.read_text())
    assert "OPENAI_API_KEY" not in variables
    assert not os.access(folder, os.F_OK)
    time.sleep(0.7)
    assert not beat.exists()


def test_a_list_of_asserts_is_run_after_its_imports():
    asserts = ["assert half(4) == 2", "assert math.isclose(half(1), 0.5)"]
    fields = {"test_list": json.dumps(asserts), "test_imports": ["import math"]}
    task = Task(id="half", question="Halve a number.", fields=fields)
    assert assess(fenced("def half(n):\n    return n / 2\n"), task) == (True, "")
    assert assess(fenced("def half(n):\n    return n // 2\n"), task) == (False, "test 2")


@pytest.mark.parametrize(
    "fields", [{}, {"test_list": []}, {"entry_point": "f", "test": "def test_f():\n  assert f()"}]
)
def test_tests_that_could_not_fail_are_refused(fields):
    with pytest.raises(MisstepError, match="The tests grader cannot be used: task t"):
        grading.check_tasks("tests", [Task(id="t", question="?", fields=fields)])


@needs_public_data
def test_humanevals_own_solutions_pass():
    with gzip.open(DATA / "humaneval" / "HumanEval.jsonl.gz", "rt") as lines:
        rows = [json.loads(line) for line in lines]
    for row in rows[32::18]:
        task = Task(id=row["task_id"], question=row["prompt"], fields=row)
        assert assess(row["canonical_solution"], task) == (True, ""), task.id
        assert not assess("    return None", task)[0], task.id
