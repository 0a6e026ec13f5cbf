"""What every adapter and every wire format must do. A file named `*_cases.py` adds its `CASES`."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path


@dataclass(frozen=True)
class Case:
    """A program that answers the simulated model's question, and looks the price up once."""

    built_with: str
    shape: str
    """These two and `api` are the words of the support table in docs/frameworks.md."""
    program: str
    """`module:function` in programs/. It takes (question, task) and uses `logged_price(task)`."""
    agents: str
    """The speaker of each model call, in order."""
    api: str = "Chat Completions"
    tools: tuple[str, ...] = ("price",)
    parallel: bool = False
    model: Callable | None = None
    """Gives the completion for a request, where the simulated model's own roles will not do."""

    def __str__(self):
        return f"{self.program.replace(':', '-')}-{self.api.split()[0]}"


def all_cases():
    files = sorted(Path(__file__).parent.glob("*_cases.py"))
    return [case for file in files for case in import_module(f"contract.{file.stem}").CASES]
