"""Copying a query's rows to Parquet and back, with their types whole."""

import re
from collections.abc import Mapping
from pathlib import Path

from duckdb import DuckDBPyRelation

from plylake.warehouse.catalog import Connection, literal, quoted
from plylake.warehouse.parquet import for_pandas

Columns = Mapping[str, str]  # each one's type in DuckDB

# Parquet has no such types, and DuckDB would round them or refuse some of their values.
_STORED_AS = {
    "HUGEINT": "DECIMAL(38, 0)",
    **dict.fromkeys(("UHUGEINT", "BIGNUM", "BIT", "INTERVAL"), "VARCHAR"),
}
_KEPT = {
    "BOOLEAN",
    "TINYINT",
    "SMALLINT",
    "INTEGER",
    "BIGINT",
    "FLOAT",
    "DOUBLE",
    "VARCHAR",
    "TIMESTAMP",
}
_TYPE = re.compile(rf"""'[^']*'|"[^"]*"|\b({"|".join(_STORED_AS)})\b""")
# The dictionary has room for a row group's games and players. Bloom filters would only cost time.
_OPTIONS = "format parquet, compression zstd, dictionary_size_limit 8192, write_bloom_filter false"


def columns_in(rows: DuckDBPyRelation) -> dict[str, str]:
    kinds = (str(kind).replace('"NULL"', "INTEGER") for kind in rows.types)
    return dict(zip(rows.columns, kinds, strict=True))


def columns_of(connection: Connection, select: str) -> dict[str, str]:
    return columns_in(connection.sql(f"from ({select}\n)"))


def stored(columns: Columns) -> str:
    """The columns of a select, in types that Parquet keeps whole."""
    return ", ".join(
        f"{quoted(name)}::{_TYPE.sub(lambda x: _STORED_AS.get(x[0], x[0]), kind)} as {quoted(name)}"
        for name, kind in columns.items()
    )


def restored(columns: Columns) -> str:
    """The same, read back."""
    others = (x for x, kind in columns.items() if kind not in _KEPT)
    casts = ", ".join(f"{quoted(x)}::{columns[x]} as {quoted(x)}" for x in others)
    return f"* replace ({casts})" if casts else "*"


def copying(select: str, columns: Columns, path: Path) -> str:
    """The statement that writes a query's rows to a file."""
    hint = for_pandas(name for name, kind in columns.items() if kind == "BIGINT")["pandas"]
    options = f"{_OPTIONS}, kv_metadata {{pandas: {literal(hint)}}}"
    rows = f"select {stored(columns)} from ({select}\n)"
    return f"copy ({rows}) to {literal(str(path))} ({options})"
