"""Query the lake, the marts and the evaluation results."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import duckdb
import polars as pl

from plylake.support.errors import PlylakeError
from plylake.warehouse.catalog import Connection
from plylake.warehouse.functions import add_functions
from plylake.warehouse.marts.builds import Build
from plylake.warehouse.queries import explained, read_build
from plylake.warehouse.tables import prepared
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.connect import namespaces


@contextmanager
def running(
    connection: Connection,
    workspace: Workspace,
    build: Build,
    failures: list[PlylakeError],
    query: str,
    parameters: Sequence[Any] = (),
) -> Iterator[duckdb.DuckDBPyRelation]:
    """The query's rows, ready to fetch. `failures` are those of the connection's functions."""
    if not query.strip("; \t\r\n"):
        raise PlylakeError("The query is empty. Try `show tables`.")
    failures.clear()
    try:
        rows = connection.sql(prepared(connection, build, query), params=list(parameters) or None)
        # A statement such as `copy` has no rows to give.
        yield connection.sql("select true as done") if rows is None else rows
    except duckdb.Error as error:
        raise (failures or [PlylakeError(explained(error, workspace))])[0] from error


@contextmanager
def answer(query: str, parameters: Sequence[Any], home: Home) -> Iterator[duckdb.DuckDBPyRelation]:
    workspace = Workspace.open(home)
    with read_build(workspace) as (connection, build):
        failures = add_functions(connection, workspace, partial(namespaces, workspace))
        with running(connection, workspace, build, failures, query, parameters) as rows:
            yield rows


def sql(query: str, parameters: Sequence[Any] = (), *, home: Home = None) -> pl.DataFrame:
    """Run a DuckDB query. Each `?` in it takes the next of `parameters`.

    `player_id(namespace, name)` in the query gives the id under which a name is stored,
    `agent_id(namespace, name)` that of a bot which shares its name with a person, and
    `position_key(game, setup)` the key of a position, such as a FEN in chess.
    """
    with answer(query, parameters, home) as rows:
        table: pl.DataFrame = rows.pl()
        return table
