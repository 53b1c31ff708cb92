"""JSON and JSON Lines. People give either one the other's suffix, so the content decides.

Here an object is a tuple of (key, value) pairs, so that a repeated key can be seen, and a number
is its text, so that no digit is lost.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import Chunk, Format, Options, column_key
from plylake.ingest.readers.chunks import TOO_DEEP, Record, empty_file, probed, sparse_chunks
from plylake.ingest.text import OR_STOP, TOO_LONG, TRUNCATED, Truncated, excerpt, lines, pieces
from plylake.rules.records import Reject
from plylake.support.errors import PlylakeError

KEY = "_key"
TOP = "."  # the path of the document itself
PATHS_SHOWN = 5
SURVEYED_VALUES = 10_000
PLAIN_DECIMALS = 30

NOT_AN_OBJECT = "the record is not a JSON object"
UNNAMED = "the record is a list, so the mapping must name its `columns`"

_SURROGATE = re.compile(
    r"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE
)
_quoted = json.JSONEncoder(ensure_ascii=False).encode

_SPACE = re.compile(r"[ \t\n]+")
_OPEN_STRING = rf'"(?:[^"\\]++|\\.{OR_STOP})*+'
_TO_A_BRACKET = re.compile(rf'(?:[^"\[\]{{}}]++|{_OPEN_STRING}"{OR_STOP})++|[^"]')
_LAST_TOKEN = re.compile(rf"(?:{_OPEN_STRING}\\?|[-+.\w\\]*+)\s*")
_WITH_EXPONENT = re.compile(r"[-.0-9]{1,400}[eE][-+]?[0-9]{1,8}")
_OPENS = ("[", "{")
_KEYED = re.compile(r'\{\s*(?:("(?:[^"\\\0-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*")\s*:\s*\{|\})')
_KEY_CHARACTERS = 1000


class Number(str):
    __slots__ = ()


def _number(text: str) -> Number:
    """In the spelling that the ids of stored records were hashed from."""
    if not _WITH_EXPONENT.fullmatch(text):
        return Number("0" if text == "-0" else text)
    value = Decimal(text)
    is_small = "E-" in str(value) and -PLAIN_DECIMALS < value.adjusted() < 0
    return Number(f"{value:f}" if is_small else value)


# Python writes NaN for a missing number, though that is not JSON.
_decoder = partial(json.JSONDecoder, object_pairs_hook=tuple, parse_constant=lambda _: None)
_OF_LINES = _decoder(parse_float=Number, parse_int=Number, strict=False)
_OF_DOCUMENTS = _decoder(parse_float=_number, parse_int=_number)


def _without_half_characters(text: str) -> str:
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


def _as_record(position: int, value: Any, size: int, options: Options) -> Record | Reject:
    if isinstance(value, list):
        if not options.columns:
            return Reject(position, UNNAMED)
        if len(value) != (width := len(options.columns)):
            return Reject(position, f"the list's length is {len(value)}, not {width}")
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


class Malformed(Exception):
    """The text stops being JSON. The argument says how."""


class Cursor:
    """Its methods raise Malformed or Truncated when they reach the fault."""

    def __init__(self, file: DataFile, encoding: str | None) -> None:
        self._name, self._pieces = file.name, pieces(file, encoding)
        self._text, self._at = "", 0
        self._has_all = self._is_cut = False

    def _read_on(self) -> None:
        """The longest record that is allowed is always in view."""
        if not self._has_all and len(self._text) - self._at <= limits.RECORD_BYTES:
            parts, size = [self._text[self._at :]], 0
            try:
                while size <= limits.RECORD_BYTES:
                    parts.append(next(self._pieces))
                    size += len(parts[-1])
            except (StopIteration, Truncated) as end:
                self._has_all, self._is_cut = True, isinstance(end, Truncated)
            self._text, self._at = "".join(parts), 0

    def _fault(self, cause: str, at: int) -> Exception:
        if not _LAST_TOKEN.fullmatch(self._text, at):
            return Malformed(f"{cause}, near {excerpt(self._text[at : at + 100])}")
        return Truncated(self._name) if self._has_all else Malformed(TOO_LONG)

    def ahead(self, size: int = 1) -> str:
        """The next characters after any white space, or none at the end."""
        self._read_on()
        while space := _SPACE.match(self._text, self._at):
            self._at = space.end()
            self._read_on()
        if self._is_cut and self._at == len(self._text):
            raise Truncated(self._name)
        return self._text[self._at : self._at + size]

    def _take(self, marks: str) -> str:
        if not (mark := self.ahead()) or mark not in marks:
            raise self._fault(f"expecting {' or '.join(marks)}", self._at)
        self._at += 1
        return mark

    def _pass_over(self) -> None:
        """A list or an object that is past a limit."""
        depth = 0
        while self.ahead() and (token := _TO_A_BRACKET.match(self._text, self._at)):
            self._at = token.end()
            if not (depth := depth + (token[0] in "[{") - (token[0] in "]}")):
                return
        raise self._fault("a string is not closed", self._at)

    def value(self) -> tuple[Any, int, str | None]:
        """The next one, its length, and the limit that it breaks, if any."""
        is_nested, start = self.ahead() in _OPENS, self._at
        try:
            value, self._at = _OF_DOCUMENTS.raw_decode(self._text, start)
        except RecursionError:
            self._pass_over()
            return None, 0, TOO_DEEP
        except json.JSONDecodeError as error:
            if not is_nested or self._has_all or not _LAST_TOKEN.fullmatch(self._text, error.pos):
                raise self._fault(error.msg.lower().removesuffix(" at"), error.pos) from None
            self._pass_over()
            return None, 0, TOO_LONG
        text = self._text[start : self._at]
        if (whole := _without_half_characters(text)) != text:
            value = _OF_DOCUMENTS.decode(whole)
        return value, len(text), TOO_LONG if len(text) > limits.RECORD_BYTES else None

    def members(self) -> Iterator[str | None]:
        """Stops before each value of an object or a list, with its key. The caller reads it."""
        closing = "]" if self._take("[{") == "[" else "}"
        is_over = self.ahead() == closing and self._take(closing) == closing
        while not is_over:
            key = None
            if closing == "}":
                if self.ahead() != '"':
                    raise self._fault("expecting a key", self._at)
                key, _ = self.value()[0], self._take(":")
            yield key
            is_over = self._take("," + closing) == closing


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
        values = _survey(Cursor(file, encoding), ())
        for path, in_list, is_object in islice(values, SURVEYED_VALUES):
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
    keys = None
    if isinstance(record, Record) and len(record.fields) <= limits.COLUMNS:
        keys = set(map(column_key, record.fields))
        if 2 * len(options.wanted & keys) >= len(options.wanted):
            return
    paths = record_paths(file, options.encoding)
    holders = {column_key(path.partition(".")[0]) for path in paths}
    if paths and (keys is None or not holders & options.wanted):
        raise _not_found(file, options, paths)


def _document_records(
    file: DataFile, cursor: Cursor, options: Options
) -> Iterator[Record | Reject]:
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
                    record = refused or _as_record(position, value, size, options)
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


def _parse_line(text: str) -> Any:
    # A line cut from a list keeps its comma.
    return _OF_LINES.decode(_without_half_characters(text).rstrip(", \t"))


def _line_records(file: DataFile, options: Options) -> Iterator[Record | Reject]:
    """A damaged line costs only itself."""
    for number, text, ended, fault in lines(file, options.encoding):
        if fault:
            yield Reject(number, fault)
        elif text.strip():
            try:
                yield _as_record(number, _parse_line(text), len(text), options)
            except RecursionError:
                yield Reject(number, TOO_DEEP)
            except json.JSONDecodeError as error:
                cause = f"the line is not JSON at character {error.colno}"
                yield Reject(number, cause if ended or text.lstrip()[0] not in "{[" else TRUNCATED)


def _is_in_lines(opening: str, options: Options, *, expected: bool) -> bool:
    first, _, rest = map(str.strip, opening.partition("\n"))
    if options.records is not None or (first.startswith("[") and not (options.columns and rest)):
        return False
    if not first.startswith(_OPENS) or not rest:
        return expected
    try:
        _parse_line(first)
    except (ValueError, RecursionError):
        return expected and first.startswith('{"') and not first.endswith(("[", "{", ","))
    return True


def _read(file: DataFile, options: Options, *, in_lines: bool = False) -> Iterator[Chunk]:
    cursor = Cursor(file, options.encoding)
    if not (opening := cursor.ahead(limits.RECORD_BYTES)):
        raise empty_file(file)
    if on_lines := _is_in_lines(opening, options, expected=in_lines):
        records = probed(file, _line_records(file, options), "JSON Lines")
    else:
        records = probed(file, _document_records(file, cursor, options), "JSON", may_be_empty=True)
    return sparse_chunks(file, records, on_lines=on_lines)


_read_lines = partial(_read, in_lines=True)
JSON = Format("json", "a JSON file", (".json",), _read, sparse=True, resumable=True)
JSONL = replace(
    JSON, name="jsonl", kind="a JSON Lines file", suffixes=(".jsonl", ".ndjson"), read=_read_lines
)
