"""Runs the command line as a user does."""

import json
import subprocess
import sys
from pathlib import Path

from simulated_model import tasks

MISSTEP = Path(sys.executable).with_name("misstep")


def misstep(*words, expect=0, command=MISSTEP, **options):
    done = subprocess.run(
        [command, *map(str, words)],
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        **options,
    )
    assert done.returncode == expect, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def task_file(folder, count):
    path = folder / "tasks.jsonl"
    path.write_text("".join(json.dumps(task) + "\n" for task in tasks(count)))
    return path


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
