"""Chooses an injection for one seed: the neediest place, a needy mode, then what should stick."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from misstep.data.injections import Injection
from misstep.injector.planning.drafts import Drafts
from misstep.injector.planning.looks import Looks
from misstep.injector.planning.outlines import Form, Outline, form_of
from misstep.injector.planning.quotas import Cell, Quotas
from misstep.injector.planning.yields import Arm, Yields

_MISSES_AT_A_STEP = 5
_TRIES_FOR_A_FIRST = 2
_MODE_TOLERANCE = 1.1
_FAR_WORSE = 0.5
_PER_RANK = 0.98
_PER_MISS = 0.7


class Licence(IntEnum):
    """What may be taken when nothing better is left. Each includes those before it."""

    WITHIN_QUOTA = 0
    OVER_QUOTA = 1
    STANDING_OUT = 2
    GIVEN_UP = 3
    DOUBTED = 4


@dataclass
class Option:
    plan: Injection
    key: str
    cell: Cell
    arm: Arm
    rank: int
    """Its place in the writer's own order, for its step and mode."""

    @cached_property
    def form(self) -> Form | None:
        return form_of(self.plan.action) if self.plan.action else None


class Menu:
    """All that a writer proposes for a seed."""

    def __init__(self, outline: Outline, cells: tuple[Cell, ...], plans: list[Injection]) -> None:
        self.outline = outline
        self.by_cell: defaultdict[Cell, list[Option]] = defaultdict(list)
        self.by_mode: defaultdict[str, list[Option]] = defaultdict(list)
        ranks: Counter[tuple[int, str]] = Counter()
        for plan in plans:
            cell, place = cells[plan.step], (plan.step, plan.mode)
            option = Option(plan, plan.key, cell, arm_of(outline, plan, cell), ranks[place])
            ranks[place] += 1
            self.by_cell[cell].append(option)
            self.by_mode[plan.mode].append(option)


def arm_of(outline: Outline, plan: Injection, cell: Cell) -> Arm:
    return Arm(plan.mode, plan.writer, plan.size, outline.beats[plan.step].role, cell.part)


@dataclass
class Chooser:
    quotas: Quotas
    looks: Looks
    drafts: Drafts
    yields: Yields | None
    """None for blind choices."""
    chance: random.Random
    is_free: Callable[[str], bool]
    misses: Counter[tuple[str, int | str]]
    """In a row, by seed and step, and by seed and mode."""

    def choose(self, menu: Menu, licence: Licence, *, patient: bool) -> Option | None:
        """With other seeds to be had, it is not `patient` with a step that keeps missing."""
        quotas = self.quotas
        if licence == Licence.WITHIN_QUOTA and (first := self._first_of_a_mode(menu)):
            return first
        cells = list(menu.by_cell)
        if licence <= Licence.OVER_QUOTA:
            cells = sorted(quotas.usable(cells), key=quotas.fill)
        else:
            cells.sort(key=self._crowding)
        for cell in cells:
            if licence == Licence.WITHIN_QUOTA and not quotas.has_room(cell):
                continue
            options = [
                option
                for option in menu.by_cell[cell]
                if (patient or self._misses_at(option) < _MISSES_AT_A_STEP)
                and self._allows(menu, option, licence)
            ]
            if options:
                # Position comes before mode.
                if not quotas.is_struggling(cell):
                    options = self._least_showing(menu, self._of_needy_modes(options))
                return self._best(options)
        return None

    def will_stand_out(self, menu: Menu, option: Option) -> bool:
        return self.looks.will_stand_out(menu.outline, option.plan, option.form)

    def _first_of_a_mode(self, menu: Menu) -> Option | None:
        quotas = self.quotas
        options = [
            option
            for mode, of_mode in menu.by_mode.items()
            if not quotas.held[mode]
            if self.misses[of_mode[0].plan.seed_id, mode] < _TRIES_FOR_A_FIRST
            for option in of_mode
            if self._allows(menu, option, Licence.WITHIN_QUOTA)
        ]
        if not options:
            return None

        def order(option: Option) -> tuple[float, ...]:
            misses = quotas.misses[option.arm.mode, option.arm.role]
            return misses, self.will_stand_out(menu, option), self._crowding(option.cell)

        orders = list(map(order, options))
        first = min(orders)
        return self._best([o for o, found in zip(options, orders, strict=True) if found == first])

    def _allows(self, menu: Menu, option: Option, licence: Licence) -> bool:
        plan, quotas = option.plan, self.quotas
        if self.drafts.is_closed(plan) or not self.is_free(option.key):
            return False
        if self.drafts.is_doubted(plan):
            return licence >= Licence.DOUBTED
        if licence >= Licence.GIVEN_UP:
            return True
        if quotas.gave_up_on(option.arm):
            return False
        if self.will_stand_out(menu, option):
            return licence >= Licence.STANDING_OUT or quotas.may_stand_out(plan.mode)
        return option.cell not in quotas.given_up

    def _of_needy_modes(self, options: list[Option]) -> list[Option]:
        held = self.quotas.held
        if yields := self.yields:
            # A mode that sticks far better elsewhere is filled there.
            apt = [
                option
                for option in options
                if yields.rate(option.arm) >= _FAR_WORSE * yields.rate_of_mode(option.arm.mode)
            ]
            options = apt or options
        fewest = min(held[option.plan.mode] for option in options)
        return [option for option in options if held[option.plan.mode] <= fewest * _MODE_TOLERANCE]

    def _least_showing(self, menu: Menu, options: list[Option]) -> list[Option]:
        if not self.yields:
            return options
        hidden = [o for o in options if not self.looks.may_show(menu.outline, o.plan.step, o.form)]
        return hidden or options

    def _best(self, options: list[Option]) -> Option:
        if not (yields := self.yields):
            return self.chance.choice(options)
        promise = {arm: yields.promise(arm) for arm in {option.arm for option in options}}

        def worth(option: Option) -> float:
            doubt = _PER_RANK**option.rank * _PER_MISS ** self._misses_at(option)
            return promise[option.arm] * doubt * self.chance.uniform(0.95, 1)

        return max(options, key=worth)

    def _misses_at(self, option: Option) -> int:
        return self.misses[option.plan.seed_id, option.plan.step]

    def _crowding(self, cell: Cell) -> float:
        quotas = self.quotas
        return quotas.held[cell] + quotas.standing_out[cell] + quotas.offsets[cell]
