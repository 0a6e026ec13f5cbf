"""The parent's side of workers on a cluster: where they go, and what follows a node's loss."""

import asyncio
import socket
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from misstep.data.attempts import Outcome
from misstep.data.errors import MisstepError
from misstep.data.media import MediaFolder
from misstep.data.settings import Isolation
from misstep.data.tape import Tape
from misstep.replay.cluster.host import CHUNK, Host, tidy
from misstep.replay.cluster.parcel import Parcel, moved
from misstep.replay.jobs import Halt, Job, Result
from misstep.replay.processes.process import Process, Serve
from misstep.replay.processes.workers import Workers

_LOST = Halt(Outcome.OUTAGE, "The Ray cluster lost the worker or its node.")
# A lost node may have held every idle process, and each shows that only when it is given a job.
_MOST_TRIES = 16
_GOODBYE_SECONDS = 10
# Ray takes a while to declare a node dead, and a worker sent there meanwhile waits for that.
_SUSPECT_SECONDS = 60


class ClusterWorkers(Workers):
    def __init__(
        self, parcel: Parcel, serve: Serve, count: int | None, isolation: Isolation
    ) -> None:
        self._parcel = parcel
        self._serve = serve
        self._children: list[RemoteChild] = []
        self._used: set[str] = set()
        most = count or int(sum(_cpus_by_node().values()))
        super().__init__(self._start, most, isolation, eager=True)

    async def run(self, job: Job, *, alone: bool = False) -> Result:
        """A loss says nothing of the job, which goes on elsewhere on its paid replies."""
        for _ in range(_MOST_TRIES):
            if (result := await super().run(job, alone=alone)).halt != _LOST:
                break
        return result

    async def leave(self) -> None:
        await self.close()
        with suppress(RayError, ConnectionError, TimeoutError):
            tasks = [_call(_on(node, tidy), self._parcel.layout) for node in self._used]
            await asyncio.wait_for(asyncio.gather(*tasks, return_exceptions=True), _GOODBYE_SECONDS)

    def _start(self, lone: bool) -> Process:
        cpus = _cpus_by_node()
        self._children = [c for c in self._children if c.is_suspect or not c.relaying.done()]
        suspects = {child.node for child in self._children if child.is_suspect}
        running = [child for child in self._children if not child.lost]
        load = Counter(child.node for child in running if not child.lone)
        # Lone processes show whether runs share a file, so they must share a disk.
        beside = [child.node for child in running if lone and child.lone]
        emptiest = min(sorted(cpus), key=lambda n: (n in suspects, (load[n] + 1) / cpus[n]))
        node = next((node for node in beside if node in cpus), emptiest)
        self._used.add(node)
        self._children.append(RemoteChild(self._parcel, node, lone))
        return RemoteProcess(self._parcel, self._children[-1], self._serve)


