"""Export to the original Who&When format, in its Algorithm-Generated shape."""

import json
import re
import shutil
import sys
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from misstep.data import media
from misstep.data.blobs import digest
from misstep.data.captions import captions
from misstep.data.errors import MisstepError
from misstep.data.records import Image, Task
from misstep.data.rows import Trace
from misstep.data.transcript import ToolResult, Transcript, Turn, timeline

_TERMINAL = ""
"""Stands for the speaker of tool results among the agents' names."""
_TERMINAL_NAMES = ("Computer_terminal", "Tool_output", "Environment")
_CHECKSUM = "misstep_checksum"


def write(traces: Iterable[Trace], to: Path, run_folder: Path) -> int:
    """Make `to` hold `1.json` upward, their images and nothing else. Returns how many traces."""
    agents, images, files = set[str](), set[str](), list[str]()
    stored = media.MediaFolder(run_folder / media.FOLDER)
    try:
        # Names depend on all the traces, which may not fit in memory.
        with tempfile.TemporaryFile("w+") as spool:
            for number, trace in enumerate(traces, 1):
                document = _document(trace)
                history = document["history"]
                agents.update(document["system_prompt"], (entry["name"] for entry in history))
                images.update(*(part.get("images", ()) for part in (document, *history)))
                files.append(f"{number}.json")
                print(json.dumps(document), file=spool)
            spool.seek(0)
            names = _export_names(agents)
            documents = (
                (file, _encode(file, _renamed(json.loads(line), names)))
                for file, line in zip(files, spool, strict=True)
            )
            copies = ((name, stored.read(name)) for name in sorted(filter(media.is_stored, images)))
            _replace_export(to, chain(documents, copies))
    except OSError as error:
        raise MisstepError(f"Cannot export to {to}: {error}. Choose another folder.") from error
    return len(files)


def _document(trace: Trace) -> dict[str, Any]:
    task, label, transcript = trace.task, trace.label, trace.transcript
    labelled = timeline(transcript).index((transcript.steps[label.step], None))
    history = [
        {"content": content, "role": role, "name": agent, **_listed(images)}
        for content, role, agent, images in _history(transcript)
    ]
    return {
        "is_correct": False,
        "question": "\n".join([task.question, *_captions(transcript.images)]),
        **_listed(transcript.images),
        "question_ID": task.id,
        "level": str(task.fields.get("level", "")),
        "ground_truth": task.answer or _expected_state(task),
        "history": history,
        "mistake_agent": label.agent,
        "mistake_step": str(labelled),
        "mistake_reason": label.reason,
        "system_prompt": transcript.instructions,
        "mistake_mode": label.mode,
        "mistake_mode_name": trace.mode.name,
        "trace_id": trace.id,
    }


