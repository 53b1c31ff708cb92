"""Query the lake, the marts and the evaluation results."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import polars as pl

from plylake.support.errors import PlylakeError
from plylake.warehouse.catalog import Connection
from plylake.warehouse.queries import explained, read_all
from plylake.warehouse.register import Directory
from plylake.warehouse.workspace import Home, Workspace


def _position_key(game: str | None, setup: str | None) -> int:
    # Here, since a query that names no position has no need to load Numba.
    from plylake.rules.facts import position_key
    from plylake.rules.registry import get_game

    rules = get_game(str(game))
    try:
        return position_key(rules, rules.position(setup))
    except ValueError as error:
        raise PlylakeError(f"{str(setup)[:100]!r} is not a position in {game}: {error}.") from error


def _add_functions(connection: Connection, workspace: Workspace) -> list[PlylakeError]:
    """Returns a list that collects their errors, which DuckDB would bury in a traceback."""
    failures: list[PlylakeError] = []

    def add(name: str, function: Callable[[Any, Any], int | None], **options: Any) -> None:
        def call(first: Any, second: Any) -> int | None:
            try:
                return function(first, second)
            except PlylakeError as error:
                failures.append(error)
                raise

        connection.create_function(name, call, ["varchar", "varchar"], "bigint", **options)

    find = Directory(workspace).player_ids
    add("player_id", lambda namespace, name: find(namespace, name)[0])
    add("agent_id", lambda namespace, name: find(namespace, name, agent=True)[0])
    # As in `games`, a null setup is the usual start.
    add("position_key", _position_key, null_handling="special")
    return failures


@contextmanager
def answer(query: str, parameters: Sequence[Any], home: Home) -> Iterator[duckdb.DuckDBPyRelation]:
    """The query's rows, ready to fetch."""
    if not query.strip("; \t\r\n"):
        raise PlylakeError("The query is empty. Try `show tables`.")
    workspace = Workspace.open(home)
    with read_all(workspace, need_marts=False) as connection:
        failures = _add_functions(connection, workspace)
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
        return rows.pl()
