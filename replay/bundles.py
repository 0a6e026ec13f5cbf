"""Sends functions that are in no file to a worker together, so that they share their globals.

Pickled one by one, a notebook's environment would reset another database than its program's.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import cloudpickle

from misstep.replay.functions import Function, UserFunction

_unpickled = cache(cloudpickle.loads)


@dataclass(frozen=True)
class _Member(Function):
    place: int = 0

    def load(self, runners: Iterable[object] = ()) -> UserFunction:
        function: UserFunction = _unpickled(self.pickled)[self.place]
        return function


def bundled(originals: dict[Function, object]) -> dict[Function, Function]:
    """What to send in place of each function that was pickled from one of these objects."""
    members = [function for function in originals if function.pickled]
    whole = cloudpickle.dumps([originals[function] for function in members])
    return {one: _Member(one.source, whole, place) for place, one in enumerate(members)}
