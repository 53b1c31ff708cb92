"""Shows the lake to DuckDB as a database called `lake`, the same for dbt, queries and estimates."""

import glob
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa

from plylake.warehouse.lake import live_files
from plylake.warehouse.schema import FACTS, GAME_FACTS, PARTITIONS, TABLES, conform, table_of
from plylake.warehouse.workspace import Workspace

Connection = duckdb.DuckDBPyConnection


def new_connection() -> Connection:
    return duckdb.connect(config={"autoinstall_known_extensions": False})


def fetch(connection: Connection, query: str, parameters: object = None) -> pl.DataFrame:
    return connection.sql(query, params=parameters).pl()


def has_rows(connection: Connection, query: str, parameters: object = None) -> bool:
    return bool(connection.execute(f"select 1 from ({query}) limit 1", parameters).fetchall())


def quoted(name: str) -> str:
    """A name as an SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """Text as an SQL string, for the statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


def file_list(paths: Sequence[Path]) -> str:
    return "[" + ", ".join(literal(glob.escape(str(path))) for path in paths) + "]"


def _relations() -> Iterator[tuple[str, str, str, pa.Schema]]:
    """Each relation's name, the table that it reads, the game that it is of, and its columns."""
    for name, table in TABLES.items():
        yield name, name, "*", table.schema
    yield "facts", "facts", "*", FACTS
    for game in GAME_FACTS:
        yield f"{game}_facts", "facts", game, table_of("facts", game).schema


def create_table(connection: Connection, name: str, rows: pa.Table) -> None:
    connection.register("incoming", rows)
    connection.execute(f"create or replace table {name} as select * from incoming")
    connection.unregister("incoming")


def _with_partitions(rows: pa.Table, values: Sequence[str]) -> pa.Table:
    for name, value in reversed(list(zip(PARTITIONS, values, strict=True))):
        rows = rows.add_column(0, name, pa.repeat(value, len(rows)))
    return rows


def attach_lake(connection: Connection, workspace: Workspace) -> None:
    """Attach views of the batches that are live now. Later commits do not change them."""
    connection.execute("attach ':memory:' as lake")
    # A batch that commits between two listings would show in some tables and not in others.
    batches = set(workspace.lake.glob("game=*/source=*/batch=*"))
    for name, table, game, schema in _relations():
        files = [path for path in live_files(workspace, table, game) if path.parent in batches]
        empty = _with_partitions(schema.empty_table(), [""] * len(PARTITIONS))
        if not files:
            create_table(connection, f"lake.main.{name}", empty)
            continue
        # An earlier judge's facts may have fewer columns.
        by_name = table == "facts"
        stored = (
            f"read_parquet({file_list(files)}, hive_partitioning = true, "
            f"hive_types_autocast = false, union_by_name = {by_name})"
        )
        present = connection.sql(f"from {stored}").columns if by_name else empty.column_names
        columns = (
            quoted(each) if each in present else f"null::{kind} as {quoted(each)}"
            for each, kind in zip(
                empty.column_names, connection.from_arrow(empty).types, strict=True
            )
        )
        connection.execute(
            f"create view lake.main.{name} as select {', '.join(columns)} from {stored}"
        )


def attach_rows(connection: Connection, game: str, rows: Mapping[str, pl.DataFrame]) -> None:
    """Attach a lake that holds only `rows` and lives only in memory."""
    connection.execute("attach ':memory:' as lake")
    for name, table, of_game, schema in _relations():
        if table in rows and of_game in ("*", game):
            arrow = conform(rows[table].to_arrow(), table_of(table, game).schema)
        else:
            arrow = schema.empty_table()
        arrow = _with_partitions(arrow.select(schema.names), (game, "memory", "memory"))
        create_table(connection, f"lake.main.{name}", arrow)
