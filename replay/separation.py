"""Finds out whether the user's environment gives each run a state of its own.

A seed is replayed while other runs' environments are set up and torn down at the worst moments.
Nothing depends on timing. If its writes are where they should be, runs can go side by side.
"""

import asyncio
import time
from dataclasses import replace

from misstep.data.records import Task
from misstep.data.settings import Isolation
from misstep.replay.jobs import Job, Result
from misstep.replay.processes.process import Process
from misstep.replay.processes.workers import Workers
from misstep.replay.sharing import signs

_PATIENCE_SECONDS = 10
_OF_THE_STATE = {"state", "verdict"}


async def isolation_allowed(workers: Workers, seed: Job, other: Task) -> Isolation | None:
    """None if this seed leaves no mark on the state. Call it while no other run is going."""
    seed = replace(seed, snapshot=True)
    async with workers.lone() as process:
        first = signs(await process.run(seed))
        idle = signs(await process.run(replace(seed, idle=True)))
        began = time.monotonic()
        last = signs(await process.run(seed))
        patience = _PATIENCE_SECONDS + 10 * (time.monotonic() - began)
        steady = {key: value for key, value in first.items() if last.get(key) == value}
        if all(idle[key] == steady[key] for key in idle.keys() & steady.keys() & _OF_THE_STATE):
            return None

        async def withstands(neighbours: Process) -> bool:
            await neighbours.loaded
            try:
                seen = await asyncio.wait_for(_crowded(seed, other, process, neighbours), patience)
            except TimeoutError:
                # The set-up waits for a lock that another run holds.
                process.spoiled = neighbours.spoiled = True
                return False
            return seen is not None and steady.items() <= seen.items()

        if await withstands(process):
            return Isolation.SIDE_BY_SIDE
        if not process.spoiled:
            async with workers.lone() as another:
                if await withstands(another):
                    return Isolation.ONE_PER_PROCESS
        return Isolation.ONE_AT_A_TIME


async def _crowded(seed: Job, other: Task, own: Process, beside: Process) -> dict[str, str] | None:
    """The seed's signs, or None if a neighbour could not be set up or torn down."""
    ours = replace(seed, staged="seed")
    early, late = (
        replace(seed, task=other, staged=name, idle=True, grade=False) for name in ("early", "late")
    )
    # A job's turns are: set up, run the program, and grade and tear down.
    order = [ours, early, ours, early, early, late, ours, late, late]
    results: dict[str, Result] = {}
    for job in order:
        if job.staged not in results or not results[job.staged].halt:
            results[job.staged] = await (own if job is ours else beside).run(job)
    return None if results["early"].halt or results["late"].halt else signs(results["seed"])
