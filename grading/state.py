"""Compare an environment's final state with the one that the task expects."""

import json
import math
from collections.abc import Iterator

from pydantic import JsonValue

from misstep.data.records import Task, parse_or_keep
from misstep.grading.columns import EXPECTED_STATE
from misstep.grading.verdicts import Ungraded

_MOST_SHOWN = 20
_ABSENT = object()


def problem(task: Task) -> str | None:
    if isinstance(expected := _expected(task), dict) and expected:
        return None
    return f'has no "{EXPECTED_STATE}" that is a JSON object with keys'


def grade(task: Task, snapshot: str | None) -> tuple[bool, str]:
    expected, state = _expected(task), json.loads(snapshot or "null")
    assert isinstance(expected, dict)
    if not isinstance(state, dict):
        raise Ungraded(
            "the state grader needs an environment that yields a dict, an SQLite connection, or "
            "a function that returns one"
        )
    named = {key: value for key, value in state.items() if key in expected}
    differences = list(_differences("", named, expected))
    if differences and not any(_differences("", _sorted(named), _sorted(expected))):
        # The right things were done in another order, which may or may not matter.
        raise Ungraded("the state differs from the expected one only in the order of a list")
    more = [f"and {len(differences) - _MOST_SHOWN} more"] * (len(differences) > _MOST_SHOWN)
    return not differences, "; ".join(differences[:_MOST_SHOWN] + more)


def _expected(task: Task) -> JsonValue:
    expected = task.fields.get(EXPECTED_STATE, task.answer)
    return parse_or_keep(expected) if isinstance(expected, str) else expected


def _differences(path: str, found: object, expected: object) -> Iterator[str]:
    if isinstance(found, list) and isinstance(expected, list):
        found, expected = dict(enumerate(found)), dict(enumerate(expected))
    if isinstance(found, dict) and isinstance(expected, dict):
        for key in sorted(found.keys() | expected.keys()):
            inner = f"{path}.{key}" if path else str(key)
            yield from _differences(inner, found.get(key, _ABSENT), expected.get(key, _ABSENT))
    elif not _is_same(found, expected):
        yield f"{path} is {_shown(found)}, not {_shown(expected)}"


def _is_same(found: object, expected: object) -> bool:
    if isinstance(found, float) and isinstance(expected, int | float):
        return math.isclose(found, expected, rel_tol=1e-12, abs_tol=1e-9)
    return found == expected


def _shown(value: object) -> str:
    if value is _ABSENT:
        return "absent"
    return json.dumps(value, sort_keys=True, ensure_ascii=False)[:200]


def _sorted(value: object) -> object:
    if isinstance(value, dict):
        return {key: _sorted(item) for key, item in value.items()}
    if isinstance(value, list):
        return sorted(map(_sorted, value), key=lambda item: json.dumps(item, sort_keys=True))
    return value
