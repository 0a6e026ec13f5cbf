"""Spans that differ from run to run: readings of the clock, fresh ids, objects' addresses.

A replay's program has today's values, while its tape and its model keep the seed's. So a fork's
live steps see the date that its prefix saw.
"""

import json
import re
import time
import uuid
from collections import deque
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import wrapt

from misstep.data.inline import change_texts
from misstep.data.tape import Tape
from misstep.replay import clock, scope

T = TypeVar("T")

UUID = r"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}"
_ADDRESS = r"(?<= at )0x[0-9a-f]{6,16}(?=[>,;])"
_HEX = r"[0-9a-fA-F]{6,32}(?![0-9A-Za-z])"
# A span starts a word, or follows an escaped line break or the T of an ISO time.
_SPAN = re.compile(
    r"(?=[0-9a-fA-FJMNOSTW])(?:(?<![0-9A-Za-z])|(?<=\\n)|(?<=\dT))"
    f"({UUID}|{_ADDRESS}|{clock.TIME}|{clock.DATE}|{clock.WEEKDAY}|{clock.EPOCH}|{_HEX})"
)
_ID = f"{UUID}|{_HEX}"
_LEAD_IN = 12
_TIMESTAMP = "a timestamp"

_minted_on_import: deque[str] = deque(maxlen=1000)
_early: dict[str, clock.Period] = {}
"""The import and the first run, in which a program builds the prompts that it then keeps."""


class TwoDates(Exception):
    """A live step would see today's date after a prefix that saw the seed's."""


