"""Shows the lake to DuckDB as a database called `lake`, the same for dbt, queries and estimates."""

import glob
import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa

from plylake.rules.registry import games_with
from plylake.support.parallel import cores
from plylake.warehouse.batches import live_batches, part_of, tables_in
from plylake.warehouse.schema import FACTS, PARTITIONS, TABLES, table_of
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
    rows: pl.DataFrame = connection.sql(query, params=parameters).pl()
    return rows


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


def types_of(connection: Connection, schema: pa.Schema) -> dict[str, str]:
    types = connection.from_arrow(schema.empty_table()).types
    return dict(zip(schema.names, map(str, types), strict=True))


def select_as(types: Mapping[str, str], table: str = "", present: Collection[str] = ()) -> str:
    """A query for these columns, null where `table` lacks them. With no table it has no rows."""
    columns = ", ".join(
        f"{quoted(name) if name in present else 'null'}::{kind} as {quoted(name)}"
        for name, kind in types.items()
    )
    return f"select {columns} {f'from {table}' if table else 'where false'}"


def _read_parquet(files: Sequence[Path], *, by_name: bool) -> str:
    options = f"hive_partitioning = true, hive_types_autocast = false, union_by_name = {by_name}"
    return f"read_parquet({file_list(files)}, {options})"


class LakeFiles:
    """The batches that are live now. Use it inside `reading`, so that they stay."""

    def __init__(self, workspace: Workspace, game: str = "*", *sources: str) -> None:
        batches = (x for source in sources or "*" for x in live_batches(workspace, game, source))
        self.batches = {each: tables_in(each) for each in batches}

    def of(self, table: str, game: str | None, batches: Iterable[Path] | None = None) -> list[Path]:
        return [
            self.batches[batch][table]
            for batch in (self.batches if batches is None else batches)
            if table in self.batches[batch] and game in (None, part_of(batch.parents[1]))
        ]

    def select(
        self, connection: Connection, relation: str, batches: Iterable[Path] | None = None
    ) -> str:
        """A query for the rows of one of the lake's relations, in all batches or in some."""
        table, game, schema = RELATIONS[relation]
        files = self.of(table, game, batches)
        # An earlier judge's facts may have fewer columns.
        stored = _read_parquet(files, by_name=table == "facts") if files else ""
        if files and table != "facts":
            return f"select {', '.join(map(quoted, (*PARTITIONS, *schema.names)))} from {stored}"
        types = dict.fromkeys(PARTITIONS, "varchar") | types_of(connection, schema)
        return select_as(types, stored, connection.sql(f"from {stored}").columns if files else [])


def attach_lake(connection: Connection, files: LakeFiles) -> None:
    selects = {name: files.select(connection, name) for name in RELATIONS}
    # A game's own facts can still be read once it is uninstalled.
    for game in {part_of(batch.parents[1]) for batch in files.batches}:
        if game not in games_with(lambda spec: spec.rules) and (facts := files.of("facts", game)):
            selects[f"{game}_facts"] = f"from {_read_parquet(facts, by_name=True)}"
    connection.execute("attach ':memory:' as lake")
    for name, select in selects.items():
        connection.execute(f"create view lake.main.{name} as {select}")
