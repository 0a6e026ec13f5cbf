"""Imports the libraries that a program begins with, and runs nothing of the user's.

It stops at the user's first statement that is no import, since that may set what a later library
reads. So a process that goes on from here has done the same, in the same order, as a fresh one.
"""

import ast
import sys
import threading
import traceback
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from misstep.replay.functions import find

_STOP = ast.parse("raise GeneratorExit").body
_INSTALLED = {"site-packages", "dist-packages"}


def preload(program: str) -> bool:
    """Whether the process can be forked afterwards."""
    import_path, open_files = [*sys.path], _open_files()
    get_code = SourceFileLoader.get_code
    users: dict[str, str] = {}

    def imports_alone(loader: Any, name: str) -> CodeType | None:
        package = name.partition(".")[0]
        # The first module is the program's, even if that is installed.
        is_programs = package == next(iter(users), name).partition(".")[0]
        if package in sys.stdlib_module_names or (_is_installed(loader.path) and not is_programs):
            return get_code(loader, name)
        users[name] = loader.path
        return _leading_imports(loader.path)

    SourceFileLoader.get_code = imports_alone  # type: ignore[method-assign, assignment]
    try:
        find(program)
    except GeneratorExit as stop:
        files = [frame.filename for frame in traceback.extract_tb(stop.__traceback__)]
        first = next(place for place, file in enumerate(files) if file in users.values())
        if any(map(_is_installed, {*files[first:]} - {*users.values()})):
            # A library that imports a file of the user's is now half imported.
            return False
    except BaseException:
        # A worker meets the error again, and reports it.
        return False
    finally:
        del SourceFileLoader.get_code
    sys.path[:] = import_path
    for name in users:
        sys.modules.pop(name, None)
    # A fork would lack the threads, and share the files.
    return threading.active_count() == 1 and _open_files() == open_files


def _leading_imports(file: str) -> CodeType:
    tree = ast.parse(Path(file).read_bytes(), file)
    for place, statement in enumerate(tree.body):
        is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if not (is_text or isinstance(statement, ast.Import | ast.ImportFrom)):
            tree.body[place:] = _STOP
            break
    return compile(tree, file, "exec")


def _is_installed(file: str) -> bool:
    return not _INSTALLED.isdisjoint(Path(file).parts)


def _open_files() -> int:
    return len([*Path("/proc/self/fd").iterdir()])
