"""Query the lake, the marts and the evaluation results."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import polars as pl

from plylake.support.errors import PlylakeError
from plylake.warehouse import ids
from plylake.warehouse.queries import read_all
from plylake.warehouse.workspace import Home, Workspace


def _one_line(error: duckdb.Error, workspace: Workspace) -> str:
    message = " ".join(str(error).split("\n\nLINE")[0].split())
    if isinstance(error, duckdb.CatalogException) and not workspace.database.exists():
        return f"{message} (The marts exist only after `plylake build`.)"
    return message


@contextmanager
def answer(query: str, parameters: Sequence[Any], home: Home) -> Iterator[duckdb.DuckDBPyRelation]:
    """The query's rows, ready to fetch."""
    if not query.strip("; \t\r\n"):
        raise PlylakeError("The query is empty. Try `show tables`.")
    workspace = Workspace.open(home)
    with read_all(workspace, need_marts=False) as connection:
        connection.create_function(
            "player_id",
            lambda namespace, name: ids.player_id(workspace.secret(), namespace, name),
            ["varchar", "varchar"],
            "bigint",
        )
        try:
            rows = connection.sql(query, params=list(parameters) or None)
            # A statement such as `copy` has no rows to give.
            yield connection.sql("select true as done") if rows is None else rows
        except duckdb.Error as error:
            raise PlylakeError(_one_line(error, workspace)) from error


def sql(query: str, parameters: Sequence[Any] = (), *, home: Home = None) -> pl.DataFrame:
    """Run a DuckDB query. Each `?` in it takes the next of `parameters`.

    `player_id(namespace, name)` in the query gives the id under which a name is stored.
    """
    with answer(query, parameters, home) as rows:
        return rows.pl()
