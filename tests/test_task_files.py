"""Tasks that name images and videos."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import av
import pytest
from PIL import Image
from programs.pictures import encoded, picture
from programs.shipped import example
from scenarios import Scenario
from simulated_vision import race_watcher
from test_media import WRONG, database, names

from misstep import grading
from misstep.data import task_files, video
from misstep.data.errors import MisstepError
from misstep.data.store import open_store
from misstep.data.tasks import load_tasks
from misstep.data.transcript import Transcript


@pytest.fixture
def load(tmp_path):
    (tmp_path / "art").mkdir()
    (tmp_path / "art/a.png").write_bytes(picture(1))

    def load(**fields):
        (tmp_path / "tasks.jsonl").write_text(json.dumps({"question": "q", **fields}))
        return load_tasks(tmp_path / "tasks.jsonl")[0]

    return load


def film(path, frames=100, size=(64, 48), codec="libx264", **options):
    """Ten frames a second. Frame n has the shade 2n, and a white corner at the top left."""
    with av.open(str(path), "w", options=options) as file:
        stream = file.add_stream(codec, rate=10, width=size[0], height=size[1], gop_size=12)
        for number in range(frames):
            frame = Image.new("RGB", size, (2 * number,) * 3)
            frame.paste("white", (0, 0, 16, 16))
            file.mux(stream.encode(av.VideoFrame.from_image(frame)))
        file.mux(stream.encode())
    return path


def frames_of(task):
    return [Image.open(task.origins[image.source]).convert("L") for image in task.images]


@pytest.mark.parametrize("typed", ["art\\a.png", " ./art/a.png ", "~/art/a.png", '"art/a.png"'])
def test_a_path_may_be_typed_in_any_usual_way(load, typed, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    task = load(image=typed)
    assert task == load(image="art/a.png")
    assert task.fields == {"image": f"media/{names(1)[0]}"}


def test_a_list_from_python_starts_at_the_working_directory(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path / "art")
    assert load_tasks([{"question": "q", "images": [Path("a.png")]}]) == [
        load(images=["art/a.png"])
    ]


@pytest.mark.parametrize("value", ["https://example.com/a.png", "python:3.11", "a cat " * 99, 7])
def test_what_is_no_files_name_is_passed_on(load, value):
    task = load(image=value)
    assert (task.fields, task.files) == ({"image": value}, ())


def test_a_changed_file_is_a_changed_task(load, tmp_path):
    before = load(image="art/a.png"), load(id="t", image="art/a.png")
    (tmp_path / "art/a.png").write_bytes(picture(2))
    assert load(image="art/a.png").id != before[0].id
    assert load(id="t", image="art/a.png") != before[1]


def test_the_run_folder_can_move_and_the_originals_can_go(load, tmp_path):
    task = load(image="art/a.png", inline=f"data:image/png;base64,{encoded(2)}")
    with open_store(tmp_path / "run", write=True, create=True) as store:
        store.save_tasks([task])
    shutil.rmtree(tmp_path / "art")
    with open_store((tmp_path / "run").rename(tmp_path / "moved")) as store:
        stored = store.task(task.id)
        given = task_files.with_paths(stored, store.media)
    assert stored == task
    assert str(tmp_path) not in stored.model_dump_json() and "iVBOR" not in stored.model_dump_json()
    assert given.fields["inline"] == f"data:image/png;base64,{encoded(2)}"

    def grader(task, result, transcript):
        return Path(task.image).read_bytes() == picture(1)

    assert grading.grade(grader, given, "", Transcript(steps=()))


def test_an_image_that_is_the_graders_is_not_shown(load):
    task = load(image="art/a.png", solution=encoded(2))
    assert [image.source for image in task_files.images_given(task, ["solution"])] == names(1)


@pytest.mark.parametrize(
    ("key", "name", "content", "cause"),
    [
        ("image", "b.png", None, "cannot be read: No such file.*looked for at"),
        ("image", "b.png", b"<html>", "is not an image"),
        ("images", "b.txt", b"words", "is not an image"),
        ("image", "b.png", picture(1)[:300], "is corrupt"),
        ("image", "b.jpg", picture(1, "JPEG")[:-50], "is corrupt"),
        ("video", "b.mp4", None, "cannot be read: No such file"),
        ("video", "b.mp4", b"words" * 99, "is not a video"),
        ("video", "b.png", picture(1), "is not a video"),
        ("video", "b.gif", picture(1, "GIF"), "is not a video"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_the_cause(load, tmp_path, key, name, content, cause):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(MisstepError, match=f"line 1: the \"{key}\" '{name}' {cause}"):
        load(**{key: name})


def test_an_image_that_is_too_large_is_refused(load, tmp_path):
    Image.new("1", (8000, 7000)).save(tmp_path / "b.png")
    with pytest.raises(MisstepError, match=r"too large.*50 megapixels"):
        load(image="b.png")
    with (tmp_path / "b.png").open("ab") as file:
        file.truncate(21 * 10**6)
    with pytest.raises(MisstepError, match=r"it has 21\.0 MB, and an image may have 20"):
        load(image="b.png")


@pytest.mark.parametrize(
    ("name", "codec"),
    [("v.mp4", "libx264"), ("v.ts", "libx264"), ("v.webm", "libvpx"), ("v.avi", "mpeg4")],
)
def test_frames_are_even_and_have_their_own_times(load, tmp_path, name, codec):
    film(tmp_path / name, codec=codec)
    task = load(video=name, frames=5)
    assert task.fields["frame_times"] == [1, 3, 5, 7, 9]
    shades = [frame.getpixel((50, 40)) for frame in frames_of(task)]
    assert shades == pytest.approx([20, 60, 100, 140, 180], abs=3)
    assert task == load(video=name, frames="5")
    assert len(load(video=name).fields["frames"]) == 8


def test_a_short_video_gives_each_frame_once_and_a_large_one_is_scaled(load, tmp_path):
    film(tmp_path / "v.mp4", frames=3, size=(2048, 64))
    frames = load(video="v.mp4").images
    assert [(one.seconds, one.width, one.height) for one in frames] == [
        (seconds, video.LONGEST_SIDE, 32) for seconds in (0, 0.1, 0.2)
    ]


def test_a_phones_video_stands_upright(load, tmp_path):
    def matrix(*cells):
        return b"".join(cell.to_bytes(4, signed=True) for cell in cells)

    one, last = 1 << 16, 1 << 30
    path = film(tmp_path / "v.mp4", frames=4)
    head, _, tail = path.read_bytes().rpartition(matrix(one, 0, 0, 0, one, 0, 0, 0, last))
    path.write_bytes(head + matrix(0, one, 0, -one, 0, 0, 0, 0, last) + tail)
    [frame] = frames_of(load(video="v.mp4", frames=1))
    assert frame.size == (48, 64)
    assert frame.getpixel((42, 5)) > 200 > frame.getpixel((5, 5))


def test_a_video_that_was_cut_short_is_refused(load, tmp_path):
    path = film(tmp_path / "v.mp4", codec="mpeg4", movflags="faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(MisstepError, match="is corrupt"):
        load(video="v.mp4")


@pytest.mark.parametrize("frames", [0, 65, 2.5, "all", True])
def test_the_number_of_frames_is_checked(load, tmp_path, frames):
    film(tmp_path / "v.mp4", frames=2)
    with pytest.raises(MisstepError, match='"frames" to be a number from 1 to 64'):
        load(video="v.mp4", frames=frames)


def test_a_path_in_a_prompt_is_not_stored_and_replays_from_a_moved_folder(bench, tmp_path):
    (tmp_path / "a.png").write_bytes(picture("path"))
    seed = bench.seed("seeing.py:by_path", image=str(tmp_path / "a.png"))
    folder = bench.lab.store.media.path
    assert str(folder) in json.dumps(bench.model.requests[0])
    assert bench.fork(seed, 1, WRONG).outcome == "kept"
    assert str(folder) not in database(bench) and str(tmp_path) not in database(bench)

    job = bench.lab.job(seed, tape=bench.tape(seed))
    moved = replace(job, media=shutil.copytree(folder, tmp_path / "media"))
    assert bench.wait(bench.lab.run(moved)).right


def test_the_video_example_fails_by_misreading(bench, tmp_path):
    example("race")["write_tasks"](tmp_path, 1)
    row = json.loads((tmp_path / "tasks.jsonl").read_text())
    fields = {"video": str(tmp_path / row.pop("video"))}
    trace = bench.trace_of(
        Scenario("P.1", "", "shipped.py:race", **row, check=None, model=race_watcher, fields=fields)
    )
    [turn] = trace.transcript.steps
    assert trace.original_action.text.endswith(row["answer"])
    assert row["answer"] not in turn.action.text
    assert [image.seconds for image in trace.transcript.images] == [n / 2 + 0.25 for n in range(8)]
    assert not turn.images
