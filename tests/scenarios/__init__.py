"""For each mode, a program on a real framework that fails that way. Its model is simulated.

Each file here has a list named `SCENARIOS`.
"""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module


@dataclass(frozen=True)
class Scenario:
    mode: str
    setting: str
    """A sentence for the manual: the framework, the team, and what the agent had been shown."""
    program: str
    """FILE.py:FUNCTION, in tests/programs."""
    question: str
    answer: str
    check: Callable
    """Asserts, of the trace, what is particular to the mode."""
    model: Callable | None = None
    """From a request to a completion, where the simulated model's own roles will not do."""
    fields: dict = field(default_factory=dict)


def scenarios():
    files = [import_module(f"{__name__}.{file.name}") for file in pkgutil.iter_modules(__path__)]
    return [scenario for file in files for scenario in file.SCENARIOS]
