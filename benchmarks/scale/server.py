"""The simulated model on loopback, in a process of its own, so that its CPU is not counted."""

import asyncio
import json
import multiprocessing
import os
import socket
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from unittest.mock import patch

import simulated_model
from aiohttp import web

Json = dict[str, Any]
Fault = Callable[[web.Request], Awaitable[web.StreamResponse | None]]


class Call(NamedTuple):
    """A request that got a completion. Times are `time.time()`."""

    began: float
    ended: float
    reply_id: str


@dataclass(frozen=True)
class Server:
    url: str
    _log: Path

    def calls(self) -> list[Call]:
        return [Call(*json.loads(line)) for line in self._log.read_text().split("\n")[:-1]]


@contextmanager
def serving(
    delay: float = 0,
    reply: Callable[[Json], Json] = simulated_model.reply,
    fault: Fault | None = None,
) -> Iterator[Server]:
    """Serve Chat Completions, and point OpenAI's environment variables at the server.

    `fault` may answer in the model's place. It and `reply` must be picklable.
    """
    with (
        TemporaryDirectory() as folder,
        socket.create_server(("127.0.0.1", 0), backlog=1024) as listener,
    ):
        log = Path(folder, "calls.jsonl")
        log.touch()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        process = multiprocessing.Process(target=_serve, args=(listener, log, delay, reply, fault))
        process.start()
        try:
            with patch.dict(os.environ, OPENAI_BASE_URL=url, OPENAI_API_KEY="unused"):
                yield Server(url, log)
        finally:
            process.terminate()
            process.join()


def _serve(
    listener: socket.socket,
    log: Path,
    delay: float,
    reply: Callable[[Json], Json],
    fault: Fault | None,
) -> None:
    async def complete(http: web.Request) -> web.StreamResponse:
        began, request = time.time(), await http.json()
        if fault and (response := await fault(http)) is not None:
            return response
        await asyncio.sleep(delay)
        body = reply(request)
        print(json.dumps(Call(began, time.time(), body["id"])), file=file)
        return web.json_response(body)

    app = web.Application(client_max_size=2**26)
    app.add_routes([web.post("/v1/chat/completions", complete)])
    with log.open("a", buffering=1) as file:
        web.run_app(app, sock=listener, access_log=None, print=None, shutdown_timeout=0.1)
