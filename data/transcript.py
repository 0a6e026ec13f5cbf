"""What an attributor may see of a run."""

from collections.abc import Collection

from misstep.data.records import Action, Record
from misstep.data.tape import Tape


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


class Turn(Record):
    """One step, with the tool results that it caused."""

    step: int
    agent: str
    parent: int | None = None
    action: Action
    results: tuple[ToolResult, ...] = ()


class Transcript(Record):
    instructions: dict[str, str] = {}
    """Each agent's first system prompt."""
    opening: tuple[ToolResult, ...] = ()
    """Results of tools that ran before the first step."""
    steps: tuple[Turn, ...]
    answer: str | None = None
    error: str | None = None
    """The exception that ended the program, if one did."""


def transcribe(tape: Tape, not_agents: Collection[str] = ()) -> Transcript:
    """Leave out all that could give a label away: origins, models, token counts, raw bodies."""
    results: dict[int | None, list[ToolResult]] = {}
    for run in tape.tools:
        result = ToolResult(
            tool=run.name,
            arguments=run.arguments,
            call_id=run.call_id,
            output=run.output,
            error=run.error,
            agent=run.agent,
            after_step=sum(step.finished <= run.finished for step in tape.steps) - 1,
        )
        results.setdefault(run.step, []).append(result)
    return Transcript(
        instructions={a: text for a, text in tape.instructions.items() if a not in not_agents},
        opening=tuple(results.get(None, ())),
        steps=tuple(
            Turn(
                step=step.index,
                agent=step.agent,
                parent=step.parent,
                action=step.action,
                results=tuple(results.get(step.index, ())),
            )
            for step in tape.steps
        ),
        answer=tape.answer,
        error=str(tape.crash) if tape.crash else None,
    )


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
