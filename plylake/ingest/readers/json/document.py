"""The records of a JSON document: a list, an object keyed by id, or one object."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import Options, column_key
from plylake.ingest.readers.chunks import TOO_WIDE, Record
from plylake.ingest.readers.json.cursor import Cursor, Malformed
from plylake.ingest.readers.json.values import as_record
from plylake.ingest.text import TRUNCATED, Truncated, excerpt
from plylake.rules.records import Reject
from plylake.support.errors import PlylakeError

KEY = "_key"
TOP = "."  # the path of the document itself
PATHS_SHOWN = 5
SURVEYED_VALUES = 10_000

_OPENS = ("[", "{")
_KEYED = re.compile(r'\{\s*(?:("(?:[^"\\\0-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*")\s*:\s*\{|\})')
_KEY_CHARACTERS = 1000


def _holds_records(cursor: Cursor, options: Options) -> bool:
    """Whether the next object is keyed by id: its first value is an object, and is no column."""
    if options.records is None or not (found := _KEYED.match(cursor.ahead(_KEY_CHARACTERS))):
        return False
    return not found[1] or column_key(json.loads(found[1])) not in options.wanted


def _values(cursor: Cursor, options: Options) -> Iterator[tuple[Any, int, str | None]]:
    if cursor.ahead() == "{" and not _holds_records(cursor, options):
        yield cursor.value()
        return
    for key in cursor.members():
        value, size, fault = cursor.value()
        if key is not None:
            value = ((KEY, key), *value) if isinstance(value, tuple) else None
        yield value, size, fault


def _places(cursor: Cursor, path: list[str], depth: int = 0) -> Iterator[Cursor]:
    """Stops before each list or object at `path`, which the caller must read."""
    if cursor.ahead() not in _OPENS or (path and depth >= limits.NESTING):
        cursor.value()
    elif not path:
        yield cursor
    else:
        for key in cursor.members():
            steps = 0 if key is None else key.count(".") + 1
            if column_key(key or "") == column_key(".".join(path[:steps])):
                yield from _places(cursor, path[steps:], depth + 1)
            else:
                cursor.value()


def _survey(cursor: Cursor, path: tuple[str, ...]) -> Iterator[tuple[str, bool, bool]]:
    """Of each value outside the lists' items: its holder's path, if a list, and if an object."""
    for key in cursor.members():
        yield ".".join(path) or TOP, key is None, cursor.ahead() == "{"
        if key is not None and cursor.ahead() in _OPENS and len(path) + 1 < limits.NESTING:
            yield from _survey(cursor, (*path, key))
        else:
            cursor.value()


def record_paths(file: DataFile, encoding: str | None = None) -> list[str]:
    """Paths that hold several objects, near the file's start. The likeliest comes first."""
    listed, keyed, mixed = Counter[str](), Counter[str](), set()
    with suppress(Malformed, PlylakeError):
        for path, in_list, is_object in islice(
            _survey(Cursor(file, encoding), ()), SURVEYED_VALUES
        ):
            if is_object:
                (listed if in_list else keyed)[path] += 1
            else:
                mixed.add(path)
    by_id = [path for path, count in keyed.most_common() if count > 1 and path not in mixed]
    return list(dict.fromkeys([*(path for path, _ in listed.most_common()), *by_id]))


def _not_found(file: DataFile, options: Options, paths: list[str]) -> PlylakeError:
    if options.records is None:
        cause = "is one object, with its records further in"
    else:
        cause = f"has no records at {excerpt(options.records)}"
    shown = " or ".join(f'"{path[:200]}"' for path in paths[:PATHS_SHOWN] if path.isprintable())
    way_out = f"Set `records` in the mapping to {shown}." if shown else "Check `records`."
    return PlylakeError(f"{file.name} {cause}. {way_out}")


def _refuse_wrapper(file: DataFile, options: Options, record: Record | Reject) -> None:
    """An object around the records must not pass for a record."""
    if isinstance(record, Record) and len(record.fields) > limits.COLUMNS:
        record = Reject(record.position, TOO_WIDE)
    if isinstance(record, Record):
        keys = set(map(column_key, record.fields))
        if 2 * len(options.wanted & keys) >= len(options.wanted):
            return
    paths = record_paths(file, options.encoding)
    holders = {column_key(path.partition(".")[0]) for path in paths}
    if paths and (isinstance(record, Reject) or not holders & options.wanted):
        raise _not_found(file, options, paths)


def document_records(file: DataFile, cursor: Cursor, options: Options) -> Iterator[Record | Reject]:
    """Numbered from 1. Several documents may follow one another, like the pages of an API."""
    path = (options.records or "").removeprefix("$").strip(".")
    position, is_found = 0, False
    try:
        while top := cursor.ahead():
            if top not in _OPENS:
                raise Malformed(f"{excerpt(cursor.ahead(100))} is outside any list or object")
            for place in _places(cursor, path.split(".") if path else []):
                is_found = True
                for value, size, fault in _values(place, options):
                    position += 1
                    refused = Reject(position, fault) if fault else None
                    record = refused or as_record(position, value, size, options)
                    if position == 1 and top == "{" and options.records is None:
                        _refuse_wrapper(file, options, record)
                    yield record
    except Truncated:
        if not position:
            raise
        yield Reject(position + 1, TRUNCATED)
    except Malformed as error:
        place_name = f"{file.name}, after record {position}" if position else file.name
        raise PlylakeError(
            f"{place_name}: this cannot be read as JSON ({error}). "
            "Correct the file, or `format` in the mapping."
        ) from None
    if not is_found:
        raise _not_found(file, options, record_paths(file, options.encoding))
