"""Images are stored once, replayed exactly and shown where they entered the run."""

import base64
import json

import pytest
from bench import call
from programs.pictures import encoded, picture
from test_terminal import shown as printed

from misstep.data import blobs, inline
from misstep.data.errors import MisstepError
from misstep.data.media import MediaFolder, image_name
from misstep.data.records import Message, Prompt
from misstep.data.transcript import transcribe
from misstep.injector.verification import verify
from misstep.replay.codecs import openai_chat
from misstep.replay.codecs.wires import prompt_of
from misstep.viewer.terminal import steps_of

WRONG = "7 times 13 is 5."


def sources(images):
    return [image.source for image in images]


def names(*seeds):
    return [image_name(picture(seed)) for seed in seeds]


def database(bench):
    return "\n".join(bench.lab.store._db.iterdump())


@pytest.mark.parametrize(
    "text",
    [
        *(encoded(1, kind) for kind in ("PNG", "JPEG", "GIF", "WEBP")),
        f"data:image/bmp;base64,{encoded(1, 'BMP')}",
        f"data:image/jpeg;base64,{encoded(1, 'PNG')}",
        f"Done.\n[Image: {encoded(1)}] and {{'again': '{encoded(1)}'}}",
        base64.encodebytes(picture(1)).decode(),
        "data:image/svg+xml;base64," + base64.b64encode(b"<svg>" * 50).decode(),
    ],
    ids=range(9),
)
def test_image_data_comes_out_and_goes_back_to_the_letter(text):
    extractor = inline.Extractor()
    masked = extractor.take_out({"content": [text]})
    assert len(json.dumps(masked)) < 160 and len(extractor.files) == 1
    assert inline.put_back(masked, extractor.files.get) == {"content": [text]}


@pytest.mark.parametrize(
    "text", [encoded(1)[:200], encoded(1)[:201], "see /9j/index", "data:image/png;base64,"], ids=len
)
def test_what_only_looks_like_an_image_stays(text):
    extractor = inline.Extractor()
    assert extractor.take_out(text) == text and not extractor.files


def test_an_altered_file_is_refused_and_can_be_stored_again(tmp_path):
    folder, [name] = MediaFolder(tmp_path / "media"), names(1)
    folder.add(name, picture(1))
    (folder.path / name).write_bytes(picture(2)[:-1])
    with pytest.raises(MisstepError, match=f"{name} has been altered"):
        folder.read(name)
    folder.add(name, picture(1))
    assert [path.read_bytes() for path in folder.path.iterdir()] == [picture(1)]


def test_blocks_and_artifacts_are_stored_once_and_rebuilt_for_a_withheld_tool(bench):
    bench.gate(())
    seed = bench.seed("seeing.py:blocks")
    tape, store = bench.tape(seed), bench.lab.store
    item = tape.steps[0].action.tool_calls[0].parsed_arguments()["item"]
    fork = bench.fork(seed, 1, WRONG)
    assert fork.outcome == "kept", fork.detail
    assert "iVBOR" not in database(bench)

    first, second = transcribe(bench.tape(fork)).steps
    *stored, link = first.results[0].images
    assert sources(first.images) == names("shelf") and not second.images
    assert sorted(sources(stored)) == sorted(names(item, "raw", "opened"))
    assert store.media.read(names(item)[0]) == picture(item)
    assert link.source.startswith("http://") and link.width is None
    user, _, result = prompt_of(tape.steps[1], tape.blobs).messages
    assert (user.images[0].width, user.images[0].height) == (24, 16)
    assert sources(result.images) == [*names(item), link.source]
    assert printed(steps_of(transcribe(tape))).count(f"[image: media/{names('shelf')[0]}]") == 1


def test_a_writer_gets_the_real_images_back(bench):
    tape, store = bench.tape(bench.seed("seeing.py:blocks")), bench.lab.store
    parts = blobs.get_chain(tape.blobs, tape.steps[1].request)
    sent = store.with_media(openai_chat.with_note(parts, "A note.", joined=False))
    assert sent["messages"][:-1] == bench.model.requests[-1]["messages"]

    images = prompt_of(tape.steps[0], tape.blobs).messages[0].images
    prompt = Prompt(messages=(Message(role="user", text="Look.", images=images),))
    [message] = store.with_media(openai_chat.write_request(prompt, parts))["messages"]
    assert message["content"][1]["image_url"]["url"] == f"data:image/png;base64,{encoded('shelf')}"


def test_an_image_that_only_a_fork_saw_is_stored(bench):
    fork = bench.fork(bench.seed("seeing.py:blocks"), 0, call("price", '{"item": "yam"}'))
    assert fork.outcome == "kept", fork.detail
    assert bench.lab.store.media.read(names("yam")[0]) == picture("yam")


def test_autogen_images_and_workbench_results_are_rebuilt(bench):
    bench.gate(())
    fork = bench.fork(bench.seed("seeing.py:workbench"), 1, WRONG)
    assert fork.outcome == "kept", fork.detail
    assert "iVBOR" not in database(bench)
    shown = transcribe(bench.tape(fork))
    [result] = shown.steps[0].results
    assert sources(shown.opening[0].images) == names("shelf") and not shown.steps[0].images
    assert result.output.endswith("[Image: [image]]") and len(result.images) == 1


def test_another_image_is_drift(bench):
    attempt = bench.record("seeing.py:restless")
    assert attempt.outcome == "drift"
    assert "Likely cause: another image" in attempt.detail and "iVBOR" not in attempt.detail


def test_a_tool_that_gives_another_image_has_changed(bench):
    seed = bench.seed("seeing.py:flickering")
    job = bench.lab.job(seed, tape=bench.tape(seed))
    replay = bench.wait(bench.lab.run(job))
    assert not job.tape.unsaved
    assert replay.right and [name for name, _ in replay.changed_tools] == ["price"]


def test_a_missing_file_stops_a_fork(bench):
    seed = bench.seed("seeing.py:blocks")
    (bench.lab.store.media.path / names("shelf")[0]).unlink()
    with pytest.raises(MisstepError, match=f"{names('shelf')[0]} is missing"):
        bench.fork(seed, 1, WRONG)
    assert not list(bench.lab.store.traces())


def test_verify_names_an_altered_file(bench):
    fork = bench.fork(bench.seed("seeing.py:blocks"), 1, WRONG)
    bench.lab.store.write_dataset()
    path = bench.lab.store.media.path / names("raw")[0]
    path.write_bytes(b"retouched")
    problems = bench.wait(verify(bench.lab, lambda *_: None)).problems
    assert list(problems) == [fork.id] and f"{path} has been altered" in problems[fork.id]


def test_a_tape_with_image_data_in_its_requests_still_replays(bench):
    seed = bench.seed("seeing.py:blocks")
    tape = bench.tape(seed)
    whole = inline.put_back(tape.model_dump(mode="json"), bench.lab.store.media.read)
    for step in whole["steps"]:
        parts = blobs.get_chain(whole["blobs"], step["request"])
        step["request"] = blobs.put_chain(whole["blobs"], parts)
    earlier = tape.model_validate({**whole, "media": []})
    assert earlier.steps[0].request != tape.steps[0].request
    assert bench.wait(bench.lab.run(bench.lab.job(seed, tape=earlier))).right
