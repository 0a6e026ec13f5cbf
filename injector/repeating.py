"""Whether a replay did what its tape says."""

from misstep.data.settings import Gate
from misstep.data.tape import Tape
from misstep.replay import drift
from misstep.replay.jobs import Result


def departure(tape: Tape, replay: Result, right: bool | None) -> str | None:
    """How a replay differs from a tape that got this verdict, if it does."""
    if replay.halt:
        return replay.halt.detail
    again = replay.tape
    # A crash's message may hold addresses and ids, so crashes are told apart by type and place.
    crashes = [run.crash and (run.crash.type, run.crash.place) for run in (tape, again)]
    if crashes[0] != crashes[1] or tape.answer != again.answer:
        recorded, seen = (str(run.crash or run.answer) for run in (tape, again))
        return drift.explain("The replay took the same steps to another ending.", recorded, seen)
    if replay.right != right:
        return "The grader gave the same run another verdict."
    return None


def withheld_hint(tape: Tape, gate: Gate) -> str:
    names = ",".join(sorted(name for name in tape.gated if not gate.allows(name)))
    return (
        f"\nIf the run needs the state that {names} builds, add it to --run-tools." if names else ""
    )
