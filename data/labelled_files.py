"""Reads datasets that lie in files: a Who&When folder, or a `traces.jsonl` by itself."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from misstep.data.errors import MisstepError
from misstep.data.rows import Trace

M = TypeVar("M", bound=BaseModel)


class HistoryEntry(BaseModel):
    content: str | None
    role: str
    name: str | None = None

    @property
    def speaker(self) -> str:
        """The Hand-Crafted subset has it in the role, as in `Orchestrator (thought)`."""
        return self.name or self.role.partition(" (")[0]


class WhoWhenFile(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    question: str
    question_id: str | None = Field(None, alias="question_ID")
    history: list[HistoryEntry]
    mistake_agent: str = Field(min_length=1)
    mistake_step: int
    mistake_mode: str | None = None
    trace_id: str | None = None
    """Only Misstep's exports have one."""

    def is_step(self, entry: HistoryEntry) -> bool:
        """Only our exports mark tool output. In the public files any entry may be labelled."""
        return self.trace_id is None or entry.role == "assistant"

    @model_validator(mode="after")
    def _label_names_a_step(self) -> Self:
        step, count = self.mistake_step, len(self.history)
        if not 0 <= step < count:
            raise ValueError(f"mistake_step is {step}, but the history has {count} entries")
        if not self.is_step(self.history[step]):
            raise ValueError(f"mistake_step is {step}, which is a tool's output")
        return self


def whowhen_files(folder: Path) -> Iterator[tuple[str, WhoWhenFile]]:
    """A folder's files by name, or those of its subfolders where it has none."""
    for path in sorted(folder.glob("[!.]*.json")) or sorted(folder.glob("[!.]*/[!.]*.json")):
        file = _parse(WhoWhenFile, path.read_bytes(), f"{path} is not a Who&When trace")
        yield path.relative_to(folder).as_posix(), file


def trace_rows(path: Path) -> Iterator[Trace]:
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if line.strip():
                yield _parse(Trace, line, f"Line {number} of {path} is not a row of traces.jsonl")


def _parse(model: type[M], content: bytes, complaint: str) -> M:
    try:
        return model.model_validate(json.loads(content))
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        raise MisstepError(f"{complaint}: {cause}.") from error
    except (ValueError, RecursionError) as error:
        raise MisstepError(f"{complaint}: it is not JSON ({error}).") from error
