"""A worker process on this machine, and the private socket to it."""

import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import IO, Protocol

from misstep.replay.jobs import Setup

ORDER_BYTES = 8


class Child(Protocol):
    socket: socket.socket

    def last_words(self) -> str:
        """The end of what it wrote to standard error, secrets and all."""

    async def end(self) -> None: ...


class LocalChild:
    def __init__(
        self,
        environment: dict[str, str],
        folder: str | None = None,
        command: tuple[str, ...] = ("misstep.replay.processes.worker",),
    ) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.socket, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", *command, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._errors,
                start_new_session=True,
            )

    def last_words(self) -> str:
        return _tail(self._errors)

    async def end(self) -> None:
        if self.process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._errors.close()


class Nursery:
    """Starts workers. On Linux they are forks of a process that has imported the libraries."""

    def __init__(self, setup: Setup, environment: dict[str, str]) -> None:
        program = "" if setup.program.pickled else setup.program.source.name
        arguments = json.dumps([program, setup.keyless, setup.import_path])
        self._command = "misstep.replay.processes.fork_server", arguments
        self._environment = environment
        self._servers: list[LocalChild] = []
        self._numbers = itertools.count()

    def start(self) -> Child:
        if sys.platform != "linux":
            return LocalChild(self._environment)
        if not self._servers or self._servers[-1].process.poll() is not None:
            self._servers.append(LocalChild(self._environment, command=self._command))
        return _Fork(self._servers[-1], next(self._numbers).to_bytes(ORDER_BYTES))

    async def close(self) -> None:
        """Ends the forks too."""
        for server in self._servers:
            server.process.terminate()
            server.process.wait()
            server.socket.close()
            await server.end()


class _Fork:
    def __init__(self, server: LocalChild, number: bytes) -> None:
        self._server = server
        self._number = number
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.socket, theirs = socket.socketpair()
        # If the server has just died, this worker is found dead like any other.
        with theirs, suppress(ConnectionError):
            socket.send_fds(server.socket, [number], [theirs.fileno(), self._errors.fileno()])

    def last_words(self) -> str:
        return _tail(self._errors) or self._server.last_words()

    async def end(self) -> None:
        if self._errors.closed:
            return
        self._errors.close()
        try:
            self._server.socket.sendall(self._number)
        except OSError:
            # With no server to do it, the worker ends itself when it is cut off.
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_RDWR)


def _tail(errors: IO[bytes]) -> str:
    if errors.closed:
        return ""
    size = os.fstat(errors.fileno()).st_size
    return os.pread(errors.fileno(), 4000, max(0, size - 4000)).decode(errors="replace")
