"""Runs the command line as a user does."""

import io
import json
import signal
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pytest
from simulated_model import tasks

from misstep.cli.main import main

MISSTEP = Path(sys.executable).with_name("misstep")


def misstep(*words, expect=0, command=MISSTEP, **options):
    done = subprocess.run(
        [command, *map(str, words)],
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        **options,
    )
    return _checked(done, expect)


def misstep_here(*words, expect=0):
    """The same in this process, which saves the second that Python takes to start."""
    words = ["misstep", *map(str, words)]
    with (
        patch.multiple(sys, argv=words, stdin=io.StringIO()),
        patch.object(signal, "signal"),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
        pytest.raises(SystemExit) as ended,
    ):
        main()
    done = subprocess.CompletedProcess(words, ended.value.code, out.getvalue(), err.getvalue())
    return _checked(done, expect)


def _checked(done, expect):
    assert done.returncode == expect, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def task_file(folder, count):
    path = folder / "tasks.jsonl"
    path.write_text("".join(json.dumps(task) + "\n" for task in tasks(count)))
    return path


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
