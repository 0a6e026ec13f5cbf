"""Reads a `langgraph.json`: where its graphs are, and what they need in order to load."""

import os
import sys
from pathlib import Path

import dotenv
from pydantic import BaseModel, ValidationError

from misstep.data.errors import MisstepError


class _Graph(BaseModel):
    path: str


class _Config(BaseModel):
    graphs: dict[str, str | _Graph]
    dependencies: list[str] = []
    env: str | dict[str, str | int] = {}


class Project:
    def __init__(self, file: Path) -> None:
        self.file = file
        try:
            self._config = _Config.model_validate_json(file.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise MisstepError(f"Cannot read {file}: {error.strerror}.") from None
        except UnicodeError:
            raise MisstepError(f"{file} is not UTF-8 text.") from None
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join(map(str, [*first["loc"][:1], first["msg"]]))
            raise MisstepError(f"{file} is not a langgraph.json. {cause}.") from None

    def choose(self, name: str | None) -> str:
        names = list(self._config.graphs)
        if name in names or (not name and len(names) == 1):
            return name or names[0]
        raise MisstepError(
            f"Name a graph as {self.file.name}:NAME. Its graphs: {', '.join(names) or 'none'}."
        )

    def target(self, name: str) -> str:
        """The graph as `FILE.py:NAME` or `package.module:NAME`."""
        graph = self._config.graphs[name]
        place, _, variable = (graph if isinstance(graph, str) else graph.path).rpartition(":")
        return f"{self.file.parent / place if place.endswith('.py') else place}:{variable}"

    def variables(self) -> dict[str, str]:
        env = self._config.env
        if isinstance(env, str):
            return variables_in(self.file.parent / env)
        return {name: str(value) for name, value in env.items()}

    def import_path(self) -> list[str]:
        folder = self.file.parent
        local = [folder / entry for entry in self._config.dependencies if entry.startswith(".")]
        return [str(root) for each in [folder, *local] for root in (each, each / "src")]

    def enter(self) -> None:
        """The shell's variables win over the project's, as with `load_dotenv()`."""
        os.environ.update(self.variables() | dict(os.environ))
        sys.path[:0] = self.import_path()


def variables_in(file: Path) -> dict[str, str]:
    values = dotenv.main.DotEnv(file, encoding="utf-8-sig", override=False).dict()
    return {name: value for name, value in values.items() if value is not None}
