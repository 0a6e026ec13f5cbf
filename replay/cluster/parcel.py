"""What a node needs in order to run the user's program, and where it will lie there."""

import os
import secrets
import socket
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from importlib.metadata import packages_distributions
from pathlib import Path

from misstep.data.blobs import digest
from misstep.data.errors import MisstepError
from misstep.models.quiet import QUIET
from misstep.replay.cluster.host import Layout, versions
from misstep.replay.cluster.needs import Needs
from misstep.replay.cluster.variables import is_env_file, variables_for
from misstep.replay.functions import Function
from misstep.replay.jobs import Setup
from misstep.replay.projects import Project

_MOST_MEGABYTES = 200
# Messages between the parent and a worker are made with these.
_OURS = ("cloudpickle", "pydantic")
_NEVER_INSIDE = ("run.db", "pyvenv.cfg", "conda-meta")


@dataclass(frozen=True)
class Parcel:
    layout: Layout
    setup: Setup
    """With the paths of a node."""
    files: dict[str, tuple[bytes, int]]
    """The content and the permissions, by the path on this machine."""
    variables: dict[str, str]
    versions: dict[str, str | None]


def pack(
    setup: Setup, others: Iterable[Function], run_folder: Path, extra: Iterable[str], hash_seed: int
) -> Parcel:
    needs, program, known = Needs(), setup.program, dict[str, str]()
    place, _, graph = program.source.name.rpartition(":")
    if place.endswith(".json"):
        # The file may hold keys, so it stays here.
        project = Project(Path(place))
        program, known = _named(program, project.target(graph)), project.variables()
        needs = Needs(project.import_path())
    graders = [] if isinstance(setup.grader, str) else [setup.grader]
    for function in (program, *graders, *others):
        needs.add(function)
    data = {file for name in extra for file in _listed(name)}
    for file in data:
        if file.suffix == ".py":
            needs.add_file(file)
    data |= set(_mentioned(needs))
    env_files = set(filter(is_env_file, data))

    # The same on each node and after a resume, since a paid reply may name a media file's path.
    name = digest(f"{socket.gethostname()} {os.getuid()} {run_folder.resolve()}")
    layout = Layout(Path("/tmp", f"misstep-{name}"), secrets.token_hex(4), str(Path.cwd()))
    owners = packages_distributions()
    return Parcel(
        layout,
        replace(
            setup,
            program=moved(program, layout),
            grader=moved(graders[0], layout) if graders else setup.grader,
            import_path=[layout.place(str(root)) for root in needs.roots()],
        ),
        _read(needs.code | (data - env_files)),
        QUIET | variables_for(needs, env_files, known) | {"PYTHONHASHSEED": str(hash_seed)},
        versions([*_OURS, *(one for top in needs.libraries() for one in owners.get(top, ()))]),
    )


def moved(function: Function, layout: Layout) -> Function:
    name = function.source.name
    return _named(function, layout.place(name)) if name.startswith("/") else function


def _named(function: Function, name: str) -> Function:
    place, _, variable = name.rpartition(":")
    source = function.source.model_copy(update={"name": f"{os.path.normpath(place)}:{variable}"})
    return replace(function, source=source)


def _listed(name: str) -> Iterator[Path]:
    path = Path(os.path.abspath(Path(name).expanduser()))  # noqa: PTH100
    if not path.exists():
        raise MisstepError(f"--ray-files names {path}, which does not exist.")
    if any(map(_stays, [path, *path.parents])):
        raise MisstepError(f"{path} is part of a run folder or of a Python environment.")
    if path.is_file():
        yield path
    for folder, folders, files in os.walk(path):
        shown = (Path(folder, one) for one in folders if not one.startswith((".", "__pycache__")))
        folders[:] = [one.name for one in shown if not _stays(one)]
        yield from (Path(folder, file) for file in files if not file.startswith("."))


def _mentioned(needs: Needs) -> Iterator[Path]:
    """The files that strings in the code lead to, as in `HERE / "prompts" / "system.txt"`."""
    texts = [text for text in needs.texts if text.isprintable() and not text.startswith("/")]
    starts = {Path.cwd(), *needs.roots(), *(file.parent for file in needs.code)}
    folders = set(starts)
    for _ in range(4):
        paths = {Path(os.path.normpath(folder / text)) for folder in folders for text in texts}
        # Unlike Path's, these do not raise where a text is too long to be a name.
        files = set(filter(os.path.isfile, paths))
        yield from (file for file in files if not any(map(_stays, file.parents)))
        folders = {p for p in filter(os.path.isdir, paths) if p not in starts}


def _stays(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in _NEVER_INSIDE)  # noqa: PTH110


def _read(files: set[Path]) -> dict[str, tuple[bytes, int]]:
    try:
        sizes = {file: file.stat().st_size for file in files}
        if sum(sizes.values()) > _MOST_MEGABYTES * 10**6:
            raise MisstepError(
                f"The program's files come to more than {_MOST_MEGABYTES} MB, the most that --ray "
                f"ships. The largest is {max(sizes, key=sizes.__getitem__)}. Put it on the "
                "nodes, and open it by its full path."
            )
        return {str(file): (file.read_bytes(), file.stat().st_mode & 0o700) for file in files}
    except OSError as error:
        raise MisstepError(f"Cannot read {error.filename}: {error.strerror}.") from None
