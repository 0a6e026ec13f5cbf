"""Reads the user's code, without running it, for the modules and files that it needs."""

import ast
import dis
import importlib.util
import io
import pickletools
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from itertools import takewhile
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

import cloudpickle

from misstep.replay.functions import Function

_INSTALLED = {"site-packages", "dist-packages"}


class Needs:
    def __init__(self, import_path: list[str]) -> None:
        self.code: set[Path] = set()
        """The user's own modules."""
        self.roots: set[str] = set()
        """The folders that they are imported from."""
        self.libraries: set[str] = set()
        """The top-level names of the installed packages that they import."""
        self.texts: set[str] = set()
        """Their string constants."""
        self.names: set[str] = set()
        """The annotated fields of their classes, which may be read from the environment."""
        self.import_path = list(import_path)

    def add(self, function: Function) -> None:
        place = function.source.name.rpartition(":")[0]
        if function.pickled:
            self._add_pickled(function.pickled)
        elif place.endswith(".py"):
            file = Path(place)
            packages = list(takewhile(lambda up: (up / "__init__.py").exists(), file.parents))
            self.import_path[:0] = map(str, [file.parent, file.parents[len(packages)]])
            for module in (file, *(package / "__init__.py" for package in packages)):
                self.add_module(module)
        else:
            self._import(place)

    def add_module(self, file: Path) -> None:
        if file in self.code:
            return
        self.code.add(file)
        # The worker reports a module that cannot be read, if the program does import it.
        with suppress(SyntaxError, ValueError):
            for node in _imported_parts(ast.parse(file.read_bytes())):
                self._note(node, file)

    def _note(self, node: ast.AST, file: Path) -> None:
        match node:
            case ast.Import(names=names):
                for alias in names:
                    self._import(alias.name)
            case ast.ImportFrom(module=module, names=names, level=level):
                for alias in names:
                    name = f"{module or ''}.{alias.name}".lstrip(".")
                    if level:
                        self._descend(name.split("."), [str(file.parents[level - 1])])
                    else:
                        self._import(name)
            case ast.Call(func=called, args=[ast.Constant(value=str(name)), *_]):
                if ast.unparse(called).endswith("import_module"):
                    self._import(name)
            case ast.Constant(value=str(text)):
                self.texts.add(text)
            case ast.AnnAssign(target=ast.Name(id=name)):
                self.names.add(name)

    def _add_pickled(self, pickled: bytes) -> None:
        self.texts |= {text for _, text, _ in pickletools.genops(pickled) if isinstance(text, str)}
        watcher = _Watcher(io.BytesIO())
        watcher.modules = set()
        watcher.dump(cloudpickle.loads(pickled))
        for name in watcher.modules - {"__main__"}:
            self._import(name)

    def _import(self, name: str) -> None:
        top, *rest = name.split(".")
        if top in (*sys.stdlib_module_names, "misstep", "__main__", ""):
            return
        # An editable install may be on no path.
        spec = PathFinder.find_spec(top, self.import_path) or importlib.util.find_spec(top)
        places = spec and (spec.submodule_search_locations or filter(None, [spec.origin]))
        folders = [Path(place).parent for place in places or ()]
        if any(_INSTALLED & set(folder.parts) for folder in folders):
            self.libraries.add(top)
        else:
            self.roots.update(map(str, folders))
            self._descend([top, *rest], list(map(str, folders)))

    def _descend(self, parts: list[str], folders: list[str]) -> None:
        for part in parts:
            if not (spec := PathFinder.find_spec(part, folders)):
                return
            if spec.origin:
                self.add_module(Path(spec.origin))
            folders = list(spec.submodule_search_locations or ())


class _Watcher(cloudpickle.Pickler):  # type: ignore[misc]
    """Notes the modules that unpickling or running an object would import."""

    modules: set[str]

    def reducer_override(self, value: object) -> object:
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(value, type | FunctionType):
            self.modules.add(value.__module__ or "")
        elif isinstance(value, CodeType):
            module = ""
            for step in dis.get_instructions(value):
                if step.opname == "IMPORT_NAME":
                    self.modules.add(module := step.argval)
                elif step.opname == "IMPORT_FROM":
                    self.modules.add(f"{module}.{step.argval}")
        return super().reducer_override(value)


def _imported_parts(module: ast.Module) -> Iterator[ast.AST]:
    for statement in module.body:
        match statement:
            case ast.If(test=test) if ast.unparse(test) == "__name__ == '__main__'":
                pass
            case _:
                yield from ast.walk(statement)
