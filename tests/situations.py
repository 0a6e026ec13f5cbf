"""Builds one step of a seed, for tests of writers and filters."""

import json
from dataclasses import replace

from misstep.data.records import Action, Image, Message, Prompt, Task, ToolCall, ToolSpec
from misstep.data.transcript import ToolResult, Transcript, Turn
from misstep.injector.rules import propose
from misstep.injector.writing import Situation


def call(tool, text="", id="call_Zx81", **arguments):
    return Action(
        text=text, tool_calls=(ToolCall(id=id, name=tool, arguments=json.dumps(arguments)),)
    )


def spec(tool, optional=(), **fields):
    properties = {k: {"type": v} if isinstance(v, str) else v for k, v in fields.items()}
    required = [name for name in fields if name not in optional]
    schema = {"properties": properties, "required": required, "additionalProperties": False}
    return ToolSpec(name=tool, parameters=schema)


def situation(
    question,
    steps,
    at=-1,
    answer=None,
    system="",
    before=(),
    after=(),
    control=(),
    agents=(),
    **prompt,
):
    """Steps are (agent, text or action) or (agent, action, tool output), all heard by everyone."""
    turns = []
    for index, (agent, action, *outputs) in enumerate(steps):
        action = Action(text=action) if isinstance(action, str) else action
        tool = action.tool_calls[0].name if action.tool_calls else "executor"
        results = [
            ToolResult(tool=tool, arguments="", output=o, agent=agent, after_step=index)
            for o in outputs
        ]
        turns.append(Turn(step=index, agent=agent, action=action, results=results))
    me = turns[at]
    messages = [Message(role="system", text=system), *before, Message(role="user", text=question)]
    for turn in turns[: me.step]:
        role = "assistant" if turn.agent == me.agent else "user"
        messages.append(
            Message(role=role, text=turn.action.text, tool_calls=turn.action.tool_calls)
        )
        messages += [Message(role="tool", text=result.output) for result in turn.results]
    return Situation(
        Task(id="t", question=question, answer=answer),
        Transcript(steps=turns, instructions={me.agent: system}, answer=turns[-1].action.text),
        me.step,
        Prompt(messages=[*messages, *after], **prompt),
        tuple(dict.fromkeys([*(turn.agent for turn in turns), *agents])),
        frozenset(control),
    )


def with_image(step, width=800, height=600):
    """The same step, with an image beside the first user message."""
    messages = list(step.prompt.messages)
    at = next(at for at, message in enumerate(messages) if message.role == "user")
    image = Image(source="a.png", width=width, height=height)
    messages[at] = messages[at].model_copy(update={"images": (image,)})
    return replace(step, prompt=step.prompt.model_copy(update={"messages": tuple(messages)}))


def examples(*pairs):
    return [
        Message(role=r, text=t)
        for pair in pairs
        for r, t in zip(("user", "assistant"), pair, strict=True)
    ]


def texts(step, mode):
    return [wrong.action.text for wrong in propose(step, mode)]


def arguments(step, mode):
    return [wrong.action.tool_calls[0].parsed_arguments() for wrong in propose(step, mode)]
