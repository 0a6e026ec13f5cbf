"""What an attributor may see of a run."""

from collections.abc import Collection, Iterable

from misstep.data.inline import readable
from misstep.data.records import Action, Image, Record
from misstep.data.tape import Step, Tape, ToolRun

_Images = list[tuple[Image, ...]]


class ToolResult(Record):
    tool: str
    arguments: str
    call_id: str | None = None
    output: str
    error: bool = False
    agent: str
    """Who ran the tool: the step's own agent, or another, such as a code executor."""
    after_step: int
    """The last step to end before the result came; later than its own for an agent as a tool."""
    images: tuple[Image, ...] = ()
    """Those that it brought into the run."""
    repeats: tuple[str, ...] = ()
    """The sources of its other images, which are shown earlier: a screen that did not change."""


class Turn(Record):
    """One step, with the tool results that it caused."""

    step: int
    agent: str
    parent: int | None = None
    action: Action
    results: tuple[ToolResult, ...] = ()
    images: tuple[Image, ...] = ()
    """Those that entered the run in this step's prompt."""


class Transcript(Record):
    instructions: dict[str, str] = {}
    """Each agent's first system prompt."""
    not_agents: tuple[str, ...] = ()
    """The speakers that are no agents, such as a simulated user. None of them is ever blamed."""
    images: tuple[Image, ...] = ()
    """Those that came with the task."""
    opening: tuple[ToolResult, ...] = ()
    """Results of tools that ran before the first step."""
    steps: tuple[Turn, ...]
    answer: str | None = None
    error: str | None = None
    """The exception that ended the program, if one did."""


def transcribe(tape: Tape, not_agents: Collection[str] = ()) -> Transcript:
    """Leave out all that could give a label away: origins, models, token counts, raw bodies."""
    not_agents = tape.not_agents(not_agents)
    results: dict[int | None, list[ToolResult]] = {}
    of_steps, of_tools = _new_images(tape, not_agents)
    for run, images in zip(tape.tools, of_tools, strict=True):
        result = ToolResult(
            tool=run.name,
            arguments=readable(run.arguments),
            call_id=run.call_id,
            output=readable(run.output),
            error=run.error,
            agent=run.agent,
            after_step=sum(step.finished <= run.finished for step in tape.steps) - 1,
            images=images,
            repeats=tuple(image.source for image in run.images if image not in images),
        )
        results.setdefault(run.step, []).append(result)
    return Transcript(
        instructions={a: text for a, text in tape.instructions.items() if a not in not_agents},
        not_agents=tuple(sorted({step.agent for step in tape.steps}.intersection(not_agents))),
        images=tape.task_images,
        opening=tuple(results.get(None, ())),
        steps=tuple(
            Turn(
                step=step.index,
                agent=step.agent,
                parent=step.parent,
                action=step.action,
                results=tuple(results.get(step.index, ())),
                images=images,
            )
            for step, images in zip(tape.steps, of_steps, strict=True)
        ),
        answer=tape.answer,
        error=str(tape.crash) if tape.crash else None,
    )


def _new_images(tape: Tape, not_agents: Collection[str]) -> tuple[_Images, _Images]:
    """For each step and each tool run, the images that nothing before it had."""
    events: list[Step | ToolRun] = [*tape.steps, *tape.tools]
    shown = {image.source for image in tape.task_images}
    new: _Images = [()] * len(events)
    for place, event in sorted(enumerate(events), key=lambda pair: pair[1].finished):
        if isinstance(event, ToolRun) or event.agent not in not_agents:
            new[place] = unseen(event.images, shown)
    return new[: len(tape.steps)], new[len(tape.steps) :]


def unseen(images: Iterable[Image], seen: set[str]) -> tuple[Image, ...]:
    """The images whose sources are not in `seen`, which then gains them."""
    new = {image.source: image for image in images if image.source not in seen}
    seen.update(new)
    return tuple(new.values())


def timeline(transcript: Transcript) -> list[tuple[Turn | None, ToolResult | None]]:
    """Steps, as (turn, None), and tool results, as (their turn, result), as they happened."""
    last = len(transcript.steps) - 1
    due: dict[int, list[tuple[Turn | None, ToolResult | None]]] = {}
    # Later steps first: an agent used as a tool gets its own results before it returns.
    for turn in reversed(transcript.steps):
        for result in turn.results:
            due.setdefault(min(max(result.after_step, turn.step), last), []).append((turn, result))
    events: list[tuple[Turn | None, ToolResult | None]]
    events = [(None, result) for result in transcript.opening]
    for turn in transcript.steps:
        events += [(turn, None), *due.get(turn.step, [])]
    return events
