"""The local model as its callers see it: one queue before a child process per core."""

import asyncio
import contextlib
import json
import os
import sys
from importlib.util import find_spec
from typing import Any, Self

from misstep.data.errors import MisstepError
from misstep.models.local.chat import Body, chat_reply, completion_request, error_reply
from misstep.models.local.request import ChatRequest
from misstep.models.local.weights import NAME, weights_path

MAX_SERVERS = 4
EXTRA_MODULES = ("gguf", "huggingface_hub", "numpy", "xllamacpp")


class LocalModel:
    """Use it as `async with LocalModel() as model`, all in one event loop."""

    name = NAME

    def __init__(self, servers: int | None = None) -> None:
        self.servers = servers or min(_usable_cores(), MAX_SERVERS)
        self._children = [_Child() for _ in range(self.servers)]
        # Last in, first out: a lone caller keeps meeting the child that has its prompts cached.
        self._idle: asyncio.LifoQueue[_Child] = asyncio.LifoQueue()
        for child in self._children:
            self._idle.put_nowait(child)
        self._exchanges: set[asyncio.Task[Body]] = set()

    async def __aenter__(self) -> Self:
        if missing := [module for module in EXTRA_MODULES if not find_spec(module)]:
            raise MisstepError(
                f"The local model needs {', '.join(missing)}. "
                "Install Misstep with its `local` extra: in its folder, pip install '.[local]'"
            )
        try:
            # One at a time, so that a failed download is tried and reported once.
            for child in self._children:
                await child.start()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(child.close() for child in self._children))
        await asyncio.gather(*self._exchanges, return_exceptions=True)

    async def complete(self, request: Body) -> tuple[int, Body]:
        """Answer a Chat Completions request with an HTTP status and a body, never streamed."""
        try:
            chat = ChatRequest.model_validate(request)
            completion = await self._ask(completion_request(chat))
            if error := completion.get("error"):
                too_long = error["type"] == "exceed_context_size_error"
                code = "context_length_exceeded" if too_long else None
                return error_reply(error["code"], error["message"], code)
            return 200, chat_reply(chat, completion)
        except ValueError as error:
            return error_reply(400, str(error))
        except MisstepError as error:
            return error_reply(500, str(error))

    async def _ask(self, request: Body) -> Body:
        line = json.dumps(request, ensure_ascii=False).encode() + b"\n"
        child = await self._idle.get()
        # The reply must be read even if its caller is cancelled, or the next caller would get it.
        exchange = asyncio.create_task(child.ask(line))
        self._exchanges.add(exchange)
        exchange.add_done_callback(self._exchanges.discard)
        exchange.add_done_callback(lambda _: self._idle.put_nowait(child))
        return await asyncio.shield(exchange)


class _Child:
    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None
        self._closed = False

    async def start(self) -> None:
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "misstep.models.local.server", str(os.getpid())),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            start_new_session=True,
            limit=2**24,
        )
        if reason := await self._exchange(b""):
            await self._stop()
            raise MisstepError(reason)

    async def ask(self, line: bytes) -> Body:
        if self._closed:
            raise MisstepError("The local model has been closed.")
        if self._process is None:
            await self.start()
        reply: Body = await self._exchange(line)
        return reply

    async def close(self) -> None:
        self._closed = True
        await self._stop()

    async def _exchange(self, line: bytes) -> Any:
        process = self._process
        assert process and process.stdin and process.stdout
        if not self._closed:
            process.stdin.write(line)
            if (reply := await process.stdout.readline()).endswith(b"\n"):
                return json.loads(reply)
            await process.wait()
        await self._stop()
        raise MisstepError(
            f"The local model's process ended with status {process.returncode}. "
            f"If that happens again, check the free memory and delete {weights_path()}."
        )

    async def _stop(self) -> None:
        if process := self._process:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.wait()
            self._process = None


def _usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
