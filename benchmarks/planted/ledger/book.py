"""The account that the clerk's tools work on. Each run has its own."""

import json
import re
from typing import Literal

Kind = Literal["deposit", "payment"]
REVIEWED_LINES = 8
_SIGNS = {"deposit": 1, "payment": -1}


def entries_in(text: str) -> dict[int, int]:
    """Signed amounts by their number, from a question or from a review."""
    found = re.findall(r"(\d+)\. (deposit|payment) (\d+)", text)
    return {int(number): _SIGNS[kind] * int(amount) for number, kind, amount in found}


def kind_of(amount: float) -> Kind:
    return "payment" if amount < 0 else "deposit"


def listed(entries: dict[int, int]) -> str:
    return "\n".join(f"{n}. {kind_of(amount)} {abs(amount)}" for n, amount in entries.items())


class Book:
    def __init__(self, question: str) -> None:
        self.opening = int(re.findall(r"\d+", question)[0])
        self.lines: dict[int, int] = {}

    @property
    def balance(self) -> int:
        return self.opening + sum(self.lines.values())

    @property
    def status(self) -> str:
        return f"Lines in the book: {len(self.lines)}. The balance is {self.balance}."

    def post_entry(self, kind: Kind, amount: int) -> str:
        """Add the next line to the book."""
        self.lines[len(self.lines) + 1] = _signed(kind, amount)
        return f"Posted. {self.status}"

    def amend_line(self, line: int, kind: Kind, amount: int) -> str:
        """Replace a line of the book."""
        if line not in self.lines:
            raise ValueError(f"there is no line {line}")
        self.lines[line] = _signed(kind, amount)
        return f"Amended. {self.status}"

    def review_book(self) -> str:
        """Show the latest lines of the book."""
        return f"{listed(dict(list(self.lines.items())[-REVIEWED_LINES:]))}\n{self.status}"

    def run(self, name: str, arguments: str) -> str:
        try:
            if name not in TOOLS:
                raise ValueError(f"there is no tool {name}")
            return getattr(self, name)(**json.loads(arguments or "{}"))
        except (TypeError, ValueError) as error:
            return f"Error: {error}. {self.status}"


def _signed(kind: str, amount: object) -> int:
    if kind not in _SIGNS or not isinstance(amount, int):
        raise ValueError("give deposit or payment, and a whole amount")
    return _SIGNS[kind] * amount


_ENTRY = {"kind": {"type": "string", "enum": list(_SIGNS)}, "amount": {"type": "integer"}}
TOOLS = {
    "post_entry": _ENTRY,
    "amend_line": {"line": {"type": "integer"}, **_ENTRY},
    "review_book": {},
}
