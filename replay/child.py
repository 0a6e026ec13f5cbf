"""A worker process on this machine, and the private socket to it."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import Protocol


class Child(Protocol):
    socket: socket.socket

    def last_words(self) -> str: ...

    async def end(self) -> None: ...


class LocalChild:
    def __init__(self, environment: dict[str, str], folder: str | None = None) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "misstep.replay.worker", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._errors,
                start_new_session=True,
            )

    def last_words(self) -> str:
        """The end of what it wrote to standard error, secrets and all."""
        if self._errors.closed:
            return ""
        size = os.fstat(self._errors.fileno()).st_size
        return os.pread(self._errors.fileno(), 4000, max(0, size - 4000)).decode(errors="replace")

    async def end(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._errors.close()
