"""The records of a JSON document: a list, an object keyed by id, or one object."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import Options, column_key
from plylake.ingest.readers.chunks import TOO_WIDE, Record
from plylake.ingest.readers.json.events import (
    CLOSES,
    OPENS,
    Event,
    Malformed,
    build,
    events,
    record_paths,
    skip,
)
from plylake.ingest.readers.json.values import as_record
from plylake.ingest.text import TRUNCATED, Truncated, excerpt
from plylake.rules.records import Reject
from plylake.support.errors import PlylakeError

KEY = "_key"
PATHS_SHOWN = 5

Built = tuple[Any, int, str | None]


def _inside(source: Iterator[Event]) -> Iterator[Event]:
    """The first event of each item, or each key, of the list or object just opened."""
    while (event := next(source))[0] not in CLOSES:
        yield event


def _places(first: Event, source: Iterator[Event], path: str, depth: int = 0) -> Iterator[Event]:
    """The opening of each list or object at `path`, which the caller must read to its end."""
    if first[0] not in OPENS:
        return
    if not path:
        yield first
    elif depth >= limits.NESTING:
        skip(source)
    elif first[0] == "start_array":
        for item in _inside(source):
            yield from _places(item, source, path, depth + 1)
    else:
        for _, key in _inside(source):
            value, steps = next(source), key.count(".") + 1
            parts = path.split(".")
            if column_key(key) == column_key(".".join(parts[:steps])):
                yield from _places(value, source, ".".join(parts[steps:]), depth + 1)
            elif value[0] in OPENS:
                skip(source)


def _values(first: Event, source: Iterator[Event], options: Options) -> Iterator[Built]:
    if first[0] == "start_array":
        for item in _inside(source):
            yield build(item, source)
    elif options.records is None:
        yield build(first, source)
    elif (key := next(source))[0] == "map_key":
        value = next(source)
        source = chain([key, value], source)
        if value[0] != "start_map" or column_key(key[1]) in options.wanted:
            yield build(first, source)
            return
        for _, name in _inside(source):
            pairs, size, fault = build(next(source), source)
            yield ((KEY, name), *pairs) if isinstance(pairs, tuple) else None, size, fault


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


def document_records(file: DataFile, options: Options) -> Iterator[Record | Reject]:
    """Numbered from 1. Several documents may follow one another, like the pages of an API."""
    source = events(file, options.encoding)
    path = (options.records or "").removeprefix("$").strip(".")
    position, is_found = 0, False
    try:
        for top in source:
            if top[0] not in OPENS:
                raise Malformed(f"{excerpt(str(top[1]))} is outside any list or object")
            for place in _places(top, source, path):
                is_found = True
                for value, size, fault in _values(place, source, options):
                    position += 1
                    record = (
                        Reject(position, fault)
                        if fault
                        else as_record(position, value, size, options)
                    )
                    if position == 1 and top[0] == "start_map" and options.records is None:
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
