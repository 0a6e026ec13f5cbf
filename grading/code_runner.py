"""The child process of the `tests` grader. It imports only the standard library.

It reads its order from standard input, and reports one JSON list to a line.
"""

import ast
import json
import os
import random
import resource
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import ModuleType

_LARGEST_FILE = 2**26


def main() -> None:
    order = json.load(sys.stdin)
    reports = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    pid, dumps, leave = os.getpid(), json.dumps, os._exit

    def report(*what: object) -> None:
        if os.getpid() == pid:
            reports.write(dumps(what) + "\n")

    @contextmanager
    def test(number: int) -> Iterator[None]:
        report("begun", number)
        try:
            yield
        except ModuleNotFoundError as error:
            report("lacks", error.name)
        except BaseException as error:
            report("failed", number, type(error).__name__)

    @contextmanager
    def aside() -> Iterator[None]:
        """An example after the code may raise, or wait for input, and the code still be right."""
        try:
            yield
        except ModuleNotFoundError as error:
            report("lacks", error.name)
        except Exception:
            pass

    _limit(order["cpu_seconds"], order["wall_seconds"], order["memory"])
    random.seed(0)
    module = sys.modules["answer"] = ModuleType("answer")
    vars(module).update(_misstep_aside=aside)
    with test(0):
        for block in order["blocks"]:
            tree = ast.parse(block)
            tree.body = [_within("_misstep_aside()", statement) for statement in tree.body]
            exec(compile(tree, "answer.py", "exec"), vars(module))
        # A copy, since the answer may have a `check` of its own.
        names = {**vars(module), "_misstep_test": test}
        tests = ast.parse(order["tests"])
        _number(tests, order["entry_point"])
        exec(compile(tests, "tests.py", "exec"), names)
        if order["entry_point"]:
            names["check"](vars(module)[order["entry_point"]])
    report("done")
    # The answer may have left threads running.
    leave(0)


def _limit(cpu_seconds: int, wall_seconds: int, memory: int) -> None:
    # The alarm ends this process even if the one that started it was killed.
    signal.alarm(wall_seconds)
    resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds + 1))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (_LARGEST_FILE, _LARGEST_FILE))
    with suppress(ValueError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))


def _number(tests: ast.Module, entry_point: str | None) -> None:
    """Make each statement that asserts a test of its own, so that those after it still run."""
    checks = [n for n in tests.body if isinstance(n, ast.FunctionDef) and n.name == "check"]
    body = checks[-1].body if entry_point else tests.body
    count = 0
    for place, statement in enumerate(body):
        if any(isinstance(node, ast.Assert) for node in ast.walk(statement)):
            count += 1
            body[place] = _within(f"_misstep_test({count})", statement)


def _within(manager: str, statement: ast.stmt) -> ast.stmt:
    if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
        return statement
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
        return statement
    [block] = ast.parse(f"with {manager}: pass").body
    assert isinstance(block, ast.With)
    block.body = [statement]
    return block


if __name__ == "__main__":
    main()
