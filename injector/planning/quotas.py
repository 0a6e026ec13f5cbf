"""How many traces each place, mode and length is due, how many it has, and which are given up."""

import random
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from misstep.injector.planning.goal import ANY_LENGTH, Goal, Span
from misstep.injector.planning.outlines import Outline
from misstep.injector.planning.shares import even_shares
from misstep.injector.planning.yields import Arm

PARTS = 20
"""A run is cut into this many parts, and its last step is one more."""
_TOLERANCE = 1.02
_STARVED = 0.7
_STANDING_OUT = 0.02
_MISSES_PER_TRACE = 12
_MISSES_AT_A_PLACE = 20
"""A lost place is a shortcut, so it is worth more than a lost mode."""
_MOST_PATIENCE = 40
_PATIENCE_IN_A_ROLE = 8
_TRIES_IN_EACH_ROLE = 2
_SEEDS_FOR_A_LENGTH = 30


class Cell(NamedTuple):
    """The steps that share one quota of position and agent."""

    span: Span | None
    agent: str
    calls_a_tool: bool
    part: int

    def is_beside(self, other: "Cell") -> bool:
        """A fork that runs a little longer or shorter than its seed moves its step this far."""
        return abs(self.part - other.part) <= 1 and (self.part == PARTS) == (other.part == PARTS)


class Claim(NamedTuple):
    """What a trace, or a fork that may become one, counts towards."""

    seed_id: str
    cell: Cell
    mode: str
    stands_out: bool


