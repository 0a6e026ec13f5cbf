"""program.py, with the total written in the task's own digits.

No value can be followed into an answer in letters, so those forks need repeats and controls.
"""

import fcntl
import os
import string
from pathlib import Path

from . import program

if alive := os.environ.get("ALIVE_FILE"):
    # Held until this process ends, so that a worker which outlives its command shows.
    fcntl.flock(_ALIVE := Path(alive).open(), fcntl.LOCK_SH)  # noqa: SIM115


async def solve(question: str, task: dict[str, str]) -> str:
    return (await program.solve(question)).translate(str.maketrans(string.digits, task["digits"]))
