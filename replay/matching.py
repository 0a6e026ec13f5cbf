"""Finds a request on the tape, by its branch, its content, its lane and its occurrence."""

from collections.abc import Callable
from typing import Any

from misstep.data.blobs import Blobs, get_chain
from misstep.data.inline import Extractor
from misstep.data.tape import Step, Tape
from misstep.replay.volatile import differ_in_stamps_alone


class Matcher:
    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._images = Extractor()
        self.unused = sorted(tape.steps, key=lambda step: step.started)

    def take(self, branch: str, lane: int, wanted: Callable[[Step], bool]) -> Step | None:
        """The first such step that is unused, in this lane if it has one."""
        on_branch = [step for step in self.unused if step.branch == branch]
        found = next(filter(wanted, sorted(on_branch, key=lambda step: step.lane != lane)), None)
        if found:
            self.unused.remove(found)
        return found

    def request(self, step: Step) -> list[Any]:
        # A run folder with no `media/` has its images' data in its requests.
        return self._images.take_out(get_chain(self._tape.blobs, step.request))

    def fits(self, step: Step, request: str, stored: Blobs) -> bool:
        seen = self._images.take_out(get_chain(stored, request))
        return differ_in_stamps_alone(self.request(step), seen)
