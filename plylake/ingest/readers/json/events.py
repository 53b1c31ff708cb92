"""A JSON document as a stream of events, and values built from them within the limits."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import Any

import ijson

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.chunks import TOO_DEEP
from plylake.ingest.readers.json.values import Number, without_half_characters
from plylake.ingest.text import TOO_LONG, Truncated, excerpt, pieces
from plylake.support.errors import PlylakeError

Event = tuple[str, Any]
OPENS, CLOSES = ("start_map", "start_array"), ("end_map", "end_array")
TOP = "."  # the path of the document itself
SURVEY_EVENTS = 200_000
PLAIN_DECIMALS = 30

# Python writes NaN, which is not JSON, and ijson fails on a number of thousands of digits.
_AWKWARD = r"(?P<missing>NaN|-?Infinity)|(?P<long>-?[0-9.]{400,}|-?[0-9.]{1,400}[eE][-+]?[0-9]{9,})"
_MAY_BE_AWKWARD = re.compile(r"NaN|Infinity|0{400}|0e[-+]?0{9}")
_SHAPE = str.maketrans("123456789.E", "0000000000e")
_STRING_OR_AWKWARD = re.compile(rf'"(?:[^"\\]|\\.)*+"?|(?<![0-9.])(?:{_AWKWARD})')


class Malformed(Exception):
    """The text stops being JSON. The argument says how."""


def _tamed(match: re.Match[str]) -> str:
    return "null" if match["missing"] else f'"{match[0]}"' if match["long"] else match[0]


def _at_commas(file: DataFile, encoding: str | None) -> Iterator[str]:
    """Pieces that split no word, number or escape."""
    held = ""
    try:
        for piece in pieces(file, encoding):
            end = max(piece.rfind(","), piece.rfind("\n"), piece.rfind("["), piece.rfind("}")) + 1
            if end:
                yield held + piece[:end]
            held = piece[end:] if end else held + piece
            if len(held) > limits.RECORD_BYTES:
                raise Malformed(TOO_LONG)
    except Truncated:
        yield held
        raise
    yield held


def _prepared(file: DataFile, encoding: str | None) -> Iterator[bytes]:
    in_string, run = False, 0
    for text in map(without_half_characters, _at_commas(file, encoding)):
        if _MAY_BE_AWKWARD.search(text.translate(_SHAPE)):
            text = _STRING_OR_AWKWARD.sub(_tamed, '"' * in_string + text)[in_string:]
        quotes = text.replace("\\\\", "").replace('\\"', "").count('"')
        in_string ^= bool(quotes % 2)
        run = run + len(text) if in_string and not quotes else 0
        if run > limits.RECORD_BYTES:  # ijson would take quadratic time over it
            raise Malformed(TOO_LONG)
        if text:
            yield text.encode()


def _complaint(error: Exception) -> str:
    """The parser draws an arrow under the place, in a line of the text around it."""
    said = error.args[0]
    said = said.decode(errors="replace") if isinstance(said, bytes) else str(said)
    cause, near, *_ = [*said.split("\n"), ""]
    cause = cause.rpartition("error: ")[2].rstrip(".")
    return f"{cause}, near {excerpt(near[20:].strip())}" if near.strip() else cause


def events(file: DataFile, encoding: str | None) -> Iterator[Event]:
    """Raises Malformed or Truncated, after every event that comes before the fault."""
    found = ijson.sendable_list()
    parser = ijson.basic_parse_coro(found, multiple_values=True)
    try:
        for data in _prepared(file, encoding):
            parser.send(data)
            yield from found
            found.clear()
    except (ijson.JSONError, UnicodeError) as error:
        yield from found
        raise Malformed(_complaint(error)) from None
    try:
        parser.close()
    except ijson.JSONError:
        raise Truncated(f"{file.name} is truncated. Download or copy it again.") from None
    yield from found


def skip(source: Iterator[Event], depth: int = 1) -> None:
    """Passes over the rest of `depth` open lists and objects."""
    while depth:
        kind, _ = next(source)
        depth += (kind in OPENS) - (kind in CLOSES)


def _number(value: int | Decimal) -> Number:
    text = str(value)
    is_small = "E-" in text and -PLAIN_DECIMALS < Decimal(value).adjusted() < 0
    return Number(f"{value:f}" if is_small else text)


def build(first: Event, source: Iterator[Event]) -> tuple[Any, int, str | None]:
    """The value that `first` begins, about how long it is, and the limit that it breaks, if any."""
    (kind, value), size = first, 0
    stack: list[list[Any]] = []
    while True:
        if kind in OPENS:
            stack.append([])
            if len(stack) > limits.NESTING:
                skip(source, len(stack))
                return None, size, TOO_DEEP
        else:
            if kind == "number":
                value = _number(value)
            elif kind == "end_array":
                value = stack.pop()
            elif kind == "end_map":
                items = iter(stack.pop())
                value = tuple(zip(items, items, strict=True))
            size += len(value) + 2 if isinstance(value, str) else 2
            if size > limits.RECORD_BYTES:
                skip(source, len(stack))
                return None, size, TOO_LONG
            if not stack:
                return value, size, None
            stack[-1].append(value)
        kind, value = next(source)


def record_paths(file: DataFile, encoding: str | None = None) -> list[str]:
    """Paths that hold several objects, near the file's start. The likeliest comes first."""
    listed, keyed, mixed = Counter[str](), Counter[str](), set()
    keys: list[str | None] = []  # None for a list
    with suppress(Malformed, PlylakeError):
        for kind, value in islice(events(file, encoding), SURVEY_EVENTS):
            if kind == "map_key":
                keys[-1] = value
            elif kind in CLOSES:
                keys.pop()
            else:
                if 0 < len(keys) <= limits.NESTING and None not in keys[:-1]:
                    path = ".".join(map(str, keys[:-1])) or TOP
                    if kind != "start_map":
                        mixed.add(path)
                    else:
                        (listed if keys[-1] is None else keyed)[path] += 1
                if kind in OPENS:
                    keys.append(None if kind == "start_array" else "")
    by_id = [path for path, count in keyed.most_common() if count > 1 and path not in mixed]
    return list(dict.fromkeys([*(path for path, _ in listed.most_common()), *by_id]))
