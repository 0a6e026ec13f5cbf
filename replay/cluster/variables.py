"""Chooses the environment variables that a cluster gets: those that the program may read."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from misstep.replay.cluster.needs import Needs
from misstep.replay.projects import variables_in

_PROVIDERS = {"OPENAI", "AZURE", "ANTHROPIC", "GOOGLE", "GEMINI"}


def is_env_file(file: Path) -> bool:
    return "env" in file.name.split(".") and file.suffix != ".py"


def variables_for(needs: Needs, env_files: Iterable[Path], known: dict[str, str]) -> dict[str, str]:
    """A `.env` file is read here, so that its keys reach no other disk."""
    files, libraries = sorted(env_files), needs.libraries()
    if {"dotenv", "pydantic_settings"} & libraries:
        starts = sorted({file.parent for file in needs.code}) or [Path.cwd()]
        files += filter(None, map(_nearest_env_file, starts))
    for file in files:
        known = variables_in(file) | known
    owners = _PROVIDERS | {word for name in libraries for word in name.upper().split("_")}
    fields = needs.fields if "pydantic_settings" in libraries else ()
    named = {*needs.texts, *known, *map(str.upper, fields)}
    # As in "groq/llama-3" or "groq:llama-3".
    routes = tuple(f"{m[1].upper()}_API_" for t in needs.texts if (m := re.match(r"(\w+)[:/]", t)))
    return known | {
        name: value
        for name, value in os.environ.items()
        if name in named or name.split("_")[0] in owners or name.startswith(routes)
    }


def _nearest_env_file(start: Path) -> Path | None:
    return next((up / ".env" for up in (start, *start.parents) if (up / ".env").is_file()), None)
