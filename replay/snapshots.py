"""An environment's state as JSON."""

import dataclasses
import json
import sqlite3
from collections.abc import Mapping
from decimal import Decimal
from types import SimpleNamespace

from pydantic_core import PydanticSerializationError, to_jsonable_python


def snapshot(state: object) -> str | None:
    """None for a state that is no data, such as a client."""
    try:
        return None if state is None else json.dumps(state, default=_as_data, ensure_ascii=False)
    except (PydanticSerializationError, TypeError, RecursionError):
        return None


def _as_data(value: object) -> object:
    if isinstance(value, sqlite3.Connection):
        return _tables(value)
    if isinstance(value, sqlite3.Row | Mapping):
        return dict(value)
    if isinstance(value, SimpleNamespace):
        return vars(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, Decimal):
        return float(value)
    return to_jsonable_python(value, bytes_mode="hex")


def _tables(database: sqlite3.Connection) -> dict[str, list[dict[str, object]]]:
    cursor = database.cursor()
    cursor.row_factory = sqlite3.Row
    listing = "select name from sqlite_master where type = 'table' and name not glob 'sqlite_*'"
    return {
        name: list(map(dict, cursor.execute('select * from "{}"'.format(name.replace('"', '""')))))
        for (name,) in cursor.execute(listing).fetchall()
    }