def watch_uuids() -> None:
    """Only an id that the program has just made may differ: a hash or a number may not."""

    def uuid4(wrapped: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
        made, here = wrapped(*args, **kwargs), scope.current()
        if not here.free:
            (here.run.volatile.minted if here.run else _minted_on_import).append(made.hex)
        return made

    wrapt.wrap_function_wrapper(uuid, "uuid4", uuid4)


def imports_ended(began: float) -> None:
    _early["import"] = began, time.time()


class Volatile:
    """Translates between one run's volatile spans and its seed's."""

    def __init__(self, seed: Tape) -> None:
        self.minted: list[str] = []
        self.waived: set[str] = set()
        self._seed = seed
        self._began = time.time()
        self._zones = clock.usual_zones()
        self._seeds_ids: dict[str, str] = {}
        self._seeds_readings: dict[tuple[str, str], str] = {}

    def periods(self) -> tuple[clock.Period, ...]:
        """When this run can have read the clock."""
        return *_early.values(), (self._began, time.time())

    def end(self) -> tuple[clock.Period, ...]:
        periods = self.periods()
        _early.setdefault("first run", periods[-1])
        return periods

    @property
    def is_translating(self) -> bool:
        return bool(self._seeds_ids or self._seeds_readings)

    def match(self, recorded: object, seen: object) -> bool:
        """Whether the two differ in volatile spans alone, which are then known as pairs."""
        changes = _changes(recorded, seen)
        if changes is None:
            return False
        ids, zones, kinds = dict(self._seeds_ids), set(), {}
        for lead_in, old, new in changes:
            if old[:2] == new[:2] == "0x":
                kinds[lead_in, old, new] = "an address"
            elif len(old) == len(new) and self._is_minted(new) and re.fullmatch(_ID, old):
                if ids.setdefault(new, old) != old or [*ids.values()].count(old) > 1:
                    return False
                kinds[lead_in, old, new] = "a uuid"
            elif self._are_idle_uuids(old, new):
                kinds[lead_in, old, new] = "a uuid"
            elif found := [z for z in self._zones if self._same_reading(old, new, z)] or [
                z for z in clock.ZONES if self._same_reading(old, new, z)
            ]:
                zones.update(found)
                kinds[lead_in, old, new] = _TIMESTAMP
            else:
                return False
        self._seeds_ids, self._zones = ids, self._zones | zones
        self._seeds_readings |= {(at, n): o for (at, o, n), k in kinds.items() if k == _TIMESTAMP}
        self.waived.update(kinds.values())
        return True

    def with_seeds_ids(self, value: T) -> T:
        return _replace(value, self._seeds_ids)

    def with_own_ids(self, value: T) -> T:
        """A model or a recorded result names the seed's id for what the program knows by ours."""
        return _replace(value, {old: new for new, old in self._seeds_ids.items()})

    def with_seeds_clock(self, value: T, said: str = "") -> T:
        """Put back the seed's reading wherever the seed had one and this has the present.

        `said` is what models wrote in this run. It must stay as it is, since a changed date may be
        the wrong action itself.
        """

        def translate(text: str) -> str:
            pieces = list(_split(text))
            for at in range(1, len(pieces), 2):
                pieces[at] = self._seeds_reading(_lead_in(pieces[at - 1]), pieces[at], said)
            return "".join(pieces)

        return change_texts(value, translate) if self._seed.steps else value

    def _seeds_reading(self, lead_in: str, new: str, said: str) -> str:
        zones = [zone for zone in self._zones if clock.readings(new, self.periods(), zone)]
        if not zones or any(clock.readings(new, self._seed.clock, zone) for zone in zones):
            return new
        known = self._seeds_readings.get((lead_in, new))
        here = self._seeds_spans.get(lead_in, set())
        if new in here and not known:
            return new

        def fits(old: str) -> bool:
            return any(self._same_reading(old, new, zone) for zone in zones)

        fitting = sorted(filter(fits, here))
        unused = [old for old in fitting if old not in self._seeds_readings.values()]
        old = known or next(iter(unused or reversed(fitting)), None)
        if old and new not in said:
            self._seeds_readings[lead_in, new] = old
            self.waived.add(_TIMESTAMP)
            return old
        is_a_day = re.fullmatch(clock.DATE, new) and not new.isalpha()
        if old or (is_a_day and new not in said and self._seed_shows_its_day):
            raise TwoDates(new)
        return new

    def _same_reading(self, old: str, new: str, zone: int) -> bool:
        now = clock.readings(new, self.periods(), zone)
        if now and not self._seed.clock:
            return re.sub(r"\d", "0", old) == re.sub(r"\d", "0", new)
        return bool(now and now & clock.readings(old, self._seed.clock, zone))

    def _is_minted(self, span: str) -> bool:
        part = span.lower().replace("-", "")
        made = [*self.minted, *_minted_on_import]
        return any(whole.startswith(part) or whole.endswith(part) for whole in made)

    def _are_idle_uuids(self, old: str, new: str) -> bool:
        """A uuid of unknown origin may be data, so it may differ only if no model used it."""
        if not (re.fullmatch(UUID, old) and re.fullmatch(UUID, new)):
            return False
        return not any(old in step.action.render() for step in self._seed.steps)

    @cached_property
    def _seeds_spans(self) -> dict[str, set[str]]:
        """By the words before them."""
        spans: dict[str, set[str]] = {}
        stored = [json.loads(text) for text in self._seed.blobs.values()]
        tools = [[tool.arguments, tool.output, tool.payload] for tool in self._seed.tools]
        for text in _texts([stored, tools, self._seed.answer]):
            pieces = _split(text)
            for before, span in zip(pieces[::2], pieces[1::2], strict=False):
                spans.setdefault(_lead_in(before), set()).add(span)
        return spans

    @cached_property
    def _seed_shows_its_day(self) -> bool:
        return any(
            clock.readings(span, self._seed.clock, zone)
            for spans in self._seeds_spans.values()
            for span in spans
            if re.fullmatch(clock.DATE, span)
            for zone in self._zones
        )


def differ_in_stamps_alone(recorded: object, seen: object) -> bool:
    """For two stored requests, where nothing tells what made the spans."""
    changes = _changes(recorded, seen)
    stamp = re.compile(rf"{UUID}|\d{{4}}-\d\d-\d\d|{clock.TIME}")
    return changes is not None and all(stamp.fullmatch(new) for *_, new in changes)


def _changes(recorded: object, seen: object) -> list[tuple[str, str, str]] | None:
    """Each span that differs, with the words before it; None if anything else differs."""
    if change_texts(recorded, lambda _: "") != change_texts(seen, lambda _: ""):
        return None
    changes: list[tuple[str, str, str]] = []
    for one, other in zip(_texts(recorded), _texts(seen), strict=True):
        if one != other:
            old, new = _split(one), _split(other)
            if old[::2] != new[::2]:
                return None
            changes += zip(map(_lead_in, old[::2]), old[1::2], new[1::2], strict=False)
    return [(lead_in, old, new) for lead_in, old, new in changes if old != new]


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in [value[key] for key in sorted(value)] if isinstance(value, dict) else value:
            yield from _texts(item)


def _replace(value: T, spans: dict[str, str]) -> T:
    def change(text: str) -> str:
        return "".join(spans.get(piece, piece) for piece in _split(text))

    return change_texts(value, change) if spans else value


@lru_cache(maxsize=512)
def _split(text: str) -> tuple[str, ...]:
    """Plain text and spans by turns. Each request repeats the messages of the one before."""
    return tuple(_SPAN.split(text))


def _lead_in(text: str) -> str:
    return text[-_LEAD_IN:].rpartition("\n")[2]
