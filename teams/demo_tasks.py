"""The demo's toy tasks: one lookup and one small sum each."""

import hashlib
from collections.abc import Callable
from itertools import chain, product
from operator import add, mul

from misstep.data.errors import MisstepError
from misstep.data.records import Task
from misstep.teams.demo_shop import GOODS, PRICES, STOCK

# A question's wording, the record that it needs, and what is done with the two numbers.
Kind = tuple[str, dict[str, int], Callable[[int, int], int]]

KINDS: dict[str, list[Kind]] = {
    "autogen": [
        ("What do {n} {item}s cost?", PRICES, mul),
        ("How much are {n} {item}s?", PRICES, mul),
        ("What is the bill for {n} {item}s?", PRICES, mul),
    ],
    "langgraph": [
        ("Add {n} to the {item} stock. How many in stock?", STOCK, add),
        ("The {item} stock rises by {n}. How many in stock?", STOCK, add),
        ("Add ${n} to the {item} price. What is the price?", PRICES, add),
    ],
}


def demo_tasks(count: int) -> list[Task]:
    """The first `count` tasks of a fixed order in which the teams take turns."""
    tasks = list(chain.from_iterable(zip(*map(_team_tasks, KINDS), strict=True)))
    if count > len(tasks):
        raise MisstepError(f"The demo has {len(tasks)} tasks, not {count}. Ask for fewer traces.")
    return tasks[:count]


def _team_tasks(team: str) -> list[Task]:
    answers = {
        wording.format(n=n, item=item): combine(record[item], n)
        for (wording, record, combine), item, n in product(KINDS[team], GOODS, range(2, 10))
    }
    # Ordering by hash mixes the kinds in the same way on every version of Python.
    questions = sorted(answers, key=lambda question: hashlib.sha256(question.encode()).digest())
    return [
        Task(id=f"{team}-{place}", question=q, answer=str(answers[q]), fields={"team": team})
        for place, q in enumerate(questions)
    ]
