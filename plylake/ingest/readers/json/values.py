"""JSON values as cells.

Here an object is a tuple of (key, value) pairs, so that a repeated key can be seen, and a number
is its text, so that no digit is lost.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from plylake.ingest import limits
from plylake.ingest.readers.base import Options
from plylake.ingest.readers.chunks import TOO_DEEP, Record
from plylake.ingest.text import excerpt
from plylake.rules.records import Reject

NOT_AN_OBJECT = "the record is not a JSON object"
UNNAMED = "the record is a list, so the mapping must name its `columns`"

_SURROGATE = re.compile(
    r"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE
)
_quoted = json.JSONEncoder(ensure_ascii=False).encode


class Number(str):
    __slots__ = ()


def decoder(number: Callable[[str], Number], *, strict: bool) -> json.JSONDecoder:
    """Python writes NaN for a missing number, though that is not JSON."""
    return json.JSONDecoder(
        object_pairs_hook=tuple,
        parse_float=number,
        parse_int=number,
        parse_constant=lambda _: None,
        strict=strict,
    )


def without_half_characters(text: str) -> str:
    """JavaScript writes half an emoji when it cuts a name short, and UTF-8 cannot hold that."""
    if "\\ud" not in text and "\\uD" not in text:
        return text
    return _SURROGATE.sub(lambda match: match[1] or "\\ufffd", text)


def _text(value: Any, depth: int) -> str:
    kind = type(value)
    if isinstance(value, Number):
        return value
    if kind is not tuple and kind is not list:
        return _quoted(value)
    if depth >= limits.NESTING:
        raise RecursionError
    if kind is list:
        return "[" + ",".join([_text(item, depth + 1) for item in value]) + "]"
    return "{" + ",".join([f"{_quoted(k)}:{_text(v, depth + 1)}" for k, v in value]) + "}"


def _cell(value: Any) -> str | None:
    return value or None if value is None or isinstance(value, str) else _text(value, 1)


def as_record(position: int, value: Any, size: int, options: Options) -> Record | Reject:
    if isinstance(value, list):
        if not options.columns:
            return Reject(position, UNNAMED)
        if len(value) != len(options.columns):
            return Reject(
                position, f"the list's length is {len(value)}, not {len(options.columns)}"
            )
        value = tuple(zip(options.columns, value, strict=True))
    if not isinstance(value, tuple):
        return Reject(position, NOT_AN_OBJECT)
    try:
        fields = {key: _cell(each) for key, each in value}
        if len(fields) < len(value):
            for key, each in value:
                if _cell(each) != fields[key]:
                    return Reject(position, f"the record has two values for {excerpt(key)}")
    except RecursionError:
        return Reject(position, TOO_DEEP)
    return Record(position, fields, size)
