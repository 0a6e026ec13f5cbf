"""The relay's tasks, its simulated model, and the errors that stand after each step."""

import operator
import random
import re
from collections.abc import Iterator, Sequence
from functools import partial

from ..simulation import Json, Proneness, Step, Team, last_number, miscount, shown
from .roles import ROLES, STOP

_DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]
_GOODS = ["crates", "barrels", "sacks", "pallets", "boxes", "drums"]
_EVENTS = {
    "+": "it receives {} more",
    "-": "it ships {}",
    "*": "its stock grows to {} times the size",
    "/": "its stock is split into {} equal lots and it keeps one",
}
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_NAMES = list(ROLES)
_DAY_AT = {_NAMES.index(f"{day.lower()}_clerk"): number for number, day in enumerate(_DAYS)}
_AUDITED = "An audited depot"
_REPORTER = len(_NAMES) - 1


def task(dice: random.Random, depot: str = "A depot") -> tuple[str, str]:
    count, goods = dice.randint(120, 480), dice.choice(_GOODS)
    sentences = [f"{depot} starts the week with {count} {goods}."]
    signs = dice.sample(["+", "-", "*", dice.choice("+-"), dice.choice("*//")], 5)
    for day, sign in zip(_DAYS, signs, strict=True):
        divisors = [number for number in range(2, 6) if count % number == 0]
        if (sign == "/" and not divisors) or (sign == "-" and count < 60):
            sign = "+"
        choices = {"+": range(23, 190), "-": range(13, count // 2), "*": range(3, 8), "/": divisors}
        amount = dice.choice(choices[sign])
        count = int(_OPERATIONS[sign](count, amount))
        sentences.append(f"On {day} {_EVENTS[sign].format(amount)}.")
    return " ".join([*sentences, f"How many {goods} does it have after Friday?"]), str(count)


class Week:
    """What a question says."""

    def __init__(self, question: str) -> None:
        opening, *days, _ = question.split(". ")
        self.start, self.goods = float(opening.split()[-2]), opening.split()[-1]
        self.events = [
            (sign, int(found[1]))
            for day in days
            for sign, event in _EVENTS.items()
            if (found := re.search(event.format(r"(\d+)"), day))
        ]

    def handed_on(self, count: float, place: int) -> float:
        """What a faultless agent at this place makes of the count that it is given."""
        if place not in _DAY_AT:
            return count
        sign, amount = self.events[_DAY_AT[place]]
        return round(_OPERATIONS[sign](count, amount), 2)

    def truth(self, place: int) -> float:
        return self.handed_on(self.truth(place - 1), place) if place >= 0 else self.start

    def count_in(self, texts: Sequence[str]) -> float:
        stated = (last_number(text) for text in reversed(texts))
        return next((count for count in stated if count is not None), self.start)


def act(messages: list[Json], mean_rate: float, chance: random.Random) -> Step:
    system, question, *said = (message["content"] for message in messages)
    place = _NAMES.index(system.split(".")[0].removeprefix("You are the "))
    week = Week(question)
    given, truth = week.count_in(said), week.truth(place)
    count = week.handed_on(given, place)
    is_review = place not in _DAY_AT and place != _REPORTER
    caught = _catch_chance(abs(count - truth) / truth, question.startswith(_AUDITED))
    recovery = is_review and count != truth and chance.random() < caught
    dice = Proneness.of(question, mean_rate, list(_DAY_AT)).slip(place, chance)
    if recovery:
        count, dice = truth, None
    elif dice:
        count = miscount(count, dice)
    result = f"{shown(count)} {week.goods}"
    if place == _REPORTER:
        text = f"The final answer is {result}. {STOP}"
    elif not is_review:
        sign, amount = week.events[_DAY_AT[place]]
        text = (
            f"On {_DAYS[_DAY_AT[place]]} {_EVENTS[sign].format(amount)}. "
            f"{shown(given)} {sign} {amount} = {shown(count)}, so the depot has {result}."
        )
    elif count == given:
        text = f"I checked the work so far, and it is correct. The depot has {result}."
    else:
        text = f"I checked the work so far, and {shown(given)} is wrong. The depot has {result}."
    return Step(place, text, slip=bool(dice), recovery=recovery)


def _catch_chance(error: float, is_strict: bool) -> float:
    """From the smallest error up to one of a quarter, or a tenth for a strict reviewer."""
    return 0.5 + 0.45 * min(1, 10 * error) if is_strict else 0.25 + 0.55 * min(1, 4 * error)


def standing(question: str, steps: Sequence[Step]) -> Iterator[frozenset[int]]:
    week, errors = Week(question), frozenset[int]()
    texts = [step.text for step in steps]
    for place in range(len(steps)):
        given, count = week.count_in(texts[:place]), week.count_in(texts[: place + 1])
        is_last = place == len(steps) - 1
        is_no_answer = is_last and (place < _REPORTER or last_number(texts[place]) is None)
        if count == week.truth(place):
            errors = frozenset()
        elif count != week.handed_on(given, place):
            errors |= {place}
        yield errors | {place} if is_no_answer else errors


TEAM = Team("relay", task, act, standing)
STRICT = Team("strict-relay", partial(task, depot=_AUDITED), act, standing)
