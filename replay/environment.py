"""The user's `--environment`, around one run.

Set-up, program, grader and tear-down share a thread and their context variables, as they would
under a `with` in the user's own script: an SQLite connection works on no other thread.
"""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import AbstractAsyncContextManager as AsyncManager
from contextlib import AbstractContextManager as Manager
from contextlib import asynccontextmanager, contextmanager
from contextvars import Context, ContextVar
from functools import partial
from typing import Any

from misstep.data.errors import MisstepError
from misstep.data.fields import plain_task
from misstep.data.records import Task
from misstep.replay import scope
from misstep.replay.faults import describe
from misstep.replay.functions import Function, UserFunction, require_parameters, wants
from misstep.replay.snapshots import snapshot

_loading = threading.Lock()


def takes_state(grader: UserFunction) -> bool:
    return wants(grader, 3, "state", "environment", "env")


class Environment:
    """Every method but `launch` blocks, so the engine calls them on a spare thread."""

    def __init__(self, loop: asyncio.AbstractEventLoop, program_is_async: bool) -> None:
        self.value: object = None
        """What it yielded."""
        self._loop = loop
        self._on_loop = program_is_async
        self._thread = ThreadPoolExecutor(1)
        self._context = Context()
        self._tasks: list[asyncio.Task[None]] = []
        self._leave: Callable[[], object] = lambda: None

    @property
    def variables(self) -> tuple[ContextVar[Any], ...]:
        """Those that the set-up gave a value."""
        return tuple(v for v, value in self._context.items() if not isinstance(value, scope.Scope))

    def set_up(self, source: Function, task: Task) -> None:
        with _loading, scope.using(scope.Scope(free=True)):
            function = source.load()
        if inspect.isgeneratorfunction(function):
            function = contextmanager(function)
        elif inspect.isasyncgenfunction(function):
            function = asynccontextmanager(function)
        wants_task = wants(function, 0, "task")
        require_parameters(function, "environment", *["task"] * wants_task)
        manager = self._at_home(partial(function, *[plain_task(task)] * wants_task), self._context)
        if isinstance(manager, Manager):
            self.value = self._at_home(manager.__enter__, self._context)
            leave = partial(manager.__exit__, None, None, None)
            self._leave = partial(self._at_home, leave, self._context)
        elif isinstance(manager, AsyncManager):
            self._enter_on_loop(manager)
        else:
            raise MisstepError(
                f"The environment returned a {type(manager).__name__}, not a context manager. "
                "Have it set up, `yield` its state, and then tear down."
            )

    def launch(self, program: Callable[[], None]) -> None:
        self._thread.submit(self._context.copy().run, program)

    def call(self, function: Callable[[], object]) -> object:
        """Run the user's code, sync or async, where it can use the state."""
        result = self._at_home(function, self._context.copy())
        if not inspect.iscoroutine(result):
            return result
        if self._tasks:
            # The set-up ran on the loop, so what it made may work only there.
            return self._on_the_loop(lambda: result, self._context.copy()).result()
        return self._at_home(partial(asyncio.run, result), self._context.copy())

    def state(self) -> object:
        """A yielded function stands for what it returns now."""
        value = self.value
        return self.call(value) if inspect.isroutine(value) or isinstance(value, partial) else value

    def snapshot(self) -> str | None:
        """The state as JSON, if it has such a form."""
        try:
            text = self.call(partial(snapshot, self.state()))
        except BaseException as error:
            raise MisstepError(f"reading the final state raised {describe(error)}") from error
        return text if isinstance(text, str) else None

    def tear_down(self, *, program_ended: bool = True) -> None:
        # A program that hangs still has its thread, or the loop.
        if not program_ended:
            self._thread, self._on_loop = ThreadPoolExecutor(1), False
        try:
            self._leave()
        finally:
            self._thread.shutdown(wait=False)

    def _enter_on_loop(self, manager: AsyncManager[object]) -> None:
        entered: Future[object] = Future()
        released: Future[None] = Future()

        # One task must enter and leave, or anyio's scopes refuse.
        async def hold() -> None:
            async with manager as value:
                entered.set_result(value)
                await asyncio.wrap_future(released)

        def leave() -> None:
            released.set_result(None)
            holding.result()

        holding = self._on_the_loop(hold, self._context)
        self.value = next(as_completed([entered, holding])).result()
        self._leave = leave

    def _at_home(self, function: Callable[[], object], context: Context) -> object:
        async def on_loop() -> object:
            return function()

        def on_thread() -> object:
            with scope.using(scope.Scope(free=True)):
                return function()

        if self._on_loop:
            return self._on_the_loop(on_loop, context).result()
        return self._thread.submit(context.run, on_thread).result()

    def _on_the_loop(
        self, start: Callable[[], Awaitable[object]], context: Context
    ) -> Future[object]:
        done: Future[object] = Future()

        async def run() -> None:
            try:
                with scope.using(scope.Scope(free=True)):
                    result = await start()
                done.set_result(result)
            except BaseException as error:
                done.set_exception(error)

        def begin() -> None:
            self._tasks.append(self._loop.create_task(run(), context=context))

        self._loop.call_soon_threadsafe(begin)
        return done
