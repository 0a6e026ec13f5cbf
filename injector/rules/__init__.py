"""Rule writers: wrong actions made from the run itself, with no model call.

A mode is one file whose `edits(reading)` yields its best edits first, and one line in `_RULES`.
"""

from collections.abc import Callable, Iterator

from misstep.injector.rules import (
    calculation,
    delegation,
    hallucination,
    parameters,
    schemas,
    termination,
)
from misstep.injector.rules.reading import Edit, Reading
from misstep.injector.writing import Situation, WrongAction

_RULES: dict[str, Callable[[Reading], Iterator[Edit]]] = {
    "R.1": hallucination.edits,
    "R.3": calculation.edits,
    "A.1": parameters.edits,
    "A.4": termination.edits,
    "C.1": delegation.edits,
}
_MOST = 12

MODES: tuple[str, ...] = tuple(_RULES)


def propose(situation: Situation, mode: str) -> list[WrongAction]:
    """Distinct wrong actions, the likeliest to matter first; none if the mode cannot occur."""
    if mode not in _RULES:
        return []
    original = situation.turn.action
    fits = schemas.checker(situation.prompt, original)
    found: dict[str, WrongAction] = {}
    for rule, action, reason in _RULES[mode](Reading(situation)):
        text = action.render()
        if text not in found and not action.same_as(original) and fits(action):
            found[text] = WrongAction(mode, action, f"rules/{rule}", reason)
            if len(found) == _MOST:
                break
    return list(found.values())
