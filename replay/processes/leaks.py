"""Tells when a worker is weighed down by the tasks and threads that ended runs left behind.

They cannot just be stopped: what a first run started may be there to serve the later ones.
"""

import asyncio
import itertools
import threading

_RUNS_THAT_MAY_LEAK = 16
_ended = itertools.count(1)


def too_many(loop: asyncio.AbstractEventLoop) -> bool:
    """Call it as each run ends."""
    if next(_ended) % _RUNS_THAT_MAY_LEAK:
        return False
    alive = [*asyncio.all_tasks(loop), *threading.enumerate()]
    makers = {getattr(each, "misstep_run", None) for each in alive}
    return sum(run.halted.done() for run in makers if run) > _RUNS_THAT_MAY_LEAK
