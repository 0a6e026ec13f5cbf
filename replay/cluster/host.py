"""A node's side: it unpacks the program, starts a worker, and relays the worker's socket."""

import asyncio
import hashlib
import importlib.util
import os
import shutil
import socket
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from filelock import FileLock

from misstep.data.errors import MisstepError
from misstep.data.media import FOLDER, MediaFolder
from misstep.replay.processes.child import LocalChild

_RUN_IN_WORKERS = ("data", "models", "replay", "frameworks", "grading", "teams", "injector")
CHUNK = 2**22


@dataclass(frozen=True)
class Layout:
    """A node's workers share one copy of the program's folders, as local workers do."""

    root: Path
    command: str
    working_folder: str

    @property
    def media(self) -> Path:
        return self.root / FOLDER

    def place(self, path: str) -> str:
        return f"{self.root / self.command}{path}"


def versions(packages: Iterable[str]) -> dict[str, str | None]:
    """Misstep's is a hash of its code, since an install from git has no number of its own."""
    code = hashlib.sha256()
    for name in _RUN_IN_WORKERS:
        spec = importlib.util.find_spec(f"misstep.{name}")
        assert spec and spec.origin
        for file in sorted(Path(spec.origin).parent.rglob("*.py")):
            code.update(file.read_bytes())
    found: dict[str, str | None] = dict.fromkeys(packages)
    for name in found:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found | {"misstep": code.hexdigest()[:12]}


class Host:
    """Ray stores an actor's first arguments and its runtime_env, so keys come in a later call."""

    async def check(self, wanted: dict[str, str | None]) -> None:
        """A fork and its control must not differ by the node that they ran on."""
        found = versions(wanted)
        if unlike := [name for name in sorted(wanted) if wanted[name] != found[name]]:
            listed = "; ".join(f"{n} {found[n] or 'is missing'}, not {wanted[n]}" for n in unlike)
            raise MisstepError(
                f"The Ray node {socket.gethostname()} has other packages than this machine: "
                f"{listed}. Install the same versions on every node."
            )

    async def unpack(self, layout: Layout, files: dict[str, tuple[bytes, int]]) -> None:
        self._layout = layout
        layout.root.mkdir(mode=0o700, exist_ok=True)
        if layout.root.lstat().st_uid != os.getuid():
            raise MisstepError(f"{layout.root} on {socket.gethostname()} is another user's.")
        with FileLock(layout.root / "lock"):
            if (layout.root / layout.command).exists():
                return
            staged = tempfile.mkdtemp(dir=layout.root)
            Path(staged + layout.working_folder).mkdir(parents=True, exist_ok=True)
            for name, (content, mode) in files.items():
                file = Path(staged + name)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
                file.chmod(mode)
            Path(staged).rename(layout.root / layout.command)

    async def start(self, variables: dict[str, str]) -> None:
        # A path such as HOME is better known to the node.
        own = {name: os.environ[name] for name in os.environ if variables.get(name, "/")[:1] == "/"}
        self._child = LocalChild(variables | own, self._layout.place(self._layout.working_folder))
        self._reader, self._writer = await asyncio.open_connection(
            sock=self._child.socket, limit=CHUNK
        )

    async def send(self, data: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(data)

    async def receive(self) -> bytes | str:
        """What the worker sent, or its last words."""
        with suppress(ConnectionError):
            if data := await self._reader.read(CHUNK):
                return data
        return self._child.last_words()

    async def lacks(self, names: list[str]) -> list[str]:
        return [name for name in names if not MediaFolder(self._layout.media).holds(name)]

    async def keep(self, name: str, content: bytes) -> None:
        with FileLock(self._layout.root / "lock"):
            MediaFolder(self._layout.media).add(name, content)

    async def end(self) -> None:
        if hasattr(self, "_child"):
            await self._child.end()


def tidy(layout: Layout) -> None:
    shutil.rmtree(layout.root, ignore_errors=True)