def _renamed(document: dict[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    return document | {
        "history": [entry | {"name": names[entry["name"]]} for entry in document["history"]],
        "mistake_agent": names[document["mistake_agent"]],
        "system_prompt": {names[agent]: text for agent, text in document["system_prompt"].items()},
    }


def _expected_state(task: Task) -> str:
    expected = task.fields.get("expected_state") or ""
    return expected if isinstance(expected, str) else json.dumps(expected, ensure_ascii=False)


def _history(transcript: Transcript) -> Iterator[tuple[str, str, str, tuple[Image, ...]]]:
    """Each entry's content, role, agent and images. It never sees the label."""
    content = ""
    for turn, result in timeline(transcript):
        if result:
            content = _result_text(turn, result)
            whole = "\n".join([content, *_captions(result.images, result.repeats)])
            yield whole, "user", _speaker(turn, result), result.images
        elif turn:
            content = turn.action.render()
            yield (
                "\n".join([*_captions(turn.images), content]),
                "user" if turn.agent in transcript.not_agents else "assistant",
                turn.agent,
                turn.images,
            )
    answer = (transcript.answer or "").strip()
    if transcript.error:
        yield f"The program stopped with an error: {transcript.error}", "user", _TERMINAL, ()
    elif not answer:
        yield "The program returned no answer.", "user", _TERMINAL, ()
    elif not re.search(rf"(?<!\S){re.escape(answer)}\.?\s*(?:TERMINATE\s*)?\Z", content):
        yield f"The program returned: {answer}", "user", _TERMINAL, ()


def _captions(images: Iterable[Image], repeats: Iterable[str] = ()) -> list[str]:
    return captions(images, repeats, place=str)


def _listed(images: tuple[Image, ...]) -> dict[str, list[str]]:
    return {"images": [image.source for image in images]} if images else {}


def _speaker(turn: Turn | None, result: ToolResult) -> str:
    return _TERMINAL if turn and turn.agent == result.agent else result.agent


def _result_text(turn: Turn | None, result: ToolResult) -> str:
    # The arguments are repeated only where the history does not show whose result this is.
    calls = [call.name for call in turn.action.tool_calls] if turn else []
    is_plain = calls.count(result.tool) == 1 or (turn and turn.agent != result.agent)
    call = result.tool if is_plain else f"{result.tool}({result.arguments})"
    return f"{call} {'failed' if result.error else 'returned'}: {result.output}"


def _export_names(agents: Iterable[str]) -> dict[str, str]:
    """The original scorer reads a name as one word, and accepts any word that contains it."""
    words = {agent: _as_word(agent) for agent in set(agents) - {_TERMINAL}}
    uses = Counter(words.values())
    names: dict[str, str] = {}
    # Longest first, so that of `solver` and `solver_2` only the first has to change.
    for agent in sorted(words, key=lambda agent: (-len(words[agent]), agent)):
        word = words[agent]
        numbered = [f"{word}_{number}" for number in range(1, 10)]
        lettered = (word + letter for letter in _letters())
        names[agent] = _first_free(chain([word] * (uses[word] == 1), numbered, lettered), names)
    return names | {_TERMINAL: _first_free(chain(_TERMINAL_NAMES, _letters()), names)}


def _as_word(name: str) -> str:
    composed = unicodedata.normalize("NFC", name)
    unmarked = "".join(one for one in composed if unicodedata.category(one)[0] != "M")
    return "_".join(re.findall(r"\w+", unmarked)) or "agent"


def _letters() -> Iterator[str]:
    return filter(str.isalpha, map(chr, range(sys.maxunicode)))


def _first_free(candidates: Iterable[str], taken: Mapping[str, str]) -> str:
    return next(
        name
        for name in candidates
        if not any(name in other or other in name for other in taken.values())
    )


def _encode(name: str, document: Mapping[str, object]) -> bytes:
    """Each file vouches for itself, so that the folder needs no manifest."""
    # Readers would load a lone surrogate, and then fail to print it or send it to a model.
    text = re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(document, ensure_ascii=False))
    signed = {**json.loads(text), _CHECKSUM: digest(name + text)}
    return json.dumps(signed, indent=4).encode() + b"\n"


def _foreign(paths: list[Path]) -> Path | None:
    """An image is ours only if one of our documents names it: a run's `media/` is no export."""
    documents = {path for path in paths if _is_ours(path)}
    named = {name for path in documents for name in re.findall(media.NAME, path.read_text())}
    for path in paths:
        is_copy = path.name in named and media.MediaFolder(path.parent).holds(path.name)
        if path not in documents and (path.is_symlink() or not is_copy):
            return path
    return None


def _is_ours(path: Path) -> bool:
    if path.suffix != ".json" or path.is_symlink() or not path.is_file():
        return False
    content = path.read_bytes()
    try:
        document = json.loads(content)
    except ValueError:
        return False
    signed = isinstance(document, dict) and document.pop(_CHECKSUM, None)
    return bool(signed) and _encode(path.name, document) == content


def _replace_export(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Files move, not the folder, which may be a mount point or someone's working directory."""
    is_new = not folder.exists()
    earlier = [] if is_new else sorted(folder.iterdir())
    if foreign := _foreign(earlier):
        raise MisstepError(
            f"{folder} holds {foreign.name}, which is not an unedited file of an earlier export. "
            "Nothing was changed. Export to a new or empty folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".unfinished-export-", dir=folder))
    moves = [(path, scratch / f"earlier-{path.name}") for path in earlier]
    started: list[tuple[Path, Path]] = []
    try:
        for name, content in files:
            (scratch / name).write_bytes(content)
            moves.append((scratch / name, folder / name))
        for source, target in moves:
            started.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(started):
            if not source.exists():
                target.rename(source)
        # Not reached if putting the earlier files back fails, so they are never lost.
        shutil.rmtree(scratch)
        if is_new:
            folder.rmdir()
        raise
    shutil.rmtree(scratch)
