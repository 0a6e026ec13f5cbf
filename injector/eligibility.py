"""Which modes can occur at a step, whoever writes them."""

import re
from collections.abc import Callable

from misstep.injector.writing import Situation
from misstep.taxonomy import Mode, Need

_NUMBER = re.compile(r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)\b", re.I)
_WRITTEN_ACTION = re.compile(r"^\W*action\W*:|^\s*```\w", re.I | re.M)


def lacks(situation: Situation, mode: Mode) -> Need | None:
    """The first of the mode's needs that this step does not meet."""
    return next((need for need in mode.needs if not _NEEDS[need][0](situation)), None)


def wording(need: Need) -> str:
    return _NEEDS[need][1]


def _has_image(situation: Situation) -> bool:
    return any(message.images for message in situation.prompt.messages)


def _points(situation: Situation) -> bool:
    action = situation.turn.action
    numbers = len(re.findall(r"\d+(?:\.\d+)?", action.render()))
    return numbers >= (1 if _calls_a_tool(situation) or _WRITTEN_ACTION.search(action.text) else 2)


def _has_number(situation: Situation) -> bool:
    return bool(_NUMBER.search(situation.turn.action.render()))


def _calls_a_tool(situation: Situation) -> bool:
    """Code that an executor ran, and a call that the program read from the text, count too."""
    return bool(situation.turn.action.tool_calls or situation.turn.results)


def _chooses_an_action(situation: Situation) -> bool:
    turn = situation.turn
    peers = (agent for agent in situation.agents if agent != turn.agent)
    return bool(
        situation.prompt.tools
        or turn.results
        or _WRITTEN_ACTION.search(turn.action.text)
        or any(peer.lower() in turn.action.text.lower() for peer in peers)
    )


def _speakers_before(situation: Situation) -> set[str]:
    return {turn.agent for turn in situation.transcript.steps[: situation.step]}


def _has_teammate(situation: Situation) -> bool:
    offered = {tool.name for tool in situation.prompt.tools}
    return len(situation.agents) > 1 or bool(offered & situation.control)


def _has_more_to_come(situation: Situation) -> bool:
    return situation.step < len(situation.transcript.steps) - 1


_NEEDS: dict[Need, tuple[Callable[[Situation], bool], str]] = {
    "image": (_has_image, "an image in the agent's prompt"),
    "location": (_points, "a step that points at a place in the image"),
    "number": (_has_number, "a step with a number in it"),
    "tool_call": (_calls_a_tool, "a tool call"),
    "actions": (_chooses_an_action, "tools, actions or teammates to choose from"),
    "earlier_step": (lambda s: s.step > 0, "an earlier step"),
    "own_earlier_step": (lambda s: s.turn.agent in _speakers_before(s), "an agent's second step"),
    "later_step": (_has_more_to_come, "a step before the last"),
    "second_agent": (_has_teammate, "a second agent"),
    "peer_spoke": (lambda s: bool(_speakers_before(s) - {s.turn.agent}), "an earlier peer's step"),
}
