"""Joins a Ray cluster that is already running."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import ray
from ray._private import ray_constants

from misstep.data.errors import MisstepError

_PATIENCE_SECONDS = 5


@asynccontextmanager
async def connected(address: str) -> AsyncIterator[None]:
    if ray.is_initialized():
        if address != "auto":
            raise MisstepError("This process has joined a Ray cluster already. Name it as `auto`.")
        yield
        return
    try:
        # Ray would print the cluster's notices to standard output, which is for results.
        with patch("ray._private.worker._worker_logs_enabled", False):
            await asyncio.to_thread(_join, address)
            yield
    finally:
        ray.shutdown()


def _join(address: str) -> None:
    if address != "auto":
        _require_listener(address)
    # Otherwise Ray finds this machine's address by way of a public one, and under `uv run`
    # uploads the whole working directory.
    quiet: dict[str, Any] = {"ENABLE_RAY_CLUSTER": False, "RAY_ENABLE_UV_RUN_RUNTIME_ENV": False}
    try:
        with patch.multiple(ray_constants, **quiet):
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except Exception as error:
        raise MisstepError(
            f"Cannot join the Ray cluster at {address}: {error} HOST:PORT and `auto` work on one "
            "of its nodes. From another machine, use ray://HOST:10001."
        ) from None


def _require_listener(address: str) -> None:
    """Ray would try for minutes, and on the word `local` start a cluster of its own."""
    try:
        place = urlsplit(f"//{address.removeprefix('ray://')}")
        if not (place.hostname and place.port) or place.path:
            raise ValueError
    except ValueError:
        raise MisstepError(
            f"Give --ray as HOST:PORT, ray://HOST:PORT or auto, not {address!r}."
        ) from None
    try:
        socket.create_connection((place.hostname, place.port), _PATIENCE_SECONDS).close()
    except OSError as error:
        raise MisstepError(f"No Ray cluster answers at {address}: {error}.") from None
