"""What a run folder remembers about how it was made."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Literal

from misstep.data.records import Record
from misstep.taxonomy import Mode, Taxonomy, load

ToolNames = tuple[str, ...]
Protocol = Literal["certified", "published"]


def parse_names(names: str | Iterable[str]) -> tuple[str, ...]:
    listed = names.split(",") if isinstance(names, str) else names
    return tuple(sorted({name.strip() for name in listed} - {""}))


class Gate(Record):
    """Which tools may run in a fork or a replay. `all` stands for every tool."""

    run: ToolNames | None = None
    """None until the user has said."""
    pure: ToolNames = ()

    @property
    def open(self) -> bool:
        return "all" in (self.run or ())

    def allows(self, tool: str) -> bool:
        return self.open or tool in (self.run or ())

    def is_pure(self, tool: str) -> bool:
        return "all" in self.pure or tool in self.pure


class Isolation(IntEnum):
    """How far apart runs must be kept so that none sees another's state."""

    SIDE_BY_SIDE = 0
    ONE_PER_PROCESS = 1
    ONE_AT_A_TIME = 2


class Source(Record):
    """Where a function is, and a fingerprint by which a change to it is noticed."""

    name: str
    fingerprint: str
    loadable: bool = True
    """False for a function that was handed over as an object, as from a notebook."""
    imports: tuple[tuple[str, str], ...] = ()
    """The user's own modules that it imports, directly or not, each with its content's hash."""

    def edited_imports(self, earlier: "Source") -> list[str]:
        known = dict(earlier.imports)
        return [name for name, content in self.imports if known.get(name, content) != content]


class Limits(Record):
    """On all that a run folder has spent."""

    budget: float | None = None
    max_tokens: int | None = None
    max_calls: int | None = None

    @property
    def any(self) -> bool:
        return bool(self.budget or self.max_tokens or self.max_calls)


class Settings(Record):
    program: Source
    grader: Source
    environment: Source | None = None
    model: str | None = None
    judge_model: str | None = None
    gate: Gate = Gate()
    not_agents: tuple[str, ...] = ("user",)
    grader_fields: tuple[str, ...] = ()
    isolation: Isolation = Isolation.SIDE_BY_SIDE
    environment_tried: bool = False
    """Until a seed has shown whether the environment keeps runs apart, they go one at a time."""
    hash_seed: int = 0
    protocol: Protocol = "certified"
    injector: Source | None = None
    injector_modes: tuple[str, ...] = ()
    """The writer that `generate` last used, and the modes that it was asked for."""
    user_modes: tuple[Mode, ...] = ()
    limits: Limits = Limits()
    prices: dict[str, tuple[float, ...]] = {}
    """The user's own, by model."""

    @property
    def grades_state(self) -> bool:
        """Whether the grader sees the environment, so that one answer can be right or wrong."""
        return bool(self.environment) and self.grader.name not in ("match", "choice", "tests")

    @property
    def grades_answer_text(self) -> bool:
        """Whether the values that an answer states are what is graded, not its code or a state."""
        return not self.grades_state and self.grader.name != "tests"

    @property
    def taxonomy(self) -> Taxonomy:
        return load().with_modes(self.user_modes)
