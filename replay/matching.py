"""Finds a request on the tape, by its branch, its content and its occurrence."""

import json
from functools import cached_property

from misstep.data.blobs import Blobs, get_chain
from misstep.data.inline import Extractor
from misstep.data.tape import Step, Tape
from misstep.replay.volatile import waivable


class Matcher:
    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._images = Extractor()
        self.unused = sorted(tape.steps, key=lambda step: step.started)
        self.waived: set[str] = set()

    def take(self, branch: str, request: str, stored: Blobs, *, exactly: bool) -> Step | None:
        """The first unused step with this request. Unless `exactly`, volatile spans may differ."""
        on_branch = [step for step in self.unused if step.branch == branch]
        found = next((step for step in on_branch if step.request == request), None)
        if found is None and not exactly:
            found = next((step for step in on_branch if self.fits(step, request, stored)), None)
        if found:
            self.unused.remove(found)
        return found

    def fits(self, step: Step, request: str, stored: Blobs) -> bool:
        recorded = self._canonical(self._tape.blobs, step.request)
        kinds = waivable(recorded, self._canonical(stored, request), self._said)
        self.waived |= kinds or set()
        return kinds is not None

    @cached_property
    def _said(self) -> str:
        return "\n".join(step.action.render() for step in self._tape.steps)

    def _canonical(self, stored: Blobs, request: str) -> str:
        # A run folder with no `media/` has its images' data in its requests.
        return json.dumps(self._images.take_out(get_chain(stored, request)), sort_keys=True)
