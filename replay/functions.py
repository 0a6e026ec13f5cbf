"""Names the user's functions in the parent, and loads them in a worker."""

import dis
import importlib
import importlib.util
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from misstep.data.blobs import digest
from misstep.data.errors import MisstepError
from misstep.data.media import content_hash
from misstep.data.settings import Source
from misstep.replay.local_modules import local_file, local_modules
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
        if not self.pickled:
            _require_unchanged(self.source)
        found = cloudpickle.loads(self.pickled) if self.pickled else find(self.source.name)
        function = next(filter(None, (runner(found) for runner in runners)), found)
        if not callable(function):
            raise MisstepError(
                f"{self.source.name.rpartition(':')[2]} is a {type(found).__name__}, not a "
                "function. Write a function that takes the question, runs it and returns the "
                "answer, and name that."
            )
        return function


@cache
def _require_unchanged(source: Source) -> None:
    """A worker may start hours after the command did."""
    now = locate(source.name, "program").source
    edited = [source.name] * (now.fingerprint != source.fingerprint) + now.edited_imports(source)
    if edited:
        raise MisstepError(
            f"{edited[0]} was changed while the command ran. Put it back, and the same command "
            "resumes."
        )


def find(target: str) -> Any:
    if in_project := _IN_PROJECT.fullmatch(target):
        project = Project(Path(in_project[1]))
        project.enter()
        return find(project.target(in_project[2]))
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
        source = locate(project.target(graph), role).source
        return Function(source.model_copy(update={"name": f"{project.file}:{graph}"}))
    place, _, name = target.rpartition(":")
    is_module = all(part.isidentifier() for part in place.split("."))
    if not name.isidentifier() or not (place.endswith(".py") or is_module):
        raise MisstepError(f"Name the {role} as FILE.py:FUNCTION, not {target!r}.")
    if not place.endswith(".py"):
        imports = tuple(_imports(file).items()) if (file := local_file(place)) else ()
        return Function(Source(name=target, fingerprint=target, imports=imports))
    path = Path(place).expanduser().resolve()
    try:
        fingerprint = f"{content_hash(path)}:{name}"
    except OSError as error:
        raise MisstepError(f"Cannot read the {role}'s file {path}: {error.strerror}.") from None
    imports = tuple(_imports(path).items())
    return Function(Source(name=f"{path}:{name}", fingerprint=fingerprint, imports=imports))


def _imports(file: Path) -> dict[str, str]:
    """Paths start at the file's folder, so that a project can move."""
    modules = sorted(local_modules(file, place_in_package(file)[0]))
    return {os.path.relpath(module, file.parent): content_hash(module) for module in modules}


def require_parameters(function: UserFunction, role: str, /, *names: str, **named: None) -> None:
    signature = inspect.signature(function)
    try:
        signature.bind(*names, **named)
    except TypeError:
        raise MisstepError(
            f"The {role} must take ({', '.join(names)}), but it takes {signature}."
        ) from None


def wants(function: UserFunction, place: int, *names: str) -> bool:
    """Whether to pass an argument here. A default makes it the user's own, but for these names."""
    return any(
        p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
        and (p.default is p.empty or p.name in names)
        for p in list(inspect.signature(function).parameters.values())[place : place + 1]
    )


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
    used: dict[str, str] = {}
    _add_used(function, used)
    return Source(
        name=_name(function),
        fingerprint=_code_hash(function),
        loadable=False,
        imports=tuple(used.items()),
    )


def _code_hash(function: UserFunction) -> str:
    code = _name(function)
    with suppress(OSError, TypeError):
        code = inspect.getsource(function)
    return digest(code)


def _add_used(function: UserFunction, used: dict[str, str]) -> None:
    """The functions beside it that it calls, as in a notebook, and the modules that it uses."""
    if not inspect.isfunction(function):
        return
    for name, is_imported in _names_in(function.__code__):
        value = ModuleType(name) if is_imported else function.__globals__.get(name)
        if inspect.isfunction(value) and value.__globals__ is function.__globals__:
            if f"{name}()" not in used:
                used[f"{name}()"] = _code_hash(value)
                _add_used(value, used)
        elif inspect.isfunction(value) or inspect.isclass(value) or inspect.ismodule(value):
            module = value.__name__ if inspect.ismodule(value) else value.__module__
            if module != "__main__" and (file := local_file(module)):
                used |= _imports(file)


def _names_in(code: CodeType) -> Iterator[tuple[str, bool]]:
    """Each global that it reads, and each module that it imports."""
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "IMPORT_NAME"):
            yield step.argval, step.opname == "IMPORT_NAME"
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names_in(inner)


def _name(function: UserFunction) -> str:
    return getattr(function, "__name__", type(function).__name__)


def place_in_package(path: Path) -> tuple[Path, list[str]]:
    """The folder that a file is imported from, and the parts of its module's name."""
    # A folder with no __init__.py is a package too, if the file imports from it as one.
    depth = max(map(len, re.findall(rb"(?m)^\s*from\s+(\.+)", path.read_bytes())), default=0)
    root, parts = path.parent, [path.stem]
    while (root / "__init__.py").exists() or len(parts) <= depth:
        root, parts = root.parent, [root.name, *parts]
    return root, parts


@cache
def _import_file(path: Path) -> ModuleType:
    root, parts = place_in_package(path)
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
