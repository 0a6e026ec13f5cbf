"""The images and the video that a task names: checked on the way in, and handed to the program."""

import atexit
import json
import os
import re
import shutil
import tempfile
from collections.abc import Collection
from functools import cache, partial
from pathlib import Path

from pydantic import JsonValue

from misstep.data import inline, media
from misstep.data.media import MediaFolder, place_of
from misstep.data.records import Image, Task

_FRAMES, _MOST_FRAMES = 8, 64
_MOST_IMAGE_MB, _MOST_MEGAPIXELS, _MOST_VIDEO_MB = 20, 50, 2000
_KEY = re.compile(r"(image|screenshot|frame|video)s?([ _-]?(path|file|url)s?)?([ _-]?\d+)?", re.I)
_VIDEO_SUFFIXES = ("mp4", "m4v", "mov", "webm", "mkv", "avi", "mpg", "mpeg", "ts", "wmv", "gif")
# With those that cannot be read, so that such a name gets an error and is not taken for text.
_SUFFIXES = (
    *("png", "jpg", "jpeg", "jfif", "webp", "bmp", "tif", "tiff", *_VIDEO_SUFFIXES),
    *("svg", "heic", "heif", "avif", "pdf", "flv", "ogv", "3gp"),
)
_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]{1,20}://|data:", re.I)


class TaskFiles:
    """Finds the files of one source's tasks. A file that several tasks name is read once."""

    def __init__(self, base: Path) -> None:
        self._base = base
        self._image = cache(_checked_image)
        self._video = cache(_sampled_video)

    def attach(self, task: Task) -> Task:
        """The task, naming its files as the run folder will. Raises ValueError."""
        if task.files or not task.fields:
            return task
        extractor = inline.Extractor()
        fields = extractor.take_out(task.fields)
        origins = {name: _set_aside(name, content) for name, content in extractor.files.items()}
        images = list(map(media.image_named, origins))
        videos: list[str] = []

        def take(key: str, text: str) -> str:
            if not (path := self._locate(text)):
                return text
            try:
                if key.lower().startswith("video"):
                    name, frames = self._video(path, _frame_count(task.fields))
                    origins.update({one.source: _scratch() / one.source for one in frames})
                    images.extend(frames)
                    videos.append(name)
                else:
                    images.append(media.image_named(name := self._image(path)))
            except OSError as error:
                cause = f"{error.strerror}. It was looked for at {path}"
                raise ValueError(f'the "{key}" {text!r} cannot be read: {cause}') from None
            except ValueError as error:
                raise ValueError(f'the "{key}" {text!r} {error}') from None
            origins[name] = path
            return place_of(name)

        for key in filter(_KEY.fullmatch, list(fields)):
            fields[key] = inline.change_texts(fields[key], partial(take, key))
        if not origins:
            return task
        if len(videos) > 1:
            raise ValueError("this task names several videos. Give it one")
        if videos:
            fields |= _frame_fields(fields, [one for one in images if one.seconds is not None])
        attached = Task(
            **task.model_dump(include={"id", "question", "answer"}),
            fields=fields,
            images=tuple(dict.fromkeys(images)),
            video=videos[0] if videos else None,
        )
        attached.origins.update(origins)
        return attached

    def _locate(self, text: str) -> Path | None:
        """None for an address, or for text that is no file's name, such as a container image's."""
        name = text.strip().strip('"').replace("\\", "/")
        if _ADDRESS.match(name):
            return None
        # Unlike pathlib's, these take any text without raising.
        path = self._base / os.path.expanduser(name)  # noqa: PTH111
        is_file = os.path.isfile(path)  # noqa: PTH113
        return path.absolute() if is_file or _suffix(path) in _SUFFIXES else None


def with_paths(task: Task, folder: MediaFolder) -> Task:
    """The task as the user's code gets it: with paths that open from any working directory."""
    paths = {place_of(name): str(folder.path / name) for name in task.files}
    fields = inline.change_texts(task.fields, lambda text: paths.get(text, text))
    whole = inline.put_back(fields, lambda name: folder.read(name) if name in task.files else None)
    return task.model_copy(update={"fields": whole})


def images_given(task: Task, hidden_fields: Collection[str]) -> tuple[Image, ...]:
    """Those that the program gets."""
    given = json.dumps([value for key, value in task.fields.items() if key not in hidden_fields])
    return tuple(image for image in task.images if image.source in given)


def _checked_image(path: Path) -> str:
    from PIL import Image as Pillow
    from PIL import UnidentifiedImageError

    _require_size(path, _MOST_IMAGE_MB, "an image")
    with path.open("rb") as file:
        try:
            picture = Pillow.open(file, formats=media.IMAGE_FORMATS)
            if fits := picture.width * picture.height <= _MOST_MEGAPIXELS * 10**6:
                picture.load()
                name = media.image_name(path)
        except UnidentifiedImageError:
            kinds = ", ".join(media.IMAGE_FORMATS)
            raise ValueError(f"is not an image of a kind that can be read ({kinds})") from None
        except Pillow.DecompressionBombError:
            fits = False
        except Exception as error:  # Pillow's readers raise all sorts.
            raise ValueError(f"is corrupt ({error.__cause__ or error})") from None
    if not fits:
        raise ValueError(f"is too large: an image may have {_MOST_MEGAPIXELS} megapixels")
    return name


def _sampled_video(path: Path, count: int) -> tuple[str, list[Image]]:
    from misstep.data import video

    _require_size(path, _MOST_VIDEO_MB, "a video")
    if _suffix(path) not in _VIDEO_SUFFIXES:
        raise ValueError(
            f"is not a video of a kind that can be read ({', '.join(_VIDEO_SUFFIXES)})"
        )
    frames = []
    for seconds, content in video.sample(path, count):
        _set_aside(name := media.image_name(content), content)
        frames.append(media.image_named(name).model_copy(update={"seconds": seconds}))
    return f"{media.content_hash(path)}.{_suffix(path)}", frames


def _frame_count(fields: dict[str, JsonValue]) -> int:
    given = next((value for key, value in fields.items() if key.lower() == "frames"), None)
    text = str(_FRAMES if given in (None, "") else given).strip().removesuffix(".0")
    if text not in map(str, range(1, _MOST_FRAMES + 1)):
        raise ValueError(f'needs "frames" to be a number from 1 to {_MOST_FRAMES}, not {given!r}')
    return int(text)


def _frame_fields(fields: dict[str, JsonValue], frames: list[Image]) -> dict[str, JsonValue]:
    if "frame_times" in fields:
        raise ValueError('"frame_times" is filled in from the video. Rename that key')
    return {
        "frames": [place_of(frame.source) for frame in frames],
        "frame_times": [frame.seconds for frame in frames],
    }


def _require_size(path: Path, most_mb: int, kind: str) -> None:
    if (size := path.stat().st_size / 10**6) > most_mb:
        raise ValueError(f"is too large: it has {size:,.1f} MB, and {kind} may have {most_mb:,}")


def _suffix(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def _set_aside(name: str, content: bytes) -> Path:
    """The frames of many videos would not fit in memory, and the run folder is not open yet."""
    (path := _scratch() / name).write_bytes(content)
    return path


@cache
def _scratch() -> Path:
    folder = tempfile.mkdtemp(prefix="misstep-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
