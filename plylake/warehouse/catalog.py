"""Shows the lake to DuckDB as a database called `lake`, the same for dbt, queries and estimates."""

import glob
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa

from plylake.rules.registry import games_with
from plylake.support.parallel import cores
from plylake.warehouse.batches import live_batches, part_of, tables_in
from plylake.warehouse.schema import FACTS, PARTITIONS, TABLES, Tables, conform, table_of
from plylake.warehouse.workspace import Workspace

Connection = duckdb.DuckDBPyConnection
Node = dict[str, Any]  # of a syntax tree

# For each relation: the table that it reads, the one game that it is of, and its columns.
RELATIONS: dict[str, tuple[str, str | None, pa.Schema]] = {
    **{name: (name, None, table.schema) for name, table in TABLES.items()},
    "facts": ("facts", None, FACTS),
    **{
        f"{game}_facts": ("facts", game, table_of("facts", game).schema)
        for game in games_with(lambda spec: spec.facts)
    },
}


def new_connection() -> Connection:
    # DuckDB would count the cores that this process is kept off.
    return duckdb.connect(config={"autoinstall_known_extensions": False, "threads": cores()})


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


def parsed(connection: Connection, select: str, visit: Callable[[Node], Node]) -> Node | None:
    """DuckDB's syntax tree, with `visit` applied from the leaves up. None if not one select."""
    ((text,),) = connection.execute("select json_serialize_sql(?::varchar)", [select]).fetchall()
    tree: Node = json.loads(text, object_hook=visit)
    return None if tree["error"] else tree


def file_list(paths: Sequence[Path]) -> str:
    return "[" + ", ".join(literal(glob.escape(str(path))) for path in paths) + "]"


def create_table(connection: Connection, name: str, rows: pa.Table) -> None:
    connection.register("incoming", rows)
    connection.execute(f"create or replace table {name} as select * from incoming")
    connection.unregister("incoming")


def _with_partitions(rows: pa.Table, values: Sequence[str]) -> pa.Table:
    for name, value in reversed(list(zip(PARTITIONS, values, strict=True))):
        rows = rows.add_column(0, name, pa.repeat(value, len(rows)))
    return rows


class LakeFiles:
    """The batches that are live now. Use it inside `reading`, so that they stay."""

    def __init__(self, workspace: Workspace, game: str = "*", source: str = "*") -> None:
        self.batches = {each: tables_in(each) for each in live_batches(workspace, game, source)}

    def select(
        self, connection: Connection, relation: str, batches: Iterable[Path] | None = None
    ) -> str:
        """A query for the rows of one of the lake's relations, in all batches or in some."""
        table, game, schema = RELATIONS[relation]
        files = [
            self.batches[batch][table]
            for batch in (self.batches if batches is None else batches)
            if table in self.batches[batch] and game in (None, part_of(batch.parents[1]))
        ]
        empty = _with_partitions(schema.empty_table(), [""] * len(PARTITIONS))
        # An earlier judge's facts may have fewer columns.
        by_name = table == "facts"
        stored = (
            f"read_parquet({file_list(files)}, hive_partitioning = true, "
            f"hive_types_autocast = false, union_by_name = {by_name})"
        )
        if files and not by_name:
            return f"select {', '.join(map(quoted, empty.column_names))} from {stored}"
        present = connection.sql(f"from {stored}").columns if files else []
        kinds = zip(empty.column_names, connection.from_arrow(empty).types, strict=True)
        columns = (
            quoted(name) if name in present else f"null::{kind} as {quoted(name)}"
            for name, kind in kinds
        )
        return f"select {', '.join(columns)} {f'from {stored}' if files else 'where false'}"


def attach_lake(connection: Connection, files: LakeFiles) -> None:
    connection.execute("attach ':memory:' as lake")
    for name in RELATIONS:
        connection.execute(f"create view lake.main.{name} as {files.select(connection, name)}")


def attach_rows(connection: Connection, game: str, rows: Tables) -> None:
    """Attach a lake that holds only `rows` and lives only in memory."""
    connection.execute("attach ':memory:' as lake")
    for name, (table, of_game, schema) in RELATIONS.items():
        if table in rows and of_game in (None, game):
            arrow = conform(rows[table].to_arrow(), table_of(table, game).schema)
        else:
            arrow = schema.empty_table()
        arrow = _with_partitions(arrow.select(schema.names), (game, "memory", "memory"))
        create_table(connection, f"lake.main.{name}", arrow)
