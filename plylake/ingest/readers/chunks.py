"""Gathering records into chunks of a bounded size."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import polars as pl

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import FAULT, POSITION, Chunk
from plylake.rules.records import Reject
from plylake.support.errors import PlylakeError

CHUNK_RECORDS = 50_000
CHUNK_CHARACTERS = 8 * 2**20
CHUNK_CELLS = 2_000_000  # a null takes room too
PROBE_RECORDS = 100  # a file that opens with this many rejects is of another kind

TOO_WIDE = f"the record has more than {limits.COLUMNS:,} fields"
TOO_DEEP = f"the record is nested more than {limits.NESTING} deep"
TOO_MANY_MOVES = f"the game has more than {limits.MOVES_PER_GAME:,} moves"


class Record(NamedTuple):
    position: int
    fields: dict[str, Any]
    size: int  # about how many characters it took


def own_name(name: str) -> str:
    """A file's column may not take the name of one of ours."""
    return f"{name}_2" if name in (POSITION, FAULT) else name


def frame(positions: Sequence[int] | pl.Series, columns: Mapping[str, pl.Series]) -> pl.DataFrame:
    named = {own_name(name): column for name, column in columns.items()}
    return pl.DataFrame({POSITION: pl.Series(positions, dtype=pl.Int64), **named})


def empty_file(file: DataFile) -> PlylakeError:
    return PlylakeError(f"{file.name} is empty.")


def other_kind(file: DataFile, kind: str, first: Reject) -> PlylakeError:
    return PlylakeError(
        f"{file.name} cannot be read as {kind} (at {first.position}: {first.reason}). "
        "Check the file, and `format` in the mapping."
    )


def too_many_names(file: DataFile, position: int) -> PlylakeError:
    return PlylakeError(
        f"{file.name}, record {position}: the records so far have more than "
        f"{limits.COLUMNS:,} field names between them. Give them the same names."
    )


def probed(
    file: DataFile, records: Iterable[Record | Reject], kind: str, *, may_be_empty: bool = False
) -> Iterator[Record | Reject]:
    """The same records, unless the first few show that the file is empty or of another kind."""
    records = iter(records)
    rejects: list[Reject] = []
    for record in islice(records, PROBE_RECORDS):
        if isinstance(record, Record):
            yield from chain(rejects, [record], records)
            return
        rejects.append(record)
    if rejects:
        raise other_kind(file, kind, rejects[0])
    if not may_be_empty:
        raise empty_file(file)


def sparse_chunks(
    file: DataFile,
    records: Iterable[Record | Reject],
    *,
    types: Mapping[str, Any] | None = None,
    most: int = CHUNK_RECORDS,
    on_lines: bool = False,
) -> Iterator[Chunk]:
    """At least one chunk, with a column for each field: of text, unless `types` names it."""
    types = types or {}
    names: dict[str, Any] = dict.fromkeys(types)  # of every field so far, in the order met
    rows: list[Record] = []
    rejects: list[Reject] = []
    size = 0

    def chunk() -> Chunk:
        fields = [row.fields for row in rows]
        columns = {
            name: pl.Series([each.get(name) for each in fields], dtype=types.get(name, pl.String))
            for name in names
        }
        return Chunk(frame([row.position for row in rows], columns), rejects, on_lines=on_lines)

    for record in records:
        count = len(rows) + len(rejects)
        if count >= most or size >= CHUNK_CHARACTERS or len(rows) * len(names) >= CHUNK_CELLS:
            yield chunk()
            rows, rejects, size = [], [], 0
        if isinstance(record, Reject):
            rejects.append(record)
        elif len(record.fields) > limits.COLUMNS:
            rejects.append(Reject(record.position, TOO_WIDE))
        else:
            names.update(record.fields)
            if len(names) > limits.COLUMNS:
                raise too_many_names(file, record.position)
            rows.append(record)
            size += record.size
    yield chunk()
