"""Keeps each run's LangGraph threads to itself, whatever its checkpointer and `thread_id`.

A run starts from what the program's saver holds, and writes to a copy in memory. So no run sees
another's thread, and no wrong action reaches the program's database.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

from misstep.replay import scope
from misstep.replay.hooks import Wrapper, hook_subclasses

_METHODS = (
    "delete_thread",
    "get_delta_channel_history",
    "get_transcript",
    "get_tuple",
    "put",
    "put_writes",
)
_copies: WeakKeyDictionary[object, dict[object, "_Copy"]] = WeakKeyDictionary()


def install() -> None:
    wrappers: dict[str, Wrapper] = {"list": _call, "alist": _alist}
    wrappers |= dict.fromkeys(_METHODS, _call) | {f"a{name}": _acall for name in _METHODS}
    hook_subclasses("langgraph.checkpoint.base", "BaseCheckpointSaver", wrappers)


class _Copy:
    def __init__(self, original: Any) -> None:
        self._original = original
        """Held so that no other saver's storage can get the id that this copy is found by."""
        self._threads: set[object] = set()
        self.saver = _private_saver()(serde=original.serde)

    def unread(self, args: Any, kwargs: Any) -> dict[str, Any] | None:
        """The config of the thread that a call is about, if this is the run's first use of it."""
        config = args[0] if args else kwargs.get("config")
        thread = config["configurable"].get("thread_id") if isinstance(config, dict) else config
        if thread is None or thread in self._threads:
            return None
        self._threads.add(thread)
        return {"configurable": {"thread_id": thread}}

    def fill(self, newest_first: Iterable[Any]) -> None:
        for saved in reversed(list(newest_first)):
            root = {"configurable": {**saved.config["configurable"], "checkpoint_id": None}}
            versions = saved.checkpoint["channel_versions"]
            self.saver.put(saved.parent_config or root, saved.checkpoint, saved.metadata, versions)
            writes: dict[str, list[object]] = {}
            for task, *write in saved.pending_writes or ():
                writes.setdefault(task, []).append(write)
            for task, made in writes.items():
                self.saver.put_writes(saved.config, made, task)


@cache
def _private_saver() -> Any:
    from langgraph.checkpoint.memory import InMemorySaver

    return type("PrivateSaver", (InMemorySaver,), {})


def _copy_of(saver: Any) -> _Copy | None:
    run = scope.current().run
    if not run or isinstance(saver, _private_saver()):
        return None
    # A program may open its database anew for each turn, and LangGraph clones a saver in memory.
    key = id(saver.storage) if hasattr(saver, "storage") else type(saver)
    copies = _copies.setdefault(run, {})
    return copies.get(key) or copies.setdefault(key, _Copy(saver))


def _call(wrapped: Any, saver: Any, args: Any, kwargs: Any) -> Any:
    if not (copy := _copy_of(saver)):
        return wrapped(*args, **kwargs)
    if thread := copy.unread(args, kwargs):
        with scope.using(scope.Scope(free=True)):
            copy.fill(saver.list(thread))
    return getattr(copy.saver, wrapped.__name__)(*args, **kwargs)


async def _method(wrapped: Any, saver: Any, args: Any, kwargs: Any) -> Any:
    if not (copy := _copy_of(saver)):
        return wrapped
    if thread := copy.unread(args, kwargs):
        with scope.using(scope.Scope(free=True)):
            copy.fill([saved async for saved in saver.alist(thread)])
    return getattr(copy.saver, wrapped.__name__)


async def _acall(wrapped: Any, saver: Any, args: Any, kwargs: Any) -> Any:
    return await (await _method(wrapped, saver, args, kwargs))(*args, **kwargs)


async def _alist(wrapped: Any, saver: Any, args: Any, kwargs: Any) -> Any:
    async for saved in (await _method(wrapped, saver, args, kwargs))(*args, **kwargs):
        yield saved
