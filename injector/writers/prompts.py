"""What the designer, the agent, the blind check and the narrator are told.

A run's text goes in as JSON, so that nothing in it can pass for our instructions. What is the same
from call to call comes first, for providers' prompt caches.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from string import Template

import yaml
from pydantic import BaseModel, ConfigDict, JsonValue

from misstep.data.injections import Design
from misstep.data.records import Action, Image, Message, Prompt
from misstep.data.transcript import Transcript, Turn
from misstep.injector.writing import Situation
from misstep.taxonomy import Mode, Taxonomy

NO_MISTAKE = "none"
_BRIEF, _FULL = 600, 6000
_TEXTS: dict[str, str] = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())


class _Form(BaseModel):
    # Providers that hold a reply to a schema require this.
    model_config = ConfigDict(extra="forbid")


class Proposal(_Form):
    thinking: str
    fits: bool
    flaw: str | None
    wrong_outcome: str | None


class Verdict(_Form):
    difference: str
    mode: str
    staged: bool


class Account(_Form):
    reason: str | None


def for_designer(
    situation: Situation, mode: Mode, taxonomy: Taxonomy, tried: Sequence[str]
) -> Prompt:
    task, seed = situation.task, situation.transcript
    shown = "\n".join(message.text for message in situation.prompt.messages)
    called = {call.id for message in situation.prompt.messages for call in message.tool_calls}
    unseen = [
        turn
        for turn in seed.steps[: situation.step]
        if turn.action.text.strip() not in shown
        or any(call.id not in called for call in turn.action.tool_calls)
    ]
    record = {
        "task": task.question,
        "right_answer": _clipped(task.answer or seed.answer or "", _FULL),
        "team": list(situation.agents),
        "earlier_steps_that_the_agent_did_not_see": [_turn(turn, _BRIEF) for turn in unseen[-20:]],
        **_scene(situation),
        "step_as_taken": _action(situation.turn.action),
        "who_acts_after_it": [turn.agent for turn in seed.steps[situation.step + 1 :][:10]],
    }
    lines = [f"The mode is {_described(mode)}"]
    lines += [f"For example: {mode.example}"] * bool(mode.example)
    lines += [f"How to make one: {mode.guidance}"] * bool(mode.guidance)
    lines += [f"It is not {n.code} ({n.name}): {n.description}" for n in taxonomy.neighbours(mode)]
    if tried:
        lines.append(
            f"These designs have been tried, so make a different one: {_json(list(tried))}"
        )
    return _prompt(
        _TEXTS["designer"], situation, record, Proposal.model_json_schema(), "\n".join(lines)
    )


def note_to_agent(situation: Situation, design: Design, objection: str | None) -> str:
    original = situation.turn.action.render()
    note = Template(_TEXTS["note"]).substitute(original=original, flaw=design.flaw)
    return f"{note}\nYour last try was no use: {objection}" if objection else note


def for_checker(situation: Situation, action: Action, taxonomy: Taxonomy) -> Prompt:
    """It is told neither the mode that was wanted, nor the design, nor the right answer."""
    modes = "\n".join(_described(mode) for mode in taxonomy.modes)
    record = {
        "task": situation.task.question,
        **_scene(situation),
        "sound_version": _action(situation.turn.action),
        "other_version": _action(action),
    }
    schema = Verdict.model_json_schema()
    schema["properties"]["mode"]["enum"] = [*taxonomy.codes, NO_MISTAKE]
    return _prompt(Template(_TEXTS["checker"]).substitute(modes=modes), situation, record, schema)


def for_narrator(situation: Situation, mode: Mode, fork: Transcript) -> Prompt:
    """It is told neither the right answer, nor the design, nor the seed's own action."""
    at, agent = situation.step, situation.turn.agent
    later = fork.steps[at + 1 :]
    record: dict[str, JsonValue] = {
        "task": situation.task.question,
        "instructions_of_the_agent": _clipped(fork.instructions.get(agent, ""), _FULL),
        "before": [_turn(turn, _FULL) for turn in fork.steps[:at][-20:]],
        "wrong_step": _turn(fork.steps[at], 4 * _FULL),
        "kind_of_mistake": f"{mode.name}: {mode.description}",
        "after": [_turn(turn, _BRIEF) for turn in (*later[:8], *later[8:][-4:])],
        "ending": _clipped(fork.error or fork.answer or "no answer", _BRIEF),
    }
    return _prompt(_TEXTS["narrator"], situation, record, Account.model_json_schema())


def _prompt(
    system: str, situation: Situation, record: object, schema: dict[str, JsonValue], after: str = ""
) -> Prompt:
    text = f"{_json(record)}\n\n{after}".rstrip()
    user = Message(role="user", text=text, images=_images(situation))
    return Prompt(messages=(Message(role="system", text=system), user), reply_schema=schema)


def _scene(situation: Situation) -> dict[str, JsonValue]:
    prompt, images = situation.prompt, _images(situation)
    messages: list[JsonValue] = [
        _filled(
            role=message.role,
            name=message.name,
            **_action(Action(text=message.text, tool_calls=message.tool_calls)),
            attached_images=[images.index(i) + 1 for i in message.images],
        )
        for message in prompt.messages
    ]
    return _filled(
        agent=situation.turn.agent,
        tools=[tool.model_dump() for tool in prompt.tools],
        reply_schema=prompt.reply_schema,
        what_the_agent_was_shown=messages,
    )


def _images(situation: Situation) -> tuple[Image, ...]:
    found = (image for message in situation.prompt.messages for image in message.images)
    return tuple(dict.fromkeys(found))


def _turn(turn: Turn, most: int) -> JsonValue:
    results: list[JsonValue] = [_clipped(result.output, most) for result in turn.results]
    return _filled(agent=turn.agent, did=_clipped(turn.action.render(), most), results=results)


def _action(action: Action) -> dict[str, JsonValue]:
    calls: list[JsonValue] = [
        {"name": call.name, "arguments": call.parsed_arguments()} for call in action.tool_calls
    ]
    return _filled(text=action.text, tool_calls=calls)


def _described(mode: Mode) -> str:
    return f"{mode.code} ({mode.name}): {mode.description} {mode.boundary}".rstrip()


def _filled(**fields: JsonValue) -> dict[str, JsonValue]:
    return {name: value for name, value in fields.items() if value}


def _clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]} [...] {text[-most // 2 :]}"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
