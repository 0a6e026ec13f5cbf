"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Program = Annotated[
    str, Argument(metavar="FILE.py:FUNCTION", help="Your program: solve(question) -> answer.")
]
MovedProgram = Annotated[
    str | None, Option(metavar="FILE.py:FUNCTION", help="The run's program, if it has moved.")
]
Folder = Annotated[Path, Argument(metavar="DIR", help="A run folder.")]
Tasks = Annotated[Path, Option(metavar="FILE", help="JSON Lines with question, answer and id.")]
Out = Annotated[Path, Option(metavar="DIR", help="The run folder. The same command resumes.")]
Traces = Annotated[int, Option(metavar="N", help="How many labelled failures to make.")]
PerTask = Annotated[int, Option(metavar="N", help="The most traces that one task may give.")]
Lengths = Annotated[
    str | None,
    Option(metavar="1-5,6-10,11-", help="Share the traces evenly among these bins of steps."),
]
Injector = Annotated[
    str | None,
    Option(
        metavar="model|rules|MODEL",
        help="Who writes wrong actions: your program's own model (default), rules that cost no "
        "tokens, a litellm model as the designer, or FILE.py:FUNCTION.",
    ),
]
ModeFile = Annotated[Path | None, Option(metavar="FILE", help="YAML with modes of your own.")]
Grader = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="match (default), choice, or FILE.py:FUNCTION for grade(task, result, transcript).",
    ),
]
Model = Annotated[
    str | None,
    Option(
        "--model",
        metavar="MODEL",
        help="Answer live calls with `local` or a litellm model, not the program's own.",
    ),
]
RunTools = Annotated[
    str | None,
    Option(metavar="all|none|NAME,...", help="The tools that may run in forks and replays."),
]
PureTools = Annotated[
    str | None,
    Option(metavar="all|NAME,...", help="Tools with no state, which a prefix need not run again."),
]
NotAgents = Annotated[
    str | None,
    Option(metavar="NAME,...", help="Callers that are never injected or blamed (default: user)."),
]
GraderFields = Annotated[
    str | None, Option(metavar="NAME,...", help="Task fields that only the grader may see.")
]
Concurrency = Annotated[
    int | None, Option(metavar="N", help="Live model calls in flight (default: 8).")
]
Workers = Annotated[
    int | None, Option(metavar="N", help="Processes that runs share (default: by cores, up to 4).")
]
Retries = Annotated[
    int | None, Option(metavar="N", help="Further tries of a failed model call (default: 6).")
]
Timeout = Annotated[
    float | None,
    Option(metavar="SECONDS", help="The longest that one run may take (default: 1800)."),
]
