"""Query the lake, the marts and the evaluation results."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import duckdb
import polars as pl

from plylake.support.errors import PlylakeError
from plylake.warehouse.batches import live_sources
from plylake.warehouse.functions import add_functions
from plylake.warehouse.queries import explained, read_all
from plylake.warehouse.workspace import Home, Workspace


def _namespaces(workspace: Workspace) -> list[str]:
    from plylake.ingest.namespaces import all_namespaces, namespace_of  # few queries need them

    live = {
        namespace_of(workspace, game, source) or game for game, source in live_sources(workspace)
    }
    return sorted(live.union(all_namespaces(workspace)))


@contextmanager
def answer(query: str, parameters: Sequence[Any], home: Home) -> Iterator[duckdb.DuckDBPyRelation]:
    """The query's rows, ready to fetch."""
    if not query.strip("; \t\r\n"):
        raise PlylakeError("The query is empty. Try `show tables`.")
    workspace = Workspace.open(home)
    with read_all(workspace, need_marts=False) as connection:
        failures = add_functions(connection, workspace, partial(_namespaces, workspace))
        try:
            rows = connection.sql(query, params=list(parameters) or None)
            # A statement such as `copy` has no rows to give.
            yield connection.sql("select true as done") if rows is None else rows
        except duckdb.Error as error:
            raise (failures or [PlylakeError(explained(error, workspace))])[0] from error


def sql(query: str, parameters: Sequence[Any] = (), *, home: Home = None) -> pl.DataFrame:
    """Run a DuckDB query. Each `?` in it takes the next of `parameters`.

    `player_id(namespace, name)` in the query gives the id under which a name is stored,
    `agent_id(namespace, name)` that of a bot which shares its name with a person, and
    `position_key(game, setup)` the key of a position, such as a FEN in chess.
    """
    with answer(query, parameters, home) as rows:
        table: pl.DataFrame = rows.pl()
        return table
