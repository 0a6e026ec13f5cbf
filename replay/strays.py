"""Refuses the calls that cannot be recorded, so that none goes out live unnoticed."""

from functools import partial
from typing import TYPE_CHECKING

from misstep.data.attempts import Outcome
from misstep.data.errors import MisstepError
from misstep.replay import scope
from misstep.replay.codecs.codec import Unrecordable

if TYPE_CHECKING:
    from misstep.replay.run import Run

ACTIVE_RUNS: "set[Run]" = set()


def refuse(reason: str) -> MisstepError:
    """Halt the caller's run, or every run if it has none: the program may swallow the error."""
    caller = scope.current().run
    for run in [caller] if caller else list(ACTIVE_RUNS):
        # A call that only a fork's path reaches costs that fork, not the command.
        halt = partial(run.halt, Outcome.OUTAGE, reason, fatal=run.job.tape is None)
        run.engine.call_soon_threadsafe(halt)
    return MisstepError(reason)


def refuse_api(api: str, client: str | None = None) -> MisstepError:
    route = f"{api} through {client}" if client else api
    return refuse(
        f"The program calls {route}, which Misstep cannot record, so the call was not sent. "
        "Misstep records Chat Completions, Responses, Anthropic Messages and Gemini's "
        "generateContent, made with the providers' SDKs, litellm or httpx."
    )


def refuse_feature(feature: Unrecordable) -> MisstepError:
    return refuse(f"Misstep cannot record a model call, so it was not sent. It uses {feature}.")


def refuse_stray_call() -> MisstepError:
    return refuse(
        "The program made a model call that belongs to no run, so it was not sent. Make model "
        "calls inside the function: not on import, in another process, or on a thread that was "
        "started on import."
    )


def refuse_stray_tool(name: str) -> None:
    if ACTIVE_RUNS and not scope.current().free:
        raise refuse(
            f"The tool {name} was called on a thread that belongs to no run, so it was not run. "
            "Start such threads inside the function."
        )
