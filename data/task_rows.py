"""The rows of a task file or a dataset, each with its place, whatever the format."""

import base64
import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

from misstep.data import inline, media
from misstep.data.limits import MOST_TASK_FILE_MB, TOO_DEEP
from misstep.data.task_columns import EXAMPLE, Columns, without_repeats

T = TypeVar("T")
Rows = Iterator[tuple[str, object]]
"""Each task as it was read, after its place in the source, such as "line 3"."""

_FORMATS = ".jsonl, .json, .csv, .tsv (each also as .gz) or .parquet"
_JSON = json.JSONDecoder(parse_float=Decimal, object_pairs_hook=without_repeats)
# Files that were joined have byte-order marks within.
_VALUE_START = re.compile(r"[^\s\ufeff]")
_ITEM_START = re.compile(r"[^\s\ufeff,\]]")
_TOP_LINES = 30


class Unusable(Exception):
    """The rest of a message that starts with the source's name."""

    def __init__(self, cause: str, place: str = "") -> None:
        super().__init__(f", {place}: {cause}" if place else f": {cause}")


def numbered(items: Iterable[T], word: str = "item") -> Iterator[tuple[str, T]]:
    return ((f"{word} {number}", item) for number, item in enumerate(items, 1))


def read_file(path: Path, columns: Columns) -> Rows:
    name = path.name.lower()
    read = _TEXT_READERS.get(Path(name.removesuffix(".gz")).suffix)
    try:
        if name.endswith(".parquet"):
            _require_size(path.stat().st_size)
            return _read_parquet(path)
        if read is None:
            cause = "this is a folder" if path.is_dir() else "this kind of file cannot be read"
            raise Unusable(f"{cause}. Give a {_FORMATS} file, or hf:NAME for a dataset.")
        _require_size(path.stat().st_size)
        with gzip.open(path) if name.endswith(".gz") else path.open("rb") as file:
            content = file.read(MOST_TASK_FILE_MB * 10**6 + 1)
        _require_size(len(content))
        return read(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read(), columns)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Unusable(f"this is not a whole gzip file ({error}). Fetch it again.") from None
    except OSError as error:
        raise Unusable(f"{error.strerror}. Check the path of the task file.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Unusable("this is not UTF-8 text. Save the file as UTF-8.", f"line {line}") from None


def _require_size(size: int) -> None:
    if size > MOST_TASK_FILE_MB * 10**6:
        raise Unusable(
            f"a task file may hold at most {MOST_TASK_FILE_MB} MB. Take fewer tasks, or name "
            "their images as files."
        )


def read_dataset(name: str, config: str | None, split: str | None) -> Rows:
    try:
        import datasets
    except ImportError:
        raise Unusable("this needs the datasets extra: pip install 'misstep[datasets]'") from None
    try:
        splits = datasets.load_dataset(name, config)
    except Exception as error:  # It raises all sorts, from many libraries.
        hint = "\nName a config with --dataset-config." if "config" in str(error).lower() else ""
        raise Unusable(f"this dataset cannot be loaded. {error.__cause__ or error}{hint}") from None
    if split is None and len(splits) == 1:
        [split] = splits
    if split not in splits:
        raise Unusable(f"choose one of its splits with --split: {', '.join(splits)}.")
    return _arrow_rows(splits[split].with_format("arrow")[:])


def _read_json(text: str, columns: Columns) -> Rows:
    """A .json file often has a task on each line, and a .jsonl file one list."""
    values = list(_json_values(text))
    match values:
        case [(_, list())]:
            items = _json_values(text.replace("[", " ", 1), _ITEM_START)
            return ((f"{line}, {item}", value) for item, (line, value) in numbered(items))
        case [(_, dict(whole))] if not columns.has_question(whole):
            lists = [value for value in whole.values() if _holds_tasks(value, columns)]
            if len(lists) == 1:
                return numbered(lists[0])
    return iter(values)


def _holds_tasks(value: object, columns: Columns) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and columns.has_question(first)


def _json_values(text: str, opening: re.Pattern[str] = _VALUE_START) -> Rows:
    line, start, end = 1, 0, 0
    while found := opening.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = _JSON.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # Among tasks on lines of their own, one that is left open is noticed a line late.
            is_late = error.colno == 1 and error.lineno > line and text[start] == "{"
            where = "it is not closed" if is_late else f"{error.msg}: column {error.colno}"
            cause = f"this is not valid JSON ({where}). A task looks like {EXAMPLE}."
            raise Unusable(cause, f"line {line if is_late else error.lineno}") from None
        except RecursionError:
            raise Unusable(f"this {TOO_DEEP}.", f"line {line}") from None
        except ValueError as error:
            raise Unusable(f"{error}.", f"line {line}" if text[start] == "{" else "") from None
        yield f"line {line}", value


def _read_table(text: str, columns: Columns) -> Rows:
    """Cells stay text as they were typed. Column names become lower case."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    if not text.strip():
        return
    delimiter, top, header = _find_header(text, columns)
    try:
        without_repeats((name, None) for name in header if name)
    except ValueError as error:
        raise Unusable(f"{error}. Rename one of the columns.", f"line {top}") from None
    needed = 1 + max(at for at, name in enumerate(header) if columns.is_own(name))
    # A data frame saves its index under no name.
    unnamed = [at for at, name in enumerate(header) if at and not name]
    for line, cells in _table_rows(text, delimiter, first=top):
        if line == top or _names(cells) == header:
            continue
        if len(cells) < needed or any(cells[len(header) :]) or _fills(cells, unnamed):
            raise Unusable(
                f"this row has {len(cells)} cell{'s' * (len(cells) > 1)}, which does not fit the "
                f"header on line {top} "
                f"({', '.join(filter(None, header))}). A cell that holds {delimiter!r} or a line "
                "break must be in double quotes, and each column needs a name.",
                f"line {line}",
            )
        cells += [""] * (len(header) - len(cells))
        yield f"line {line}", {name: cells[at] for at, name in enumerate(header) if name}


def _fills(cells: list[str], places: list[int]) -> bool:
    return any(cells[at] for at in places if at < len(cells))


def _find_header(text: str, columns: Columns) -> tuple[str, int, list[str]]:
    """The widest of the first rows that name the question's column, with its delimiter and line."""
    rows = [
        (delimiter, number, _names(next(csv.reader([line], **_dialect(delimiter)))))
        for number, line in enumerate(text.split("\n", _TOP_LINES)[:_TOP_LINES], 1)
        for delimiter in ",;\t|"
    ]
    widest = sorted(rows, key=lambda row: -sum(map(bool, row[2])))
    if header := next((row for row in widest if columns.has_question(row[2])), None):
        return header
    _, line, names = widest[0]
    raise Unusable(f"{columns.no_question(list(filter(None, names)))}.", f"line {line}")


def _table_rows(text: str, delimiter: str, first: int) -> Iterator[tuple[int, list[str]]]:
    body = text.split("\n", first - 1)[-1]
    reader = csv.reader(io.StringIO(body), strict=True, **_dialect(delimiter))
    line = first
    try:
        for row in reader:
            # The white space around a cell of several lines may be a program's indentation.
            cells = [cell if "\n" in cell.strip() else cell.strip() for cell in row]
            if any(cells):
                yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        fix = 'Put the whole cell in double quotes, and write each quote within it as "".'
        raise Unusable(f"the quotes do not pair up ({error}). {fix}", f"line {line}") from None


def _dialect(delimiter: str) -> dict[str, Any]:
    return {"delimiter": delimiter, "skipinitialspace": True}


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def _read_parquet(path: Path) -> Rows:
    import pyarrow.parquet

    with path.open("rb") as file:
        try:
            return _arrow_rows(pyarrow.parquet.ParquetFile(file).read())
        except (pyarrow.ArrowException, OSError) as error:
            raise Unusable(f"this is not a whole Parquet file ({error}).") from None


def _arrow_rows(table: Any) -> Rows:
    names = [name for name in table.column_names if not name.startswith("__index_level_")]
    return numbered(map(_from_arrow, table.select(names).to_pylist()), "row")


def _from_arrow(value: object) -> object:
    match value:
        case str():
            return value
        case {"bytes": bytes(content)} | bytes(content):
            return _data_url(content)
        case {"bytes": None, "path": str(path)}:
            return path
        case Mapping():
            return {key: _from_arrow(item) for key, item in value.items()}
        case list():
            return list(map(_from_arrow, value))
        case date() | time():
            return value.isoformat()
    return value


def _data_url(content: bytes) -> str:
    try:
        url = inline.url_of(media.image_named(media.image_name(content)))
    except ValueError:
        return f"data:application/octet-stream;base64,{base64.b64encode(content).decode()}"
    return inline.put_back(url, lambda _: content)


_TEXT_READERS: dict[str, Callable[[str, Columns], Rows]] = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _read_json),
    **dict.fromkeys((".csv", ".tsv"), _read_table),
}
