"""Finds the user's own modules that a file imports, by reading it. Nothing is run."""

import ast
import sys
import sysconfig
import warnings
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()


def local_modules(file: Path, root: Path) -> set[Path]:
    """With the file itself. `root` holds its top package. Installed packages are left out."""
    roots = _search_path(root, file.parent)
    packages = [above / "__init__.py" for above in file.parents if root in above.parents]
    found: set[Path] = set()
    waiting = [file, *filter(Path.is_file, packages)]
    while waiting:
        if (module := waiting.pop()) not in found and _is_local(module):
            found.add(module)
            waiting += _imported_by(module, roots)
    return found


def local_file(module: str) -> Path | None:
    return _file_of(module.split("."), _search_path())


def _search_path(*first: Path) -> list[Path]:
    folders = [*first, *(Path(entry).resolve() for entry in [*sys.path, ""])]
    return list(filter(_is_local, folders))


def _is_local(path: Path) -> bool:
    is_installed = {"site-packages", "dist-packages"}.intersection(path.parts)
    return not is_installed and not path.is_relative_to(_STANDARD_LIBRARY)


def _imported_by(file: Path, roots: Sequence[Path]) -> Iterator[Path]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError):
        # If it is ever imported, the worker says what is wrong with it.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names, within = [alias.name for alias in node.names], roots
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module or '__init__'}.{alias.name}" for alias in node.names]
            names += [alias.name for alias in node.names if not node.module]
            within = file.parents[node.level - 1 : node.level] if node.level else roots
        else:
            continue
        for name in names:
            packages = accumulate([part] for part in name.split("."))
            yield from filter(None, (_file_of(parts, within) for parts in packages))


def _file_of(parts: list[str], roots: Sequence[Path]) -> Path | None:
    # A newer Misstep is no change to the program.
    places = [] if parts[0] == "misstep" else [root.joinpath(*parts) for root in roots]
    files = (file for at in places for file in (at / "__init__.py", at.with_suffix(".py")))
    return next(filter(Path.is_file, files), None)
