"""Workers on a Ray cluster. An actor starts an ordinary worker, and relays its socket."""

import importlib.util
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path

from misstep.data.errors import MisstepError
from misstep.data.settings import Settings, parse_names
from misstep.replay.functions import Function
from misstep.replay.jobs import Setup
from misstep.replay.processes.process import Serve
from misstep.replay.processes.workers import Workers


@asynccontextmanager
async def open_cluster(
    address: str,
    setup: Setup,
    others: Iterable[Function],
    serve: Serve,
    settings: Settings,
    run_folder: Path,
    files: str | Iterable[str] | None,
    workers: int | None,
) -> AsyncIterator[Workers]:
    """`others` are the user's functions that jobs will name."""
    if not importlib.util.find_spec("ray"):
        raise MisstepError("--ray needs Ray. Install Misstep with its `ray` extra.")
    from misstep.replay.cluster.connection import connected
    from misstep.replay.cluster.parcel import pack
    from misstep.replay.cluster.remote import ClusterWorkers

    parcel = pack(setup, others, run_folder, parse_names(files or ()), settings.hash_seed)
    async with connected(address):
        opened = ClusterWorkers(parcel, serve, workers, settings.isolation)
        try:
            yield opened
        finally:
            await opened.leave()
