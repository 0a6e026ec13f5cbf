"""The tool loop's tasks, its simulated model, and the errors that stand after each step."""

import json
import random
import re
from collections.abc import Iterator, Sequence

from ..simulation import Json, Proneness, Step, Team, last_number, miscount, shown
from .book import Book, entries_in, kind_of, listed

_ENTRIES = 29
_REVIEW_CHANCE = 0.08
_CLOSING_REVIEW_CHANCE = 0.5
_NOTICE_CHANCE = 0.8
_WRONG_KIND_SHARE = 0.2


def task(dice: random.Random) -> tuple[str, str]:
    opening = dice.randint(6000, 9000)
    amounts = [size * dice.choice((1, -1)) for size in dice.sample(range(31, 480), _ENTRIES)]
    question = (
        f"An account opens with a balance of {opening}. Post these entries.\n"
        f"{listed(dict(enumerate(amounts, 1)))}\nWhat is the closing balance?"
    )
    return question, str(opening + sum(amounts))


def act(messages: list[Json], mean_rate: float, chance: random.Random) -> Step:
    question = messages[1]["content"]
    entries = entries_in(question)
    result = messages[-1]["content"] if messages[-1]["role"] == "tool" else Book(question).status
    place = int(re.findall(r"Lines in the book: (\d+)", result)[-1])
    proneness = Proneness.of(question, mean_rate, range(len(entries)))

    def write(tool: str, number: int, **line: int) -> Step:
        amount = entries.get(number, 0)
        # Amending, the clerk has the line under its nose, and is free of its habit.
        if dice := proneness.slip(-1 if line else place, chance):
            is_wrong_kind = amount and dice.random() < _WRONG_KIND_SHARE
            size = int(miscount(abs(amount), dice))
            amount = -amount if is_wrong_kind else size if amount >= 0 else -size
        arguments = json.dumps({**line, "kind": kind_of(amount), "amount": abs(amount)})
        return Step(place, "", (tool, arguments), slip=bool(dice), recovery=bool(line) and not dice)

    for number, amount in entries_in(result).items():
        if amount != entries.get(number, 0) and chance.random() < _NOTICE_CHANCE:
            return write("amend_line", number, line=number)
    is_done = place >= len(entries)
    review_chance = _CLOSING_REVIEW_CHANCE if is_done else _REVIEW_CHANCE
    if result.startswith(("Posted", "Amended")) and chance.random() < review_chance:
        return Step(place, call=("review_book", "{}"))
    if not is_done:
        return write("post_entry", place + 1)
    balance = last_number(result) or 0
    if dice := proneness.slip(place, chance):
        balance = miscount(balance, dice)
    return Step(place, f"The closing balance is {shown(balance)}.", slip=bool(dice))


def standing(question: str, steps: Sequence[Step]) -> Iterator[frozenset[int]]:
    book, entries = Book(question), entries_in(question)
    written_at: dict[int, int] = {}
    for index, step in enumerate(steps):
        before = dict(book.lines)
        if step.call:
            book.run(*step.call)
        for number, amount in book.lines.items() - before.items():
            # A failed repair of a wrong line is a new error in the old one's place.
            written_at[number] = index
            if amount == entries.get(number, 0):
                del written_at[number]
        errors = frozenset(written_at.values())
        is_sound = len(book.lines) >= len(entries) and last_number(step.text) == book.balance
        yield errors if step.call or is_sound else errors | {index}


TEAM = Team("ledger", task, act, standing)
