"""What the simulated teams have in common: how prone a task is to slips, and a step's record."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
HABIT_SHARE = 0.1
HABIT_CHANCE = 0.6
_NUMBER = re.compile(r"(?<![\w.])-?\d{1,15}(?:,\d{3}){0,4}(?:\.\d{1,6})?")


@dataclass(frozen=True)
class Step:
    """One reply. Only `text` and `call` reach the program; the rest is for the log."""

    place: int
    """How far the task had got, which is comparable between runs of different lengths."""
    text: str = ""
    call: tuple[str, str] | None = None
    """A tool's name and its arguments as JSON."""
    slip: bool = False
    recovery: bool = False


@dataclass(frozen=True)
class Proneness:
    rate: float
    habit: int | None
    """The place at which an agent tends to make the same slip."""
    question: str

    @classmethod
    def of(cls, question: str, mean_rate: float, places: Sequence[int]) -> "Proneness":
        fixed = random.Random(question)
        rate = fixed.uniform(0, 2 * mean_rate)
        has_habit = mean_rate > 0 and fixed.random() < HABIT_SHARE
        return cls(rate, fixed.choice(places) if has_habit else None, question)

    def slip(self, place: int, chance: random.Random) -> random.Random | None:
        """If the agent slips now, the dice that shape the slip. A habit's always fall alike."""
        if place == self.habit and chance.random() < HABIT_CHANCE:
            return random.Random(f"habit {self.question}")
        return chance if chance.random() < self.rate else None


@dataclass(frozen=True)
class Team:
    name: str
    task: Callable[[random.Random], tuple[str, str]]
    """A question and its answer."""
    act: Callable[[list[Json], float, random.Random], Step]
    """The model: from a request's messages and the mean slip rate to a reply."""
    standing: Callable[[str, Sequence[Step]], Iterator[frozenset[int]]]
    """After each step, the steps whose errors are uncorrected; at the end, those in the answer."""
    grader: str = "match"

    @property
    def folder(self) -> str:
        """A variant, such as `strict-relay`, has the same program and other tasks."""
        return self.name.rpartition("-")[2]

    def tasks(self, count: int) -> list[Json]:
        made = (self.task(random.Random(f"{self.name} {number}")) for number in range(count))
        return [
            {"id": f"{self.name}-{number}", "question": question, "answer": answer}
            for number, (question, answer) in enumerate(made)
        ]


def last_number(text: str) -> float | None:
    found = _NUMBER.findall(text)
    return float(found[-1].replace(",", "")) if found else None


def shown(value: float) -> str:
    return f"{value:.15g}"


def miscount(value: float, dice: random.Random) -> float:
    """A slip of the pen: a near miss, a lost carry, or two digits swapped."""
    digits = str(abs(int(value)))
    at = dice.randrange(max(1, len(digits) - 1))
    swapped = int(digits[:at] + digits[at : at + 2][::-1] + digits[at + 2 :])
    misses = [round(value + by, 2) for by in (-1, 1, -2, 2, -10, 10, -10, 10, -100, 100)]
    misses += [swapped] * 3
    return dice.choice([miss for miss in misses if miss != value and (miss > 0 or value <= 0)])
