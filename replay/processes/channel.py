"""Calls in both directions between the parent and one of its workers, over a private socket."""

import asyncio
import itertools
import pickle
import socket
import traceback
from collections.abc import Awaitable, Callable
from typing import Any

from misstep.data.errors import MisstepError


class Closed(Exception):
    """The other process is gone."""


class Channel:
    def __init__(self, handle: Callable[[Any], Awaitable[Any]]) -> None:
        self._handle = handle
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._handlers: set[asyncio.Task[None]] = set()

    async def connect(self, sock: socket.socket) -> None:
        reader, self._writer = await asyncio.open_connection(sock=sock, limit=2**22)
        self.listening = asyncio.create_task(self._listen(reader))

    async def call(self, message: object) -> Any:
        if self.listening.done():
            raise Closed
        number = next(self._ids)
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        self._write("call", number, message)
        try:
            return await answer
        finally:
            del self._waiting[number]

    async def _listen(self, reader: asyncio.StreamReader) -> None:
        try:
            while True:
                size = int.from_bytes(await reader.readexactly(8))
                kind, number, value = pickle.loads(await reader.readexactly(size))
                if kind == "call":
                    handler = asyncio.create_task(self._answer(number, value))
                    self._handlers.add(handler)
                    handler.add_done_callback(self._handlers.discard)
                elif (answer := self._waiting.get(number)) and not answer.done():
                    (answer.set_result if kind == "result" else answer.set_exception)(value)
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        finally:
            self._writer.close()
            for handler in self._handlers:
                handler.cancel()
            for answer in self._waiting.values():
                if not answer.done():
                    answer.set_exception(Closed())

    async def _answer(self, number: int, message: object) -> None:
        try:
            self._write("result", number, await self._handle(message))
        except MisstepError as error:
            self._write("error", number, MisstepError(str(error)))
        except Exception:
            self._write("error", number, RuntimeError(traceback.format_exc()))

    def _write(self, kind: str, number: int, value: object) -> None:
        frame = pickle.dumps((kind, number, value))
        if not self._writer.is_closing():
            self._writer.write(len(frame).to_bytes(8) + frame)
