"""JSON and JSON Lines. People give either one the other's suffix, so the content decides."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import Chunk, Format, Options
from plylake.ingest.readers.chunks import TOO_DEEP, Record, empty_file, probed, sparse_chunks
from plylake.ingest.readers.json.cursor import Cursor
from plylake.ingest.readers.json.document import document_records
from plylake.ingest.readers.json.values import Number, as_record, decoder, without_half_characters
from plylake.ingest.text import TRUNCATED, lines
from plylake.rules.records import Reject

_DECODER = decoder(Number, strict=False)


def _parse_line(text: str) -> Any:
    # A line cut from a list keeps its comma.
    return _DECODER.decode(without_half_characters(text).rstrip(", \t"))


def _line_records(file: DataFile, options: Options) -> Iterator[Record | Reject]:
    """A damaged line costs only itself."""
    for number, text, ended, fault in lines(file, options.encoding):
        if fault:
            yield Reject(number, fault)
        elif text.strip():
            try:
                yield as_record(number, _parse_line(text), len(text), options)
            except RecursionError:
                yield Reject(number, TOO_DEEP)
            except json.JSONDecodeError as error:
                cause = f"the line is not JSON at character {error.colno}"
                yield Reject(number, cause if ended or text.lstrip()[0] not in "{[" else TRUNCATED)


def _is_in_lines(opening: str, options: Options, *, expected: bool) -> bool:
    first, _, rest = map(str.strip, opening.partition("\n"))
    if options.records is not None or (first.startswith("[") and not (options.columns and rest)):
        return False
    if not first.startswith(("{", "[")) or not rest:
        return expected
    try:
        _parse_line(first)
    except (ValueError, RecursionError):
        return expected and first.startswith('{"') and not first.endswith(("[", "{", ","))
    return True


def read_json(file: DataFile, options: Options, *, in_lines: bool) -> Iterator[Chunk]:
    cursor = Cursor(file, options.encoding)
    if not (opening := cursor.ahead(limits.RECORD_BYTES)):
        raise empty_file(file)
    if on_lines := _is_in_lines(opening, options, expected=in_lines):
        records = probed(file, _line_records(file, options), "JSON Lines")
    else:
        records = probed(file, document_records(file, cursor, options), "JSON", may_be_empty=True)
    return sparse_chunks(file, records, on_lines=on_lines)


JSON = Format(
    "json",
    "a JSON file",
    (".json",),
    partial(read_json, in_lines=False),
    sparse=True,
    resumable=True,
)
JSONL = replace(
    JSON,
    name="jsonl",
    kind="a JSON Lines file",
    suffixes=(".jsonl", ".ndjson"),
    read=partial(read_json, in_lines=True),
)
