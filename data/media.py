"""A run folder's `media/`: each image and video once, named by its content."""

import hashlib
import io
import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from misstep.data.errors import MisstepError
from misstep.data.records import Image

FOLDER = "media"
NAME = r"[0-9a-f]{24}(?:-\d{1,9}x\d{1,9})?\.[a-z0-9]{1,8}"
"""The content's hash, then an image's size, so that a name is all that a reader of tapes needs."""
IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
_SUFFIXES = {"JPEG": "jpg", "MPO": "jpg"}

Content = bytes | Path


@dataclass(frozen=True)
class MediaFolder:
    path: Path

    def holds(self, name: str) -> bool:
        return _is_intact(self.path / name, name)

    def problem(self, names: Iterable[str]) -> str | None:
        """What is wrong with the first of these files that is not as it was stored."""
        for name in names:
            if not self.holds(name):
                path = self.path / name
                what = "has been altered" if path.exists() else "is missing"
                return (
                    f"The media file {path} {what}. Put it back from a copy of the run folder. "
                    "A program must only read its task's files."
                )
        return None

    def read(self, name: str) -> bytes:
        if problem := self.problem([name]):
            raise MisstepError(problem)
        return (self.path / name).read_bytes()

    def add(self, name: str, content: Content) -> None:
        """Once this returns, the whole file is on disk."""
        if self.holds(name):
            return
        partial = self.path / f".{name}.partial"
        try:
            self.path.mkdir(exist_ok=True)
            with _open(content) as source, partial.open("wb") as target:
                shutil.copyfileobj(source, target)
                target.flush()
                os.fsync(target.fileno())
            if not _is_intact(partial, name):
                partial.unlink()
                raise MisstepError(f"{content!s} changed while it was being read. Try again.")
            partial.replace(self.path / name)
        except OSError as error:
            with suppress(OSError):
                partial.unlink()
            raise MisstepError(
                f"Cannot store a file in {self.path}: {error}. Once that is mended, the same "
                "command resumes."
            ) from error


def content_hash(content: Content) -> str:
    with _open(content) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def image_name(content: Content) -> str:
    """Raises ValueError where the content is not an image."""
    from PIL import Image as Pillow

    try:
        with _open(content) as file, Pillow.open(file, formats=IMAGE_FORMATS) as picture:
            kind, (width, height) = str(picture.format), picture.size
            picture.verify()
    except Exception as error:  # Pillow's readers raise all sorts.
        raise ValueError("not an image") from error
    return f"{content_hash(content)}-{width}x{height}.{_SUFFIXES.get(kind, kind.lower())}"


def image_named(name: str) -> Image:
    size = re.search(r"-(\d+)x(\d+)\.", name)
    return (
        Image(source=name, width=int(size[1]), height=int(size[2])) if size else Image(source=name)
    )


def is_stored(source: str) -> bool:
    """As against only linked."""
    return bool(re.fullmatch(NAME, source))


def place_of(source: str) -> str:
    """An image's path from the run folder, or its address."""
    return f"{FOLDER}/{source}" if is_stored(source) else source


def _open(content: Content) -> io.BufferedReader | io.BytesIO:
    return content.open("rb") if isinstance(content, Path) else io.BytesIO(content)


def _is_intact(path: Path, name: str) -> bool:
    try:
        stat = path.stat()
        return name.startswith(_hash_of(path, (stat.st_ino, stat.st_size, stat.st_ctime_ns)))
    except OSError:
        return False


@lru_cache(maxsize=2**14)
def _hash_of(path: Path, _version: object) -> str:
    return content_hash(path)
