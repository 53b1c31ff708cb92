"""Parquet files that every reader gets the same values from."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import BinaryIO

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

ROWS_IN_A_GROUP = 2**17  # at least, but for a file's last


def for_pandas(long_integers: Iterable[str]) -> dict[str, str]:
    """Without this metadata, one null makes pandas read a column of ids as floats."""
    kinds = {"pandas_type": "int64", "numpy_type": "Int64", "metadata": None}
    columns = [{"name": name, "field_name": name, **kinds} for name in long_integers]
    return {"pandas": json.dumps({"index_columns": [], "column_indexes": [], "columns": columns})}


def with_metadata(schema: pa.Schema, metadata: Mapping[str, str]) -> pa.Schema:
    long_integers = (field.name for field in schema if field.type == pa.int64())
    return schema.with_metadata({**for_pandas(long_integers), **metadata})


def write_table(table: pa.Table, file: BinaryIO, metadata: Mapping[str, str] | None = None) -> None:
    table = table.replace_schema_metadata(with_metadata(table.schema, metadata or {}).metadata)
    pq.write_table(table, file, compression="zstd", row_group_size=ROWS_IN_A_GROUP)


def write_frame(rows: pl.DataFrame, path: Path, metadata: Mapping[str, str] | None = None) -> None:
    with path.open("wb") as file:
        write_table(rows.to_arrow(), file, metadata)
