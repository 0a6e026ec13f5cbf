"""Reads a YAML file of the user's own modes."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from misstep.taxonomy.modes import CODE, Mode, load, prefix

_MOST_BYTES = 200_000
_MOST_MODES = 100
_EXAMPLE = "modes:\n  - code: X.1\n    name: Currency mix-up\n    description: Takes euros for USD"


class _Loader(yaml.BaseLoader):
    """Every value stays text, so that a name such as `No` is no boolean."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        found: dict[Hashable, Any] = {}
        for key_node, value in node.value:
            key = str(self.construct_object(key_node)).strip().lower()
            if key in found:
                raise ValueError(f"line {key_node.start_mark.line + 1} gives `{key}` a second time")
            found[key] = self.construct_object(value, deep=True)
        return found


def read_modes(path: Path) -> tuple[Mode, ...]:
    """Raises ValueError with the file's name and the cause."""
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise ValueError(f"a file of modes may have at most {_MOST_BYTES:,} bytes")
        text = yaml.reader.Reader(content).buffer.removesuffix("\0")
        # Text pasted from a web page is spaced with no-break spaces.
        return _modes(yaml.load(text.replace("\xa0", " "), _Loader))
    except OSError as error:
        cause = error.strerror
    except yaml.reader.ReaderError:
        cause = "this is not UTF-8 text. Save the file as UTF-8"
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = (
            f"line {line} is not valid YAML ({error.problem}). "
            "Indent with spaces, and put text that holds a colon in quotes"
        )
    except RecursionError:
        cause = "it is nested too deeply"
    except ValueError as error:
        cause = str(error)
    raise ValueError(f"{path}: {cause}.")


def _modes(data: object) -> tuple[Mode, ...]:
    top = data if isinstance(data, dict) and "code" not in data else {"modes": data}
    entries, families = top.get("modes"), top.get("families") or {}
    entries = [entries] if isinstance(entries, dict) else entries
    if not entries or not isinstance(entries, list) or not isinstance(families, dict):
        raise ValueError(f"it lists no modes. Write them like this:\n{_EXAMPLE}")
    if unknown := top.keys() - {"modes", "families", "version"}:
        raise ValueError(f"`{min(unknown)}` is not a key here. Is its line indented too little?")
    if len(entries) > _MOST_MODES:
        raise ValueError(f"it has {len(entries)} modes, and the most is {_MOST_MODES}")
    taxonomy = load()
    for number, entry in enumerate(entries, 1):
        try:
            mode = _mode(entry, families)
        except ValueError as error:
            raise ValueError(f"in mode {number}, {error}") from None
        for other in taxonomy.modes:
            if other.code == mode.code or other.name.casefold() == mode.name.casefold():
                raise ValueError(
                    f"mode {number} has the code or the name of {other.code}, {other.name}. "
                    "Give it its own"
                )
        taxonomy = taxonomy.with_modes([mode])
    return taxonomy.modes[len(load().modes) :]


def _mode(entry: object, families: dict[str, object]) -> Mode:
    if not isinstance(entry, dict):
        raise ValueError("there is no code, name or description")
    given = {k: " ".join(v.split()) if isinstance(v, str) else v for k, v in entry.items()}
    given = {key: value for key, value in given.items() if value not in ("", "null", "~")}
    code = given["code"].upper() if isinstance(given.get("code"), str) else ""
    if not re.fullmatch(CODE, code, re.ASCII):
        raise ValueError("`code` must be letters, a dot and a number, such as X.1")
    if isinstance(needs := given.get("needs"), str):
        given["needs"] = [need.strip() for need in needs.split(",")]
    built_in = {prefix(mode.code): mode.family for mode in load().modes}
    family = built_in.get(prefix(code)) or families.get(prefix(code).lower()) or "Custom"
    try:
        return Mode.model_validate({"family": family, **given, "code": code})
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the cause.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        problems = {
            "missing": "is missing",
            "extra_forbidden": f"is not a key. The keys are {', '.join(Mode.model_fields)}",
        }
        problem = problems.get(first["type"], f"is wrong: {first['msg']}")
        raise ValueError(f"`{first['loc'][0]}` {problem}") from None
