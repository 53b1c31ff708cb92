"""JSON Lines, where a damaged line costs only itself."""

import json
from collections.abc import Iterator
from typing import Any

from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import Options
from plylake.ingest.readers.chunks import TOO_DEEP, Record
from plylake.ingest.readers.json.values import Number, as_record, without_half_characters
from plylake.ingest.text import TRUNCATED, lines
from plylake.rules.records import Reject

_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple,
    parse_float=Number,
    parse_int=Number,
    parse_constant=lambda _: None,
    strict=False,
)


def parse_line(text: str) -> Any:
    # A line cut from a list keeps its comma.
    return _DECODER.decode(without_half_characters(text).rstrip(", \t"))


def line_records(file: DataFile, options: Options) -> Iterator[Record | Reject]:
    for number, text, ended, fault in lines(file, options.encoding):
        if fault:
            yield Reject(number, fault)
        elif text.strip():
            try:
                yield as_record(number, parse_line(text), len(text), options)
            except RecursionError:
                yield Reject(number, TOO_DEEP)
            except json.JSONDecodeError as error:
                cause = f"the line is not JSON at character {error.colno}"
                yield Reject(number, cause if ended or text.lstrip()[0] not in "{[" else TRUNCATED)
