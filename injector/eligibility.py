"""Which modes can occur at a step, whoever writes them."""

import re
from collections.abc import Callable

from misstep.grading import choice
from misstep.injector.writing import Situation
from misstep.taxonomy import Mode, Need

_NUMBER_WORD = re.compile(
    r"\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|half|twice|dozen"
    r"|(?:twen|thir|four|for|fif|six|seven|eigh|nine)(?:teen|ty)|hundred|thousand|[mb]illion)\b",
    re.IGNORECASE,
)
_WRITTEN_ACTION = re.compile(
    r"""(?:^|["'])[^\w\n]{0,8}(?:action|tool|function|command)(?:[ _]?name| \d+)?[^\w\n]{0,4}:"""
    r"|<(?:tool|function|action|invoke)|^[ \t`]{0,8}[a-z_][\w.]{1,60}[(\[].{0,2000}[)\]]`?$",
    re.IGNORECASE | re.MULTILINE,
)
_POINTING = re.compile(
    r"click|hover|crop|zoom|drag|(?<![a-z])(?:tap|press|select|point|box|region|cell|element"
    r"|left|right|top|bottom|upper|lower|above|below|middle|cent(?:er|re)|corner)(?![a-z])",
    re.IGNORECASE,
)


def lacks(situation: Situation, mode: Mode) -> Need | None:
    """The first of the mode's needs that this step does not meet."""
    return next((need for need in mode.needs if not _NEEDS[need][0](situation)), None)


def wording(need: Need) -> str:
    return _NEEDS[need][1]


def _has_image(situation: Situation) -> bool:
    return any(message.images for message in situation.prompt.messages)


def _points(situation: Situation) -> bool:
    """By coordinates, by a number in an action, or in words."""
    text = situation.turn.action.render()
    numbers = len(re.findall(r"\d+(?:\.\d+)?", text))
    return numbers >= (1 if _calls_a_tool(situation) else 2) or bool(_POINTING.search(text))


def _has_number(situation: Situation) -> bool:
    """An option's letter may stand for one."""
    text, options = situation.turn.action.render(), choice.list_options(situation.task.question)
    text += " ".join(
        option for letter, option in options.items() if re.search(rf"\b{letter}\b", text)
    )
    return any(map(str.isnumeric, text)) or bool(_NUMBER_WORD.search(text))


def _calls_a_tool(situation: Situation) -> bool:
    """The program may read a call or code from the text, and run it where no adapter sees."""
    turn = situation.turn
    if turn.action.tool_calls or turn.results:
        return True
    if "```" in turn.action.text:
        return _has_more_to_come(situation)
    return bool(_WRITTEN_ACTION.search(turn.action.text))


def _chooses_an_action(situation: Situation) -> bool:
    """A teammate can be called on in any message, and a schema's enum may list routes."""
    prompt = situation.prompt
    has_choices = prompt.tools or "'enum'" in str(prompt.reply_schema)
    return bool(has_choices) or _calls_a_tool(situation) or _has_teammate(situation)


def _speakers_before(situation: Situation) -> set[str]:
    return {turn.agent for turn in situation.transcript.steps[: situation.step]}


def _has_teammate(situation: Situation) -> bool:
    offered = {tool.name for tool in situation.prompt.tools}
    # A teammate that no seed has called on is known only by its handoff.
    hands_off = any(name in situation.control or "transfer_to_" in name for name in offered)
    return len(situation.agents) > 1 or hands_off


def _has_more_to_come(situation: Situation) -> bool:
    """A run may end on a tool's result, with no step after it."""
    works = any(result.tool not in situation.control for result in situation.turn.results)
    return works or situation.step < len(situation.transcript.steps) - 1


_NEEDS: dict[Need, tuple[Callable[[Situation], bool], str]] = {
    "image": (_has_image, "an image in the agent's prompt"),
    "location": (_points, "a step that points at a place in the image"),
    "number": (_has_number, "a step with a number in it"),
    "tool_call": (_calls_a_tool, "a tool call"),
    "actions": (_chooses_an_action, "tools, actions or teammates to choose from"),
    "earlier_step": (lambda s: s.step > 0, "an earlier step"),
    "own_earlier_step": (lambda s: s.turn.agent in _speakers_before(s), "an agent's second step"),
    "later_step": (_has_more_to_come, "a step with work after it"),
    "second_agent": (_has_teammate, "a second agent"),
    "peer_spoke": (lambda s: bool(_speakers_before(s) - {s.turn.agent}), "an earlier peer's step"),
}
