"""The user's own modes: those of a file, with those that a run folder already has."""

import os
from pathlib import Path

from misstep import taxonomy
from misstep.data.errors import MisstepError
from misstep.data.settings import Settings
from misstep.taxonomy import Mode


def user_modes(
    mode_file: str | os.PathLike[str] | None, stored: Settings | None
) -> tuple[Mode, ...]:
    try:
        given = () if mode_file is None else taxonomy.read_modes(Path(mode_file))
    except ValueError as error:
        raise MisstepError(str(error)) from None
    kept = stored.user_modes if stored else ()
    return tuple({mode.code: mode for mode in (*kept, *given)}.values())
