"""The simulated models behind a Chat Completions server on loopback, and the log that they keep."""

import json
import multiprocessing
import random
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

from .simulation import Json, Step
from .teams import TEAMS

_CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class Entry:
    step: Step
    tokens: int
    swapped: bool


class Log:
    """Each reply by its completion's id."""

    def __init__(self, path: Path) -> None:
        self.entries: dict[str, Entry] = {}
        self._path = path
        self._read = 0

    def catch_up(self) -> list[Entry]:
        """Read the replies given since the last time."""
        with self._path.open("rb") as file:
            file.seek(self._read)
            lines = [json.loads(line) for line in file]
            self._read = file.tell()
        new = {key: Entry(_step(step), tokens, swapped) for key, step, tokens, swapped in lines}
        self.entries.update(new)
        return list(new.values())


def _step(fields: Json) -> Step:
    return Step(**{**fields, "call": fields["call"] and tuple(fields["call"])})


def _completion(request: Json, step: Step) -> Json:
    message: Json = {"role": "assistant", "content": step.text or None}
    if step.call:
        function = dict(zip(("name", "arguments"), step.call, strict=True))
        call_id = f"call_{secrets.token_hex(6)}"
        message["tool_calls"] = [{"id": call_id, "type": "function", "function": function}]
    prompt = [request["messages"], request.get("tools")]
    read, written = (len(json.dumps(part)) // _CHARACTERS_A_TOKEN for part in (prompt, message))
    finish = "tool_calls" if step.call else "stop"
    return {
        "id": f"chatcmpl-{secrets.token_hex(12)}",
        "object": "chat.completion",
        "created": 0,
        "model": request["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        },
    }


def _serve(listener: socket.socket, log: Path, mean_rate: float) -> None:
    chance = random.Random()
    swaps: list[Step] = []

    async def complete(http: web.Request) -> web.Response:
        request = await http.json()
        step = TEAMS[request["model"]].act(request["messages"], mean_rate, chance)
        if swapped := bool(swaps) and swaps[0].place == step.place:
            step = swaps.pop()
        body = _completion(request, step)
        print(
            json.dumps([body["id"], vars(step), body["usage"]["total_tokens"], swapped]), file=file
        )
        return web.json_response(body)

    async def swap(http: web.Request) -> web.Response:
        """For a rerun from scratch: what to say, once, when a run gets to that place."""
        swaps[:] = map(_step, await http.json())
        return web.Response()

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", complete), web.put("/v1/swap", swap)])
    with log.open("a", buffering=1) as file:
        web.run_app(app, sock=listener, access_log=None, print=None, shutdown_timeout=0.1)


@contextmanager
def serving(log: Path, mean_rate: float) -> Iterator[str]:
    """Run the server in a process of its own, and give its address."""
    log.touch()
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        process = multiprocessing.Process(target=_serve, args=(listener, log, mean_rate))
        process.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        finally:
            process.terminate()
            process.join()
