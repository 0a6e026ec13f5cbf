"""Names the user's functions in the parent, and loads them in a worker."""

import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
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

UserFunction = Callable[..., Any]


@dataclass(frozen=True)
class Function:
    source: Source
    pickled: bytes | None = None

    def load(self) -> UserFunction:
        if self.pickled:
            function: UserFunction = cloudpickle.loads(self.pickled)
            return function
        place, _, name = self.source.name.rpartition(":")
        module = (
            _import_file(Path(place)) if place.endswith(".py") else importlib.import_module(place)
        )
        found = getattr(module, name, None)
        if found is not None and not callable(found):
            raise MisstepError(
                f"{name} is a {type(found).__name__}, not a function. Write a function that takes "
                "the question, runs it and returns the answer, and name that."
            )
        if found is None:
            own = inspect.getmembers(module, inspect.isfunction)
            names = ", ".join(n for n, f in own if f.__module__ == module.__name__) or "none"
            raise MisstepError(f"{place} has no function {name!r}. Its functions: {names}.")
        return found  # type: ignore[no-any-return]


def locate(target: str | UserFunction, role: str) -> Function:
    """Take `FILE.py:FUNCTION`, `package.module:FUNCTION` or a function, without running any."""
    if not isinstance(target, str):
        return _from_object(target, role)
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
    root, parts = path.parent, [path.stem]
    while (root / "__init__.py").exists():
        root, parts = root.parent, [root.name, *parts]
    sys.path[:0] = [str(path.parent), str(root)]
    name = ".".join(parts)
    if taken := sys.modules.get(name):
        if getattr(taken, "__file__", None) == str(path):
            return taken
        name = f"user_{name}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
