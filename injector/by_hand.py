"""One fork, at a step and in a mode that the user chose."""

import json
import re
import textwrap

from misstep import taxonomy
from misstep.data.attempts import Attempt, Injection, Outcome
from misstep.data.blobs import digest
from misstep.data.errors import MisstepError
from misstep.data.records import Action, ToolCall, parse_or_keep
from misstep.data.tape import Step, Tape
from misstep.injector import rules, seeding
from misstep.injector.candidates import candidates, obstacle
from misstep.injector.forking import fork
from misstep.injector.lab import Lab
from misstep.injector.ledger import GRADED_RIGHT
from misstep.injector.outcomes import find_attempt
from misstep.injector.permission import require_permission
from misstep.replay.wires import prompt_of

_CALL = re.compile(r"([\w.-]+)\((.*)\)", re.DOTALL)


async def inject(
    lab: Lab, name: str, index: int, mode: str, action: str | Action | None, reason: str | None
) -> Attempt:
    seed = find_attempt(lab.store, name)
    if seed.injection:
        raise MisstepError(f"{name} is a fork. Its seed is {seed.injection.seed_id}.")
    tape = lab.store.tape(seed.id)
    if seed.outcome in GRADED_RIGHT:
        if not 0 <= index < len(tape.steps):
            raise MisstepError(
                f"This seed has steps 0 to {len(tape.steps) - 1}, and no step {index}."
            )
        require_permission(lab)
        if seeding.needs_check(lab, seed):
            seed = await seeding.check(lab, seed, tape)
    if seed.outcome != Outcome.SEED or seed.gate != lab.gate:
        why = (
            seed.detail
            if seed.outcome == Outcome.SEED
            else f"{seed.outcome.meaning}. {seed.detail}"
        )
        raise MisstepError(f"The recording {seed.id} cannot be forked: {why}")
    step = tape.steps[index]
    if why_not := obstacle(lab, tape, step):
        raise MisstepError(f"Step {index} cannot be injected: {why_not}.")

    if action is None:
        injection = _by_rule(lab, seed.id, step, mode)
    else:
        written = _read_action(action, step, tape) if isinstance(action, str) else action
        if written.same_as(step.action):
            raise MisstepError(f"That is the action that {step.agent} took, so it is no injection.")
        plain = _plain_reason(step, mode, written)
        injection = Injection(
            seed_id=seed.id, step=index, mode=mode, action=written, writer="user", reason=plain
        )
    if reason:
        injection = injection.model_copy(update={"reason": reason})
    earlier = lab.ledger.latest(injection.key)
    if earlier and earlier.injection and earlier.outcome in (Outcome.KEPT, Outcome.SPARE):
        if earlier.injection.mode != mode:
            raise MisstepError(f"That action is already {earlier.id}, as {earlier.injection.mode}.")
        return lab.ledger.save(earlier.ended(Outcome.KEPT))
    return await fork(lab, injection)


def _plain_reason(step: Step, mode: str, wrong: Action) -> str:
    did, should = (textwrap.shorten(action.render(), 200) for action in (wrong, step.action))
    return f'{taxonomy.load().mode(mode).name}: {step.agent} gave "{did}" in place of "{should}".'


def _by_rule(lab: Lab, seed_id: str, step: Step, mode: str) -> Injection:
    if mode not in rules.MODES:
        raise MisstepError(f"No rule writes {mode}. Write the action yourself, with --action.")
    found = candidates(lab, seed_id, [mode])
    here = [injection for injection in found if injection.step == step.index]
    if not here:
        steps = ", ".join(map(str, sorted({injection.step for injection in found})))
        elsewhere = f"It fits at step {steps}" if steps else "It fits at no step of this seed"
        raise MisstepError(
            f"No rule for {mode} fits step {step.index}, by {step.agent}. {elsewhere}. "
            "With --action you can write the action yourself."
        )
    return next((i for i in here if lab.ledger.is_open(i.key, lab.gate)), here[0])


def _read_action(text: str, step: Step, tape: Tape) -> Action:
    """Text, then any tool calls as `name({"argument": 1})`, as `Action.render` prints them."""
    originals = step.action.tool_calls
    offered = {tool.name for tool in prompt_of(step, tape.blobs).tools}
    lines, calls = text.split("\n"), list[tuple[str, str]]()
    match parse_or_keep(text):
        case {"name": str(name), "arguments": arguments} if offered:
            lines = []
            calls = [(name, arguments if isinstance(arguments, str) else json.dumps(arguments))]
        case dict() if len(originals) == 1:
            lines, calls = [], [(originals[0].name, text)]
    while offered and lines and (found := _CALL.fullmatch(lines[-1].strip())):
        name, arguments = found[1], found[2].strip() or "{}"
        if not isinstance(parse_or_keep(arguments), dict):
            if name not in offered:
                break
            raise MisstepError(f'Write the arguments as JSON, as in {name}({{"argument": 1}}).')
        calls.insert(0, (name, arguments))
        lines.pop()
    ids = [call.id for call in originals]
    ids += [f"call_{digest(f'{step.reply} {n}')}" for n in range(len(calls))]
    return Action(
        text="\n".join(lines),
        tool_calls=tuple(
            ToolCall(id=id_, name=name, arguments=arguments)
            for id_, (name, arguments) in zip(ids, calls, strict=False)
        ),
    )
