"""Whether a repeated action cost a run anything. One idle repeat does not explain a failure."""

from misstep.data.tape import Step, Tape
from misstep.replay.codecs.wires import prompt_of


def shows_a_loop(seed: Tape, fork: Tape, at: int) -> bool:
    """The action came yet again, or the run lost its turns to it."""
    repeat, *later = fork.steps[at:]
    own = [step for step in later if step.agent == repeat.agent]
    is_cut_off = not later or _calls_a_tool(fork, later[-1])
    if fork.crash or is_cut_off or any(step.action.same_as(repeat.action) for step in own):
        return True
    if len(fork.steps) != len(seed.steps):
        return len(fork.steps) > len(seed.steps)
    # A spent limit leaves a run as long as its seed, but so does an agent that skips a step.
    return not (repeat.action.tool_calls and own and _stops_by_choice(fork, own[0]))


def _stops_by_choice(tape: Tape, step: Step) -> bool:
    prompt = prompt_of(step, tape.blobs)
    could_go_on = prompt.may_call_tool and any(t.name not in tape.control for t in prompt.tools)
    return could_go_on and not _calls_a_tool(tape, step)


def _calls_a_tool(tape: Tape, step: Step) -> bool:
    """A final answer may have the form of a call."""
    return any(call.name not in tape.control for call in step.action.tool_calls)
