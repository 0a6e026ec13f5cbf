"""Carries a run into the threads and tasks that work for it, and gives each a lane.

Equal prompts that are sent side by side reach us in any order. Their tasks were made in a fixed
one, so a lane is named for its parent's, its function, and how many such the parent made before.
"""

import asyncio
import queue
import threading
import zlib
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Any, TypeVar

import wrapt

from misstep.replay import scope

T = TypeVar("T")

_thread = threading.local()


def current() -> int:
    try:
        holder: object = asyncio.current_task() or _thread
    except RuntimeError:
        holder = _thread
    return int(getattr(holder, "misstep_lane", 0))


def install() -> None:
    wrapt.wrap_function_wrapper(asyncio.BaseEventLoop, "create_task", _create_task)
    wrapt.wrap_function_wrapper(ThreadPoolExecutor, "submit", _submit)
    wrapt.wrap_function_wrapper(threading.Thread, "start", _start)
    # Stacks and priority queues have methods of their own, and mostly hold connections, not work.
    wrapt.wrap_function_wrapper(queue.Queue, "_put", _put)
    wrapt.wrap_function_wrapper(queue.Queue, "_get", _get)


def _next_lane(*work: object) -> int:
    run = scope.current().run
    if not run:
        return 0
    # Libraries make tasks too, some only on first use, so each function has a count of its own.
    functions = [each.func if isinstance(each, partial) else each for each in work]
    name = f"{current()} {[getattr(each, '__qualname__', '') for each in functions]}"
    return zlib.crc32(f"{name} {next(run.lanes[name])}".encode())


def _create_task(wrapped: Any, _loop: Any, args: Any, kwargs: Any) -> Any:
    task = wrapped(*args, **kwargs)
    task.misstep_lane, task.misstep_run = _next_lane(task.get_coro()), scope.current().run
    return task


def _carried(function: Callable[..., T], lane: int, *, may_serve: bool) -> Callable[..., T]:
    home = scope.current()
    values = _variables(home)

    def run(*args: Any, **kwargs: Any) -> T:
        _thread.misstep_lane, _thread.home = lane, home if may_serve else None
        with scope.using(home), ExitStack() as stack:
            for variable, value in values.items():
                stack.callback(variable.reset, variable.set(value))
            return function(*args, **kwargs)

    return run


def _variables(here: scope.Scope) -> dict[ContextVar[Any], object]:
    context = copy_context()
    return {variable: context[variable] for variable in here.variables if variable in context}


def _submit(wrapped: Any, _pool: Any, args: Any, kwargs: Any) -> Any:
    work = _carried(args[0], _next_lane(*filter(callable, args)), may_serve=False)
    return wrapped(work, *args[1:], **kwargs)


def _start(wrapped: Any, thread: Any, args: Any, kwargs: Any) -> Any:
    # A pool starts its threads as it needs them, which must not move the count of the others.
    target = getattr(thread, "_target", None) or thread.run
    thread.run = _carried(thread.run, _next_lane(target), may_serve=True)
    if getattr(target, "__module__", "") != ThreadPoolExecutor.__module__:
        thread.misstep_run = scope.current().run
    return wrapped(*args, **kwargs)


def _put(wrapped: Any, inbox: Any, args: Any, kwargs: Any) -> None:
    wrapped(*args, **kwargs)
    senders = vars(inbox).setdefault("misstep_senders", deque())
    senders.append((scope.current(), _next_lane(), _variables(scope.current())))
    # The program may have emptied the queue behind our back.
    while len(senders) > len(inbox.queue):
        senders.popleft()


def _get(wrapped: Any, inbox: Any, args: Any, kwargs: Any) -> Any:
    """A thread that outlives runs works for whichever run sent the item that it took last."""
    item = wrapped(*args, **kwargs)
    senders: deque[Any] = getattr(inbox, "misstep_senders", deque())
    if len(senders) > len(inbox.queue):
        sender, lane, values = senders.popleft()
        home = getattr(_thread, "home", None)
        if home and home.run and sender.run is home.run:
            _thread.misstep_lane = lane
        elif home and _has_no_run(home) and vars(_thread).setdefault("inbox", inbox) is inbox:
            _thread.misstep_lane = lane
            scope.adopt(sender)
            for variable, value in values.items():
                variable.set(value)
    return item


def _has_no_run(home: scope.Scope) -> bool:
    return not home.run or home.run.halted.done()
