"""Read modes.yaml, and look modes up in it."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Literal

import yaml
from pydantic import BaseModel, ConfigDict

CODE = r"[A-Z]+\.\d+"

Need = Literal[
    "image",
    "location",
    "number",
    "tool_call",
    "actions",
    "earlier_step",
    "own_earlier_step",
    "later_step",
    "second_agent",
    "peer_spoke",
]


class Mode(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    code: str
    name: str
    family: str
    """The family's name, such as "Reasoning"."""
    description: str
    boundary: str = ""
    """How to tell it from the modes nearest to it."""
    example: str = ""
    guidance: str = ""
    """How a designer should go about making one."""
    needs: tuple[Need, ...] = ()
    """What a step must have for the mode to occur there."""
    breaks: Literal["arguments", "names", "form"] | None = None
    """The rule that an action of this mode may break. All others hold."""


class Taxonomy(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    version: int
    modes: tuple[Mode, ...]

    @property
    def codes(self) -> tuple[str, ...]:
        return tuple(mode.code for mode in self.modes)

    def mode(self, code: str) -> Mode:
        """The mode with this code, in any case."""
        for mode in self.modes:
            if mode.code == code.strip().upper():
                return mode
        raise ValueError(f"There is no mode {code!r}. Choose from {', '.join(self.codes)}.")

    def with_modes(self, more: Iterable[Mode]) -> "Taxonomy":
        return self.model_copy(update={"modes": (*self.modes, *more)})

    def neighbours(self, mode: Mode) -> tuple[Mode, ...]:
        """The modes that its boundary names."""
        named = re.findall(CODE, mode.boundary)
        return tuple(other for other in self.modes if other.code in named and other != mode)

    def select(self, names: Iterable[str]) -> tuple[str, ...]:
        """The codes that these codes and family prefixes stand for, in the taxonomy's order."""
        chosen: set[str] = set()
        for name in names:
            codes = [code for code in self.codes if name.strip().upper() in (code, prefix(code))]
            if not codes:
                families = dict.fromkeys(map(prefix, self.codes))
                raise ValueError(
                    f"There is no mode or family {name!r}. Choose from the modes "
                    f"{', '.join(self.codes)} or the families {', '.join(families)}."
                )
            chosen.update(codes)
        return tuple(code for code in self.codes if code in chosen)


@cache
def load() -> Taxonomy:
    data = yaml.safe_load(Path(__file__).with_name("modes.yaml").read_text(encoding="utf-8"))
    modes = (Mode(family=data["families"][prefix(m["code"])], **m) for m in data["modes"])
    return Taxonomy(version=data["version"], modes=tuple(modes))


def prefix(code: str) -> str:
    return code.partition(".")[0]
