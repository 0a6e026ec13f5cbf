"""Reads the user's code, without running it, for the modules and files that it needs."""

import ast
import dis
import io
import pickletools
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

import cloudpickle

from misstep.replay.functions import Function, place_in_package
from misstep.replay.local_modules import local_file, local_modules


class Needs:
    def __init__(self, project_path: Iterable[str] = ()) -> None:
        self.code: set[Path] = set()
        """The user's own modules."""
        self.texts: set[str] = set()
        """Their string constants."""
        self.fields: set[str] = set()
        """The annotated fields of their classes, which may be read from the environment."""
        self._imported: set[str] = set()
        self._project_path = [Path(entry).resolve() for entry in project_path]

    def libraries(self) -> set[str]:
        """The top-level names of the other packages that the code imports."""
        roots = {*self.roots(), *(file.parent for file in self.code)}
        own = {
            file.relative_to(root).parts[0].removesuffix(".py")
            for file in self.code
            for root in roots.intersection(file.parents)
        }
        tops = {name.partition(".")[0] for name in self._imported}
        return tops - own - sys.stdlib_module_names - {"misstep"}

    def roots(self) -> list[Path]:
        """The entries of the import path that hold the user's modules."""
        path = [*self._project_path, *(Path(entry).resolve() for entry in [*sys.path, ""])]
        above = {folder for file in self.code for folder in file.parents}
        return [root for root in dict.fromkeys(path) if root in above]

    def add(self, function: Function) -> None:
        place = function.source.name.rpartition(":")[0]
        if function.pickled:
            self._add_pickled(function.pickled)
        elif place.endswith(".py"):
            self.add_file(Path(place).resolve())
        else:
            self._add_named(place)

    def add_file(self, file: Path) -> None:
        roots = [place_in_package(file)[0], *self._project_path]
        new = {file}.union(*(local_modules(file, root) for root in roots)) - self.code
        self.code |= new
        for module in new:
            # The worker says what is wrong with a module, if the program does import it.
            with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
                for node in _run_on_import(ast.parse(module.read_bytes())):
                    self._note(node)

    def _add_named(self, module: str) -> None:
        self._imported.add(module)
        parts = module.split(".")
        in_project = (root.joinpath(*parts).with_suffix(".py") for root in self._project_path)
        if file := next(filter(Path.is_file, in_project), None) or local_file(module):
            self.add_file(file)

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Import(names=names):
                self._imported.update(alias.name for alias in names)
            case ast.ImportFrom(module=str(module), level=0):
                self._imported.add(module)
            case ast.Call(func=called, args=[ast.Constant(value=str(name)), *_]):
                if ast.unparse(called).endswith("import_module") and name[:1].isidentifier():
                    self._add_named(name)
            case ast.Constant(value=str(text)):
                self.texts.add(text)
            case ast.AnnAssign(target=ast.Name(id=name)):
                self.fields.add(name)

    def _add_pickled(self, pickled: bytes) -> None:
        self.texts |= {text for _, text, _ in pickletools.genops(pickled) if isinstance(text, str)}
        watcher = _Watcher(io.BytesIO())
        watcher.modules = set()
        watcher.dump(cloudpickle.loads(pickled))
        for name in watcher.modules - {"__main__", ""}:
            self._add_named(name)


class _Watcher(cloudpickle.Pickler):  # type: ignore[misc]
    """Notes the modules that unpickling or running an object would import."""

    modules: set[str]

    def reducer_override(self, value: object) -> object:
        reduced = super().reducer_override(value)
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(value, type | FunctionType) and reduced is NotImplemented:
            self.modules.add(value.__module__ or "")
        elif isinstance(value, CodeType):
            module = ""
            for step in dis.get_instructions(value):
                if step.opname == "IMPORT_NAME":
                    self.modules.add(module := step.argval)
                elif step.opname == "IMPORT_FROM":
                    self.modules.add(f"{module}.{step.argval}")
        return reduced


def _run_on_import(module: ast.Module) -> Iterator[ast.AST]:
    for statement in module.body:
        is_script = isinstance(statement, ast.If) and "'__main__'" in ast.unparse(statement.test)
        yield from () if is_script else ast.walk(statement)
