"""The small program, with a tenth of a second of its own CPU in each run."""

import time

from . import program

_CPU_SECONDS = 0.1


async def solve(question: str) -> str:
    done = time.thread_time() + _CPU_SECONDS
    while time.thread_time() < done:
        pass
    return await program.solve(question)
