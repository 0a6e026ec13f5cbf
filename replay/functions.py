"""Names the user's functions in the parent, and loads them in a worker."""

import hashlib
import importlib
import importlib.util
import inspect
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from misstep.data.blobs import digest
from misstep.data.errors import MisstepError
from misstep.data.settings import Source
from misstep.replay.projects import Project

UserFunction = Callable[..., Any]
Runner = Callable[[object], UserFunction | None]
"""Makes a program of a framework's own object, such as a graph. Gives None for all else."""

RUNNERS: list[Runner] = []
_IN_PROJECT = re.compile(r"(.+\.json)(?::(.+))?")


@dataclass(frozen=True)
class Function:
    source: Source
    pickled: bytes | None = None

    def load(self, runners: Iterable[Runner] = ()) -> UserFunction:
        found = cloudpickle.loads(self.pickled) if self.pickled else _find(self.source.name)
        function = next(filter(None, (runner(found) for runner in runners)), found)
        if not callable(function):
            raise MisstepError(
                f"{self.source.name.rpartition(':')[2]} is a {type(found).__name__}, not a "
                "function. Write a function that takes the question, runs it and returns the "
                "answer, and name that."
            )
        return function


def _find(target: str) -> Any:
    if in_project := _IN_PROJECT.fullmatch(target):
        project = Project(Path(in_project[1]))
        project.enter()
        return _find(project.target(in_project[2]))
    place, _, name = target.rpartition(":")
    is_file = place.endswith(".py")
    module = _import_file(Path(place).resolve()) if is_file else importlib.import_module(place)
    if (found := getattr(module, name, None)) is None:
        own = inspect.getmembers(module, inspect.isfunction)
        names = ", ".join(n for n, f in own if f.__module__ == module.__name__) or "none"
        raise MisstepError(f"{place} has no function {name!r}. Its functions: {names}.")
    return found


def locate(target: str | UserFunction, role: str) -> Function:
    """Take `FILE.py:FUNCTION`, `package.module:FUNCTION`, `langgraph.json:NAME` or a function.

    None of them is run.
    """
    if not isinstance(target, str):
        return _from_object(target, role)
    if role == "program" and (in_project := _IN_PROJECT.fullmatch(target)):
        project = Project(Path(in_project[1]).expanduser().resolve())
        graph = project.choose(in_project[2])
        fingerprint = locate(project.target(graph), role).source.fingerprint
        return Function(Source(name=f"{project.file}:{graph}", fingerprint=fingerprint))
    place, _, name = target.rpartition(":")
    is_module = all(part.isidentifier() for part in place.split("."))
    if not name.isidentifier() or not (place.endswith(".py") or is_module):
        raise MisstepError(f"Name the {role} as FILE.py:FUNCTION, not {target!r}.")
    if not place.endswith(".py"):
        return Function(Source(name=target, fingerprint=target))
    path = Path(place).expanduser().resolve()
    try:
        content = path.read_bytes()
    except OSError as error:
        raise MisstepError(f"Cannot read the {role}'s file {path}: {error.strerror}.") from None
    fingerprint = f"{hashlib.sha256(content).hexdigest()[:24]}:{name}"
    return Function(Source(name=f"{path}:{name}", fingerprint=fingerprint))


def require_parameters(function: UserFunction, role: str, /, *names: str, **named: None) -> None:
    signature = inspect.signature(function)
    try:
        signature.bind(*names, **named)
    except TypeError:
        raise MisstepError(
            f"The {role} must take ({', '.join(names)}), but it takes {signature}."
        ) from None


def _from_object(function: UserFunction, role: str) -> Function:
    name = _name(function)
    module = sys.modules.get(getattr(function, "__module__", ""))
    file = getattr(module, "__file__", None)
    if (
        module
        and file
        and module.__name__ != "__main__"
        and getattr(module, name, None) is function
    ):
        return locate(f"{file}:{name}", role)
    try:
        pickled = cloudpickle.dumps(function)
    except Exception as error:
        raise MisstepError(
            f"The {role} cannot be sent to a worker process ({error}). Build its clients inside "
            "the function, or put it in a file and name it as FILE.py:FUNCTION."
        ) from error
    return Function(source_of(function), pickled)


def source_of(function: UserFunction) -> Source:
    """For a function that was handed over as an object."""
    name = code = _name(function)
    with suppress(OSError, TypeError):
        code = inspect.getsource(function)
    return Source(name=name, fingerprint=digest(code), loadable=False)


def _name(function: UserFunction) -> str:
    return getattr(function, "__name__", type(function).__name__)


@cache
def _import_file(path: Path) -> ModuleType:
    # A folder with no __init__.py is a package too, if the file imports from it as one.
    depth = max(map(len, re.findall(rb"(?m)^\s*from\s+(\.+)", path.read_bytes())), default=0)
    root, parts = path.parent, [path.stem]
    while (root / "__init__.py").exists() or len(parts) <= depth:
        root, parts = root.parent, [root.name, *parts]
    sys.path.insert(0, str(root))
    name = ".".join(parts).removesuffix(".__init__")
    is_importable = len(parts) > 1 and _package_is(parts[0], root)
    if is_importable and not (root / parts[0] / "__init__.py").exists():
        # Now, or one of its modules that has the same name would hide it.
        importlib.import_module(parts[0])
    sys.path.insert(1, str(path.parent))
    if is_importable:
        return importlib.import_module(name)
    if taken := sys.modules.get(name):
        if getattr(taken, "__file__", None) == str(path):
            return taken
        name = f"user_{name}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _package_is(name: str, root: Path) -> bool:
    """Whether importing this name gives the folder of that name in `root`."""
    spec = None if "." in name else importlib.util.find_spec(name)
    return bool(spec and str(root / name) in (spec.submodule_search_locations or ()))
