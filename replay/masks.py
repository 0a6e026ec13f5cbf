"""What a tape holds in place of keys, image data, fresh ids and the place of the task's files."""

import sys
from typing import Any, TypeVar

from misstep.data import inline
from misstep.data.media import MediaFolder
from misstep.data.records import Task
from misstep.data.secrets import Secrets, learn, learn_dotenv_files
from misstep.data.tape import Tape
from misstep.replay.hooks import hook
from misstep.replay.volatile import Volatile

T = TypeVar("T")

# A prompt or a tool call may name a task's file, and the run folder may move.
_FOLDER_MARK = "[media]/"


def watch_dotenv(program: str) -> None:
    """A program may read a file of keys without putting them in the environment."""

    def read(wrapped: Any, _file: Any, args: Any, kwargs: Any) -> Any:
        learn(variables := wrapped(*args, **kwargs))
        return variables

    learn_dotenv_files(program)
    hook("dotenv.main", "DotEnv.dict", read)
    # The parent reports a dying worker's last words, and cannot know the keys that it has loaded.
    secrets, write = Secrets(), sys.stderr.write
    vars(sys.stderr)["write"] = lambda text: write(secrets.hide(text))


class Masks:
    def __init__(self, secrets: Secrets, folder: MediaFolder, task: Task, seed: Tape) -> None:
        self.volatile = Volatile(seed)
        self._secrets = secrets
        self._folder = folder
        self._place = f"{folder.path}/" if task.files else _FOLDER_MARK
        self._stored = {*task.files, *seed.media} - seed.unsaved.keys()
        self._images = inline.Extractor()
        self._images.files.update(seed.unsaved)

    def hide(self, value: T) -> T:
        without_images = self._images.take_out(value)
        hidden = self._secrets.hide(_swap(without_images, self._place, _FOLDER_MARK))
        return self.volatile.with_seeds_ids(hidden)

    def restore(self, value: T) -> T:
        return self.for_model(self.volatile.with_own_ids(value))

    def for_model(self, value: T) -> T:
        without_images = _swap(self._secrets.restore(value), _FOLDER_MARK, self._place)
        return inline.put_back(without_images, self.read)

    def read(self, name: str) -> bytes | None:
        """None for a name that is no file of this run."""
        content = self._images.files.get(name)
        return self._folder.read(name) if not content and name in self._stored else content

    def problem(self) -> str | None:
        """What is wrong with the stored files that the run depends on."""
        return self._folder.problem(sorted(self._stored))

    def names(self) -> tuple[str, ...]:
        return tuple(sorted({*self._stored, *self._images.files}))

    def unsaved(self) -> dict[str, bytes]:
        files = self._images.files
        return {name: files[name] for name in files if not self._folder.holds(name)}


def _swap(value: T, old: str, new: str) -> T:
    return value if old == new else inline.change_texts(value, lambda text: text.replace(old, new))
