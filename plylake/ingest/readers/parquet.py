"""Parquet, whose columns keep their types."""

import json
import math
from collections.abc import Iterator
from datetime import date, time
from decimal import Decimal
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import POSITION, Chunk, Format, Options
from plylake.ingest.readers.chunks import CHUNK_CELLS, CHUNK_CHARACTERS, CHUNK_RECORDS, empty_file
from plylake.ingest.readers.header import Header, column_names
from plylake.ingest.text import TOO_LONG
from plylake.rules.records import Reject
from plylake.support.errors import PlylakeError

MAGIC = b"PAR1"
READ_BYTES = 2**20
POLARS_DIGITS = 38

_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_ERRORS = (
    pa.ArrowException,
    pl.exceptions.PolarsError,
    OSError,
    ValueError,
    OverflowError,
    KeyError,
)


def _plain_type(kind: Any) -> Any:
    """The type that holds such values in Polars, or None if they have to be written as text."""
    if pa.types.is_dictionary(kind):
        return _plain_type(kind.value_type)
    if pa.types.is_null(kind) or kind in (pa.string(), pa.large_string(), pa.string_view()):
        return pa.large_string()
    if pa.types.is_float16(kind):
        return pa.float32()
    if pa.types.is_decimal(kind):
        fits = 0 <= kind.scale <= kind.precision <= POLARS_DIGITS
        return pa.decimal128(kind.precision, kind.scale) if fits else None
    if pa.types.is_timestamp(kind) and kind.tz:  # Polars knows no zone such as +05:30
        return pa.timestamp(kind.unit, "UTC")
    return kind if pa.types.is_primitive(kind) else None


def _plain(value: Any) -> Any:
    """The same value, in the types that JSON has."""
    if isinstance(value, dict):
        return {str(_plain(key)): _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):  # Impala and old Spark store text so
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value.hex()
    return value if value is None or isinstance(value, int | str) else str(value)


def _text(value: Any) -> str | None:
    if isinstance(value, dict | list):
        return json.dumps(_plain(value), ensure_ascii=False, separators=(",", ":"))
    return None if value is None else str(value if isinstance(value, Decimal) else _plain(value))


def _column(values: Any) -> pl.Series:
    if type(values.type) in _LISTS and (kind := _plain_type(values.type.value_type)):
        return pl.Series(values.cast(pa.large_list(kind)))
    if kind := _plain_type(values.type):
        return pl.Series(values.cast(kind))
    return pl.Series(map(_text, values.to_pylist(maps_as_pydicts="strict")), dtype=pl.String)


def _depth(kind: Any) -> int:
    return max((1 + _depth(kind.field(each).type) for each in range(kind.num_fields)), default=0)


def _chunk(batch: Any, names: list[str], done: int) -> Chunk:
    batch.validate(full=True)
    columns = {name: _column(each) for name, each in zip(names, batch.columns, strict=True)}
    positions = pl.int_range(done + 1, done + 1 + len(batch), eager=True)
    rows = pl.DataFrame({POSITION: positions, **columns})
    size = pl.sum_horizontal(0 * pl.col(POSITION), pl.col(pl.String).str.len_bytes())
    is_long = size > limits.RECORD_BYTES
    rejects = [Reject(position, TOO_LONG) for position in rows.filter(is_long)[POSITION]]
    return Chunk(rows.filter(~is_long) if rejects else rows, rejects)


def _batch_rows(file: DataFile, metadata: Any) -> int:
    """How many rows fill a chunk. A file that unpacks to too much is refused."""
    groups = [metadata.row_group(each) for each in range(metadata.num_row_groups)]
    size = sum(each.total_byte_size for each in groups)
    values = sum(each.column(n).num_values for each in groups for n in range(each.num_columns))
    limits.ROWS.check(file.name, metadata.num_rows, file.size)
    limits.UNPACKED.check(file.name, size, file.size)
    limits.CELLS.check(file.name, values, file.size)
    by_size: int = CHUNK_CHARACTERS * metadata.num_rows // max(size, 1)
    by_cells: int = CHUNK_CELLS // max(metadata.num_columns, 1)
    return max(1, min(CHUNK_RECORDS, by_cells, by_size))


def _chunks(file: DataFile, parquet: Any, options: Options) -> Iterator[Chunk]:
    schema = parquet.schema_arrow
    names = column_names(file, Header(0, schema.names, ()), options)
    if not names:
        raise empty_file(file)
    if max(map(_depth, schema.types)) >= limits.NESTING:
        raise PlylakeError(
            f"{file.name} has a column nested more than {limits.NESTING} deep. Remove it."
        )
    done = 0
    for batch in parquet.iter_batches(_batch_rows(file, parquet.metadata), use_threads=False):
        yield _chunk(batch, names, done)
        done += len(batch)
    if done != parquet.metadata.num_rows:
        raise ValueError(f"it has {done:,} of its {parquet.metadata.num_rows:,} rows")
    if not done:
        yield _chunk(pa.RecordBatch.from_pylist([], schema), names, done)


def read_parquet(file: DataFile, options: Options) -> Iterator[Chunk]:
    with file.open_seekable() as stream:
        if not (magic := stream.read(len(MAGIC))):
            raise empty_file(file)
        if magic != MAGIC:
            raise PlylakeError(f"{file.name} is not a Parquet file. Check the file, and `format`.")
        try:
            parquet = pq.ParquetFile(
                stream, buffer_size=READ_BYTES, pre_buffer=False, page_checksum_verification=True
            )
            yield from _chunks(file, parquet, options)
        except _ERRORS as error:
            cause = "".join(filter(str.isprintable, str(error).partition("\n")[0][:120]))
            raise PlylakeError(
                f"{file.name} is truncated or damaged ({cause}). Download or copy it again."
            ) from error


PARQUET = Format("parquet", "a Parquet file", (".parquet", ".pq"), read_parquet, resumable=True)
