"""A labelled failure from any dataset, as what an attributor sees and what it should answer."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from misstep.data.errors import MisstepError
from misstep.data.labelled_files import WhoWhenFile, trace_rows, whowhen_files
from misstep.data.rows import Trace
from misstep.data.store import open_store
from misstep.data.transcript import Transcript, timeline

# In the public Who&When files, these speak the question and the output of code.
_NOT_AGENTS = ("human", "Computer_terminal", "ComputerTerminal")


@dataclass(frozen=True, slots=True)
class Entry:
    speaker: str
    text: str
    step: int | None
    """Its number in the dataset's labels. None for tool output that no label can name."""
    by_agent: bool


@dataclass(frozen=True)
class View:
    """All that an attributor sees."""

    question: str
    entries: tuple[Entry, ...]

    @cached_property
    def steps(self) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.entries if entry.step is not None)

    @cached_property
    def agents(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(step.speaker for step in self.steps if step.by_agent))


@dataclass(frozen=True)
class Case:
    id: str
    task: str
    view: View
    agent: str
    step: int
    mode: str | None

    @cached_property
    def position(self) -> int:
        """The labelled step's index in `view.steps`."""
        return [entry.step for entry in self.view.steps].index(self.step)

    @property
    def wrong_step(self) -> Entry:
        return self.view.steps[self.position]


def read_cases(path: Path) -> list[Case]:
    """From a run folder, a `traces.jsonl` or a Who&When folder."""
    kinds = "Give a run folder, a traces.jsonl or a folder of Who&When files."
    if not path.exists():
        raise MisstepError(f"{path} does not exist. {kinds}")
    if (path / "run.db").exists():
        with open_store(path) as store:
            cases = list(map(_from_trace, store.traces()))
    elif (path / "traces.jsonl").exists():
        return read_cases(path / "traces.jsonl")
    elif path.is_dir():
        cases = [_from_whowhen(name, file) for name, file in whowhen_files(path)]
    elif path.suffix in (".json", ".db"):
        raise MisstepError(f"{path} is one file of a dataset. {kinds}")
    else:
        cases = list(map(_from_trace, trace_rows(path)))
    if not cases:
        raise MisstepError(f"{path} holds no traces. {kinds}")
    return cases


def _from_trace(trace: Trace) -> Case:
    view, label = _view(trace.task.question, trace.transcript), trace.label
    return Case(trace.id, trace.task.id, view, label.agent, label.step, label.mode)


def _view(question: str, transcript: Transcript) -> View:
    entries = []
    for turn, result in timeline(transcript):
        if result:
            entries.append(Entry(result.tool, result.output, None, by_agent=False))
        elif turn:
            by_agent = turn.agent not in transcript.not_agents
            entries.append(Entry(turn.agent, turn.action.render(), turn.step, by_agent))
    if ending := transcript.error or transcript.answer:
        entries.append(Entry("program", ending, None, by_agent=False))
    return View(question, tuple(entries))


def _from_whowhen(name: str, file: WhoWhenFile) -> Case:
    entries = tuple(
        Entry(
            entry.speaker,
            entry.content or "",
            number if file.is_step(entry) else None,
            by_agent=file.is_step(entry) if file.trace_id else entry.speaker not in _NOT_AGENTS,
        )
        for number, entry in enumerate(file.history)
    )
    view, task = View(file.question, entries), file.question_id or file.question
    return Case(name, task, view, file.mistake_agent, file.mistake_step, file.mistake_mode)
