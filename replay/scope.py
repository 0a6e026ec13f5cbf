"""Which run the current code belongs to, who is calling, and on which branch."""

from collections.abc import AsyncGenerator, Generator, Iterator
from contextlib import aclosing, closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from misstep.replay.run import Run
    from misstep.replay.tool_use import Ticket

T = TypeVar("T")


@dataclass(frozen=True)
class Scope:
    run: "Run | None" = None
    branch: str = ""
    agent: str | None = None
    framework: str | None = None
    tool: "Ticket | None" = None
    free: bool = False
    """The grader's calls are its own, and pass untouched."""
    environment: bool = False
    """The caller is no agent, but part of the agents' world, as a guardrail is."""
    variables: tuple[ContextVar[Any], ...] = ()
    """Those that the run's environment set."""

    def within(self, part: str, agent: str | None = None, framework: str | None = None) -> "Scope":
        return replace(
            self,
            branch=f"{self.branch}/{part}" if part else self.branch,
            agent=agent or self.agent,
            framework=framework or self.framework,
        )


_NOWHERE = Scope()
_scope: ContextVar[Scope] = ContextVar("misstep_scope", default=_NOWHERE)
current = _scope.get
adopt = _scope.set


@contextmanager
def using(scope: Scope) -> Iterator[None]:
    token = _scope.set(scope)
    try:
        yield
    finally:
        _scope.reset(token)


def scoped(scope: Scope, items: Generator[T, None, Any]) -> Iterator[T]:
    """Run a generator in a scope, without leaking that scope to its consumer."""
    with closing(items):
        while True:
            with using(scope):
                try:
                    item = next(items)
                except StopIteration:
                    return
            yield item


async def ascoped(scope: Scope, items: AsyncGenerator[T, None]) -> AsyncGenerator[T, None]:
    async with aclosing(items):
        while True:
            with using(scope):
                try:
                    item = await anext(items)
                except StopAsyncIteration:
                    return
            yield item
