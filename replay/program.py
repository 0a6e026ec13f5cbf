"""Calls the user's program."""

import asyncio
import copy
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import JsonValue

from misstep.replay import scope
from misstep.replay.functions import UserFunction, require_parameters, wants

if TYPE_CHECKING:
    from misstep.replay.environment import Environment

_ENVIRONMENT = ("environment", "env")
_FIELD_PARAMETERS = ("task", "fields", "files", "context", "extra", "extras", "metadata")


@dataclass(frozen=True)
class Ending:
    value: object = None
    error: BaseException | None = None


class Program:
    """An async program runs on the worker's shared loop, and a sync one on a thread of its own."""

    def __init__(self, function: UserFunction, loop: asyncio.AbstractEventLoop) -> None:
        self._function = function
        self.loop = loop
        self.is_async = inspect.iscoroutinefunction(function)
        later = list(inspect.signature(function).parameters)[1:]
        environment = next((name for name in later if name in _ENVIRONMENT), None)
        self.takes_environment = environment
        self.takes_fields = wants(function, 1, *_FIELD_PARAMETERS) and later[0] != environment
        names = ("question", "task")[: 1 + self.takes_fields]
        named = {environment: None} if environment else {}
        require_parameters(function, "program", *names, **named)

    def start(
        self,
        within: scope.Scope,
        question: str,
        fields: dict[str, JsonValue],
        environment: "Environment | None" = None,
    ) -> tuple[Future[Ending], Callable[[], None]]:
        """The program's ending, and a function that asks it to stop."""
        arguments = (question, copy.deepcopy(fields)) if self.takes_fields else (question,)
        name = self.takes_environment
        given = {name: environment.value} if environment and name else {}
        ending: Future[Ending] = Future()
        ending.set_running_or_notify_cancel()
        tasks: list[Future[None]] = []

        async def finish(awaitable: Awaitable[object]) -> None:
            try:
                ending.set_result(Ending(await awaitable))
            except BaseException as error:
                ending.set_result(Ending(error=error))

        def call() -> None:
            with scope.using(within):
                try:
                    value = self._function(*arguments, **given)
                except BaseException as error:
                    ending.set_result(Ending(error=error))
                    return
                if inspect.isawaitable(value):
                    tasks.append(asyncio.run_coroutine_threadsafe(finish(value), self.loop))
                else:
                    ending.set_result(Ending(value))

        def cancel() -> None:
            for task in tasks:
                task.cancel()

        if environment:
            environment.launch(call)
        elif self.is_async:
            call()
        else:
            threading.Thread(target=call, daemon=True).start()
        return ending, cancel
