"""The arguments and options that several commands share."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, TypeVar

from typer import Argument, Option

from misstep.teams.catalogue import TEAMS

Command = TypeVar("Command", bound=Callable[..., None])

# A paragraph that starts with \b is printed as it is laid out.
TEAM_LIST = (
    "\b\nReady-made teams, in place of FILE.py:FUNCTION, for the --model that you name:\n"
    + ("\n".join(f"  {name:<16}{team.about}" for name, team in TEAMS.items()))
)

Program = Annotated[
    str,
    Argument(
        metavar="FILE.py:FUNCTION",
        help="Your program, solve(question) -> answer. Also a compiled graph (FILE.py:GRAPH or "
        "langgraph.json[:NAME]), or a ready-made team's name.",
    ),
]
MovedProgram = Annotated[
    str | None, Option(metavar="FILE.py:FUNCTION", help="The run's program, if it has moved.")
]
Folder = Annotated[Path, Argument(metavar="DIR", help="A run folder.")]
Tasks = Annotated[
    str,
    Option(
        metavar="FILE",
        help="JSONL, JSON, CSV, TSV or Parquet with question, answer and id, or hf:NAME for a "
        "Hugging Face dataset.",
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Out = Annotated[Path, Option(metavar="DIR", help="The run folder. The same command resumes.")]
Traces = Annotated[int, Option(metavar="N", help="How many labelled failures to make.")]
PerTask = Annotated[int, Option(metavar="N", help="The most traces that one task may give.")]
Modes = Annotated[str | None, Option(metavar="R.3,C", help="Only these modes or families.")]
Lengths = Annotated[
    str | None,
    Option(metavar="1-5,6-10,11-", help="Share the traces evenly among these bins of steps."),
]
ModeFile = Annotated[Path | None, Option(metavar="FILE", help="YAML with modes of your own.")]
RunTools = Annotated[
    str | None,
    Option(metavar="all|none|NAME,...", help="The tools that may run in forks and replays."),
]
Model = Annotated[
    str | None,
    Option(
        "--model",
        metavar="MODEL",
        help="Answer live calls with `local` or a litellm model, not the program's own.",
    ),
]
Environment = Annotated[
    str | None,
    Option(
        metavar="FILE.py:FUNCTION",
        help="A context manager that sets up each run, and yields the state to grade.",
    ),
]


def _option(metavar: str, help: str, kind: type = str) -> object:
    return Annotated[kind | None, Option(metavar=metavar, help=help)]


WRITING = {
    "injector": _option(
        "model|rules|MODEL",
        "Who writes wrong actions: your program's own model (default), rules that cost no "
        "tokens, a litellm model as the designer, or FILE.py:FUNCTION.",
    ),
    "mode_file": ModeFile,
    "protocol": _option(
        "certified|published",
        "Keep a failed fork once there is evidence of its cause (default), or keep any.",
    ),
}
READING_TASKS = {
    "question_column": _option("NAME", "The tasks' column with the question."),
    "answer_column": _option("NAME", "The tasks' column with the reference answer."),
    "id_column": _option("NAME", "The tasks' column with the id."),
    "dataset_config": _option("NAME", "The config of an hf:NAME dataset."),
    "split": _option("NAME", "The split of an hf:NAME dataset."),
}
FORKING = {
    "grader": _option(
        "NAME",
        "match, choice, tests, judge, state, or FILE.py:FUNCTION for grade(task, result, "
        "transcript). The default suits the tasks.",
    ),
    "environment": Environment,
    "run_tools": RunTools,
    "pure_tools": _option(
        "all|NAME,...", "Tools with no state, which a prefix need not run again."
    ),
}
SPENDING = {
    "budget": _option("USD", "The most dollars that the run folder may spend in all.", float),
    "max_tokens": _option("N", "The most live tokens, in all.", int),
    "max_calls": _option("N", "The most live calls, in all.", int),
    "price": _option(
        "MODEL=IN,OUT", "A model's dollars for a million tokens. Can be repeated.", list[str]
    ),
}
RECORDING = {
    **READING_TASKS,
    "model": Model,
    **FORKING,
    "judge_model": _option("MODEL", "The litellm model that the judge grader asks."),
    "not_agents": _option(
        "NAME,...", "Callers that are never blamed (default: user, customer, human and the like)."
    ),
    "grader_fields": _option("NAME,...", "Task fields that only the grader may see."),
    "concurrency": _option("N", "Live model calls in flight (default: 8).", int),
    "workers": _option("N", "Processes that runs share (default: by cores, up to 4).", int),
    "ray": _option("ADDRESS", "Run the program on this Ray cluster."),
    "ray_files": _option("PATH,...", "Further files or folders to ship to the cluster."),
    "retries": _option("N", "Further tries of a failed model call (default: 6).", int),
    "timeout": _option("SECONDS", "The longest that one run may take (default: 1800).", float),
    "call_timeout": _option("SECONDS", "When to try a model call again (default: 600).", float),
    **SPENDING,
}


def with_options(*groups: Mapping[str, object]) -> Callable[[Command], Command]:
    """Show Typer these options in the place of a command's `**options`."""

    def extend(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        shared = (
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
            for group in groups
            for name, option in group.items()
        )
        vars(command)["__signature__"] = inspect.Signature([*own, *shared])
        return command

    return extend


def words(options: Mapping[str, object]) -> list[object]:
    """The options that have a value, as they are typed."""
    lists = ((name, v if isinstance(v, list) else [v]) for name, v in options.items())
    given = ((name, value) for name, values in lists for value in values if value is not None)
    return [word for name, value in given for word in ("--" + name.replace("_", "-"), value)]
