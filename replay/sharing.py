"""Finds out whether runs share state, by replaying tapes alone and side by side."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from misstep.data.settings import Isolation
from misstep.replay.jobs import Job, Result
from misstep.replay.processes.process import Process
from misstep.replay.processes.workers import Workers

_PAUSE = 0.03


async def isolation_needed(workers: Workers, replays: Sequence[Job]) -> Isolation:
    """Call it while no other run is going."""
    jobs = [replace(job, pause=_PAUSE, grade=False, snapshot=True) for job in replays]
    async with workers.lone() as process:

        async def in_one_process() -> list[Result]:
            # Twice over, so that one tape is enough and each run has a neighbour that starts later.
            staggered = [_after(n * _PAUSE / 2, process, job) for n, job in enumerate(jobs * 2)]
            return await asyncio.gather(*staggered)

        async def beside_another_process() -> list[Result]:
            async with workers.lone() as other:
                await other.loaded
                results = []
                for n, job in enumerate(jobs * 2):
                    neighbour = _after(_PAUSE * (n % 3 + 0.5), other, jobs[(n + 1) % len(jobs)])
                    results.append((await asyncio.gather(process.run(job), neighbour))[0])
                return results

        async def disturbed(crowd: Callable[[], Awaitable[list[Result]]]) -> bool:
            before = await _each_alone(process, replays)
            crowded = await crowd()
            after = await _each_alone(process, replays)
            if any("lost" in seen for seen in after) and not any("lost" in seen for seen in before):
                # The crowd may be what killed the process.
                return True
            # What varies even alone, such as a tool that reads a clock, says nothing.
            return any(
                first.get(key) == last.get(key) != together.get(key)
                for first, last, together in zip(
                    before * 2, after * 2, map(signs, crowded), strict=True
                )
                for key in first.keys() | together.keys()
            )

        if workers.isolation == Isolation.SIDE_BY_SIDE and not await disturbed(in_one_process):
            return Isolation.SIDE_BY_SIDE
        if await disturbed(beside_another_process):
            return Isolation.ONE_AT_A_TIME
        return Isolation.ONE_PER_PROCESS


async def _each_alone(process: Process, jobs: Sequence[Job]) -> list[dict[str, str]]:
    return [signs(await process.run(replace(job, grade=False, snapshot=True))) for job in jobs]


async def _after(seconds: float, process: Process, job: Job) -> Result:
    await asyncio.sleep(seconds)
    return await process.run(job)


def signs(result: Result) -> dict[str, str]:
    """All that a neighbour could have changed about a replay."""
    tape = result.tape
    return {
        "steps": str(len(tape.steps)),
        "ending": result.halt.detail if result.halt else f"{tape.answer} {tape.crash}",
        **({"lost": ""} if result.lost else {}),
        **({} if result.state is None else {"state": result.state}),
        **({} if result.right is None else {"verdict": str(result.right)}),
        **{str(tool): output for tool, output in result.changed_tools.items()},
    }
