"""Rule writers: wrong actions made from the run itself, with no model call."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module

from misstep import taxonomy
from misstep.injector import eligibility, validity
from misstep.injector.rules import modes
from misstep.injector.rules.reading import Edit, Reading, in_turns
from misstep.injector.writing import Situation, WrongAction

_FILES = [import_module(f"{modes.__name__}.{m.name}") for m in pkgutil.iter_modules(modes.__path__)]
_MOST = 12
_LONGEST_STEP = 40_000
_LONGEST_CONTEXT = 1_000_000

MODES: tuple[str, ...] = taxonomy.load().select({file.MODE for file in _FILES})


def propose(situation: Situation, *codes: str) -> list[WrongAction]:
    """Distinct wrong actions for each mode that can occur, the likeliest to matter first."""
    if _is_too_long(situation):
        return []
    reading = Reading(situation)
    return [wrong for code in codes if code in MODES for wrong in _written(reading, code)]


def _is_too_long(situation: Situation) -> bool:
    """To read only a part would risk a wrong label: the rest may hold what an edit invents."""
    seed = situation.transcript
    results = [*seed.opening, *(result for turn in seed.steps for result in turn.results)]
    in_prompt = sum(
        len(message.text) + sum(len(call.arguments) for call in message.tool_calls)
        for message in situation.prompt.messages
    )
    in_run = sum(len(turn.action.render()) for turn in seed.steps)
    in_run += len(situation.task.question) + sum(len(result.output) for result in results)
    is_long_step = len(situation.turn.action.render()) > _LONGEST_STEP
    return is_long_step or max(in_prompt, in_run) > _LONGEST_CONTEXT


def _written(reading: Reading, code: str) -> list[WrongAction]:
    situation, mode = reading.situation, taxonomy.load().mode(code)
    if eligibility.lacks(situation, mode):
        return []
    found: dict[str, WrongAction] = {}
    streams: list[Iterator[Edit]] = [file.edits(reading) for file in _FILES if code == file.MODE]
    for rule, action, reason in in_turns(streams):
        text = action.render()
        if text in found or action.same_as(reading.action):
            continue
        if not validity.problem(situation, mode, action):
            action = validity.with_ids(situation, action)
            found[text] = WrongAction(code, action, f"rules/{rule}", reason)
            if len(found) == _MOST * (2 if code == "V.2" else 1):  # It rejects, or it signs off.
                break
    return list(found.values())
