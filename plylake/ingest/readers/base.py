"""What a reader is: it turns a file of one format into chunks of named columns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import polars as pl

from plylake.ingest.files import DataFile
from plylake.rules.records import Reject

# Two columns that are not the file's own. Every chunk has the first.
POSITION = "_position"  # Int64: the record's line or number in its file, from 1
FAULT = "_fault"  # String: why `Format.finish` refuses the record, else null


@dataclass(frozen=True)
class Options:
    """What a mapping may tell its reader."""

    encoding: str | None = None
    separator: str | None = None
    columns: tuple[str, ...] | None = None  # the names, for a table with no header
    sheet: str | None = None
    records: str | None = None  # the dotted path to a JSON document's list of records
    wanted: frozenset[str] = frozenset()  # `column_key`s that the mapping uses, to find the header


@dataclass(frozen=True)
class Chunk:
    """Some records, in the file's order. Each record read is one row or one reject.

    A column is text exactly as it was written, unless the format itself gives it a type. A nested
    value is JSON text, or a list of plain values.
    """

    rows: pl.DataFrame
    rejects: list[Reject] = field(default_factory=list)
    filtered: int = 0  # sound records that the format says are never wanted
    # The field separator, if this is delimited text, where a number may have a decimal comma.
    separator: str | None = None
    # Whether each position is a line that its record begins, so that reading can go on from there.
    on_lines: bool = False


@dataclass(frozen=True)
class Format:
    name: str
    kind: str  # what one of its files is, for messages: "a PGN file"
    suffixes: tuple[str, ...]
    # Raises PlylakeError, before the first chunk, for a file of another kind.
    read: Callable[[DataFile, Options], Iterator[Chunk]]
    # A record may leave a field out, so chunks may differ in their columns.
    sparse: bool = False
    usual_columns: tuple[str, ...] = ()  # a mapping may name these even if no record has them
    # Its files are many and small, and all write values alike, so they are mapped together.
    pooled: bool = False
    # A record depends on no other file, and is a row or a reject, so it need not be read twice.
    resumable: bool = False
    # The costly part of reading, done only for the records that pass the filters. It keeps the
    # rows and their order, and adds `late_columns` and FAULT.
    finish: Callable[[pl.DataFrame], pl.DataFrame] | None = None
    derived_columns: tuple[str, ...] = ()  # worked out from the others, and no part of an id
    late_columns: tuple[str, ...] = ()


@lru_cache(maxsize=2**12)
def column_key(name: str) -> str:
    """`White Rating `, `white_rating` and `WhiteRating` name one column."""
    return "".join(each for each in name.casefold() if each.isalnum()) or name
