"""Accounts for a command that a limit or an outage kept from its goal."""

from collections.abc import Awaitable
from dataclasses import replace

from misstep.injector.lab import Lab
from misstep.injector.summary import Summary, summarise
from misstep.models.budget import LimitReached


async def until_stopped(lab: Lab, wanted: int | None, running: Awaitable[Summary]) -> Summary:
    try:
        summary = await running
    except LimitReached as stop:
        summary = summarise(lab, wanted, None, [])
        # A fork that was no longer needed may be the one that met the limit.
        is_done = wanted and summary.traces >= wanted
        return summary if is_done else replace(summary, shortfall=str(stop))
    if not lab.outages:
        return summary
    said = f"{lab.outages:,} attempts met an outage, and the same command can try them again."
    if summary.shortfall:
        return replace(summary, shortfall=f"{said} {summary.shortfall}")
    return summary if wanted else replace(summary, notes=(*summary.notes, said))
