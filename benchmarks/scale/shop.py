"""Any number of distinct tasks for program.py."""

from pathlib import Path

from programs.catalogue import PRICES

PROGRAM = f"{Path(__file__).with_name('program.py')}:solve"


def tasks(count: int) -> list[dict[str, str]]:
    stock = list(PRICES.items())
    orders = [(7 + place // len(stock), *stock[place % len(stock)]) for place in range(count)]
    return [
        {
            "id": f"task-{place}",
            "question": f"How much do {number} {item}s cost? One {item} costs {price} cents.",
            "answer": str(number * price),
        }
        for place, (number, item, price) in enumerate(orders)
    ]
