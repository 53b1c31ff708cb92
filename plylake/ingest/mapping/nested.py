"""Lists and objects inside a cell. They are kept as JSON text until a mapping looks into them."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from plylake.ingest.readers.base import column_key

ABSENT: Any = object()  # no such field, which is not the same as a null one
BROKEN: Any = object()  # opens like a list or an object, and is neither

_BARE_LIST = re.compile(r"""\[([^\[\]{}'"]*)\]""")


def _load(text: str) -> Any:
    if not (text := text.strip()).startswith(("[", "{")):
        return text
    try:
        # Numbers stay as they are written, since a long id would not survive as a float.
        return json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
    except (ValueError, RecursionError):
        pass
    if bare := _BARE_LIST.fullmatch(text):  # as DuckDB exports it
        return [item.strip() for item in bare[1].split(",")]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return json.loads(json.dumps(ast.literal_eval(text)))  # as pandas exports it
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return BROKEN


def parsed(cells: pl.Series) -> list[Any]:
    if cells.dtype != pl.String:
        return cells.to_list()
    return [None if text is None else _load(text) for text in cells.to_list()]


def child(value: Any, step: str | int | None) -> Any:
    """A field, or an item counted from 1. A field of a list is that field of each item."""
    if isinstance(value, dict):
        if (name := str(step)) in value:
            return value[name]
        alike = [key for key in value if column_key(key) == column_key(name)]
        return value[alike[0]] if len(alike) == 1 else ABSENT
    if isinstance(value, list) and isinstance(step, int):
        return value[step - (step > 0)] if 0 < abs(step) <= len(value) else ABSENT
    if isinstance(value, list):
        items = [child(item, step) for item in value]
        if items and all(item is ABSENT for item in items):
            return ABSENT
        return [None if item is ABSENT else item for item in items]
    return ABSENT


def field_names(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, list):
            yield from field_names(item for item in value if isinstance(item, dict))
        elif isinstance(value, dict):
            yield from value


def as_cell(value: Any) -> str | None:
    if value is None or value is ABSENT or value is BROKEN:
        return None
    if isinstance(value, list | dict | bool):
        return json.dumps(value, default=str)
    # JSON can spell half a character, which no column can hold.
    return value.encode(errors="replace").decode() if isinstance(value, str) else str(value)


def as_cells(values: Iterable[Any]) -> pl.Series:
    return pl.Series([as_cell(value) for value in values], dtype=pl.String)


def as_lists(lists: Sequence[Sequence[Any] | None]) -> pl.Series:
    texts = [None if items is None else [as_cell(item) for item in items] for items in lists]
    return pl.Series(texts, dtype=pl.List(pl.String))