class RemoteChild:
    def __init__(self, parcel: Parcel, node: str, lone: bool) -> None:
        self.node = node
        self.lone = lone
        self.lost = 0.0
        """When, if it was."""
        self.refusal: MisstepError | None = None
        self.socket, self._relayed = socket.socketpair()
        self.host = _on(node, Host).remote()
        self._last_words = ""
        self.started = asyncio.create_task(self._start(parcel))
        self.relaying = asyncio.create_task(self._relay())

    @property
    def is_suspect(self) -> bool:
        return bool(self.lost) and time.monotonic() - self.lost < _SUSPECT_SECONDS

    def last_words(self) -> str:
        return self._last_words

    async def end(self) -> None:
        self.started.cancel()
        self.relaying.cancel()
        await asyncio.gather(self.started, self.relaying, return_exceptions=True)
        self._relayed.close()
        with suppress(RayError, ConnectionError, TimeoutError):
            if not self.lost:
                await asyncio.wait_for(_call(self.host.end), _GOODBYE_SECONDS)
        with suppress(RayError, ConnectionError):
            ray.kill(self.host)

    def note(self, error: Exception) -> None:
        """An error of our own code on the node would only repeat on another."""
        cause = getattr(error, "cause", None)
        if isinstance(cause, MisstepError):
            self.refusal = cause
        elif isinstance(error, RayTaskError) or getattr(error, "actor_init_failed", False):
            self.refusal = MisstepError(
                "A Ray node cannot start a worker. Is this version of Misstep installed there? "
                f"{str(error).strip().splitlines()[-1]}"
            )
        self.lost = time.monotonic()

    async def _start(self, parcel: Parcel) -> None:
        await _call(self.host.check, parcel.versions)
        await _call(self.host.unpack, parcel.layout, parcel.files)
        await _call(self.host.start, parcel.variables)

    async def _relay(self) -> None:
        loop = asyncio.get_running_loop()
        self._relayed.setblocking(False)

        async def send() -> None:
            # Each call is awaited, since an async actor keeps no order. `receive` reports a loss.
            with suppress(RayError, ConnectionError):
                while data := await loop.sock_recv(self._relayed, CHUNK):
                    await _call(self.host.send, data)
            ray.kill(self.host)

        sending = None
        try:
            await self.started
            sending = asyncio.create_task(send())
            while isinstance(data := await _call(self.host.receive), bytes):
                await loop.sock_sendall(self._relayed, data)
            self._last_words = data
        except (RayError, ConnectionError) as error:
            self.note(error)
        finally:
            if sending:
                sending.cancel()
                await asyncio.gather(sending, return_exceptions=True)
            self._relayed.close()


class RemoteProcess(Process):
    def __init__(self, parcel: Parcel, child: RemoteChild, serve: Serve) -> None:
        super().__init__(parcel.setup, child, serve)
        self._layout = parcel.layout
        self._remote = child
        self._media_sent: set[str] = set()
        self._sending_media = asyncio.Lock()
        self.loaded = asyncio.create_task(self._loaded_or_lost(self.loaded))

    async def run(self, job: Job) -> Result:
        await asyncio.shield(self.loaded)
        try:
            await self._send_media(job)
        except (RayError, ConnectionError) as error:
            self._remote.note(error)
        if not self._remote.lost:
            environment = job.environment and moved(job.environment, self._layout)
            result = await super().run(
                replace(job, media=self._layout.media, environment=environment)
            )
            if not (result.lost and self._remote.lost):
                return result
        if self._remote.refusal:
            raise self._remote.refusal
        self.spoiled = True
        return Result(Tape(), _LOST, lost=True)

    async def _loaded_or_lost(self, loading: asyncio.Task[None]) -> None:
        try:
            await loading
        except MisstepError as error:
            if self._remote.refusal or not self._remote.lost:
                raise self._remote.refusal or error from None

    async def _send_media(self, job: Job) -> None:
        tape = job.tape or Tape()
        if wanted := {*job.task.files, *tape.media} - tape.unsaved.keys() - self._media_sent:
            async with self._sending_media:
                for name in await _call(self._remote.host.lacks, sorted(wanted)):
                    await _call(self._remote.host.keep, name, MediaFolder(job.media).read(name))
            self._media_sent |= wanted


def _cpus_by_node() -> dict[str, float]:
    known = ray.nodes()  # type: ignore[no-untyped-call]
    nodes = [node for node in known if node["Alive"] and node["Resources"].get("CPU")]
    if not nodes:
        raise MisstepError("The Ray cluster has no node with a CPU.")
    return {node["NodeID"]: node["Resources"]["CPU"] for node in nodes}


def _on(node: str, work: Any) -> Any:
    # Workers mostly wait for the model. With CPUs reserved, a check could wait for one for ever.
    placed: Any = NodeAffinitySchedulingStrategy(node, soft=False)
    return ray.remote(num_cpus=0, scheduling_strategy=placed)(work)


def _call(method: Any, *arguments: object) -> asyncio.Future[Any]:
    future = method.remote(*arguments).future()
    # Ray's client prints a traceback when it answers a future that was cancelled.
    future.cancel = lambda: False
    return asyncio.wrap_future(future)
