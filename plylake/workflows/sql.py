"""Query the lake, the marts and the evaluation results."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from plylake.warehouse.queries import answer
from plylake.warehouse.workspace import Home


def sql(query: str, parameters: Sequence[Any] = (), *, home: Home = None) -> pl.DataFrame:
    """Run a DuckDB query. Each `?` in it takes the next of `parameters`.

    `player_id(namespace, name)` in the query gives the id under which a name is stored,
    `agent_id(namespace, name)` that of a bot which shares its name with a person, and
    `position_key(game, setup)` the key of a position, such as a FEN in chess.
    """
    with answer(query, parameters, home) as rows:
        table: pl.DataFrame = rows.pl()
        return table