class Quotas:
    def __init__(self, goal: Goal, chance: random.Random) -> None:
        self.goal = goal
        self._chance = chance
        self.seeds = 0
        self.held: Counter[Hashable] = Counter()
        """Traces and running forks, by seed, cell, mode and span."""
        self.standing_out: Counter[Hashable] = Counter()
        """The same, by cell and mode, for those that stand out. No cell holds them."""
        self._standing_out = 0
        self.hits: Counter[Hashable] = Counter()
        self.misses: Counter[Hashable] = Counter()
        self.offsets: dict[Cell, float] = {}
        """For each cell of a seed, how its quota is rounded."""
        self.offered: set[Cell] = set()
        self.given_up: set[Cell] = set()
        self.starved: set[Cell] = set()
        """Those of them that were given up since new seeds had nothing for them."""
        self.shapes: Counter[tuple[tuple[Cell, ...], int]] = Counter()
        self._shares: dict[Cell, float] | None = None
        self._in_span: dict[Span | None, float] = {}
        self._dry_seeds = dict.fromkeys(goal.lengths, 0)

    def cell(self, outline: Outline, step: int, steps: int) -> Cell:
        beat = outline.beats[step]
        part = PARTS if step == steps - 1 else step * PARTS // steps
        return Cell(self.goal.span_of(steps), beat.agent, beat.calls_a_tool, part)

    def cells(self, outline: Outline) -> tuple[Cell, ...]:
        return tuple(self.cell(outline, step, len(outline)) for step in range(len(outline)))

    def add_seed(self, outline: Outline) -> None:
        cells = self.cells(outline)
        for cell in cells:
            self.offsets.setdefault(cell, self._chance.random())
        self.seeds += 1
        self.shapes[cells, outline.agents] += 1
        if self._shares is not None:
            self._add_shares(self._shares, cells, outline.agents, 1)
        for span in self._dry_seeds:
            self._dry_seeds[span] += self.span_has_room(span)

    def offer(self, cells: Iterable[Cell]) -> None:
        """Only a cell for which a writer has had something is due any traces."""
        if new := set(cells) - self.offered:
            self.offered |= new
            self._shares = None

    def hold(self, claim: Claim, count: int) -> None:
        for key in (claim.seed_id, claim.mode, claim.cell.span):
            self.held[key] += count
        if claim.stands_out:
            self._standing_out += count
            self.standing_out[claim.cell] += count
            self.standing_out[claim.mode] += count
        else:
            self.held[claim.cell] += count

    def count_try(self, claim: Claim, arm: Arm, *, hit: bool, stood_out: bool) -> None:
        (self.hits if hit else self.misses).update([arm.mode, (arm.mode, arm.role), _rule(arm)])
        self.hits[None, arm.role] += hit and not stood_out
        cell = claim.cell
        if hit and cell.span in self._dry_seeds:
            self._dry_seeds[cell.span] = 0
        if claim.stands_out and not (hit and not stood_out):
            return
        self.offer([cell])
        (self.hits if hit and not stood_out else self.misses)[cell] += 1
        is_lost = self._is_lost(cell, self._patience(len(self.offsets)), _MISSES_AT_A_PLACE)
        if is_lost != (cell in self.given_up) and cell not in self.starved:
            self.given_up ^= {cell}
            self._shares = None

    def give_up_starved(self) -> bool:
        """The emptiest cell's share goes to all the others, and not to the one easiest to fill."""
        usable = self.usable(self.offsets)
        hungry = [cell for cell in usable if self.held[cell] < _STARVED * self.due(cell)]
        if not hungry or len(usable) == 1:
            return False
        self.starved.add(cell := min(hungry, key=self.fill))
        self.given_up.add(cell)
        self._shares = None
        return True

    def fill(self, cell: Cell) -> float:
        """Orders cells, the neediest first."""
        return (self.held[cell] + self.offsets[cell]) / (self._share(cell) or 1e-9)

    def due(self, cell: Cell) -> float:
        lost = sum(self.held[other] for other in self.given_up if other.span == cell.span)
        return self._share(cell) * (self.due_in(cell.span) - lost)

    def has_room(self, cell: Cell) -> bool:
        return self.held[cell] < self.due(cell) * _TOLERANCE

    def is_struggling(self, cell: Cell) -> bool:
        return self.misses[cell] > 3 * (1 + self.hits[cell])

    def may_stand_out(self, mode: str) -> bool:
        if self.goal.are_named:
            return self.held[mode] < self.goal.traces / len(self.goal.modes)
        return not self.held[mode] or self._standing_out + 1 <= _STANDING_OUT * self.goal.traces

    def gave_up_mode(self, mode: str) -> bool:
        return self._is_lost(mode, self._patience(2 * len(self.goal.modes)))

    def gave_up_on(self, arm: Arm) -> bool:
        # Where nothing else does better, it is the cell's own patience that counts.
        is_outdone = self.hits[None, arm.role] > 2 * self.hits[_rule(arm)]
        is_lost = is_outdone and self._is_lost(_rule(arm), _PATIENCE_IN_A_ROLE)
        is_tried_here = self.misses[arm.mode, arm.role] >= _TRIES_IN_EACH_ROLE
        return is_lost or (is_tried_here and self.gave_up_mode(arm.mode))

    def due_in(self, span: Span | None) -> float:
        spans = self.goal.lengths or (ANY_LENGTH,)
        lost = [other for other, dry in self._dry_seeds.items() if dry >= _SEEDS_FOR_A_LENGTH]
        if len(lost) == len(spans):
            return self.goal.traces
        if span not in spans:
            return 0
        others = [other for other in lost if other != span]
        left = self.goal.traces - sum(self.held[other] for other in [*others, None])
        return left / (len(spans) - len(others))

    def span_has_room(self, span: Span | None) -> bool:
        return not self.goal.lengths or self.held[span] < self.due_in(span)

    def _patience(self, quotas: int) -> int:
        return min(_MOST_PATIENCE, 8 + self.goal.traces // max(1, quotas))

    def _is_lost(self, key: Hashable, patience: int, per_trace: int = _MISSES_PER_TRACE) -> bool:
        return self.misses[key] >= patience + per_trace * self.hits[key]

    def _share(self, cell: Cell) -> float:
        """Of the traces in its span."""
        if self._shares is None:
            self._shares, self._in_span = {}, {}
            for (cells, agents), count in self.shapes.items():
                self._add_shares(self._shares, cells, agents, count)
        return self._shares.get(cell, 0) / self._in_span.get(cell.span, 1)

    def usable(self, cells: Iterable[Cell]) -> list[Cell]:
        return [cell for cell in cells if cell in self.offered and cell not in self.given_up]

    def _add_shares(
        self, shares: dict[Cell, float], cells: tuple[Cell, ...], agents: int, seeds: int
    ) -> None:
        usable = self.usable(cells)
        of_agent = even_shares([cell.agent for cell in usable], len(cells), agents)
        for cell in usable:
            share = seeds * of_agent[cell.agent]
            shares[cell] = shares.get(cell, 0) + share
            self._in_span[cell.span] = self._in_span.get(cell.span, 0) + share


def _rule(arm: Arm) -> Hashable:
    """One rule that never sticks at a kind of step says nothing of the mode's other rules."""
    return arm.mode, arm.writer, arm.role
