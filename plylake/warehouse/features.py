"""Reading features out of the marts, and computing the same ones in memory from the same SQL."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from graphlib import TopologicalSorter
from typing import Any, Self

import duckdb
import polars as pl

from plylake.support.errors import PlylakeError
from plylake.warehouse.catalog import (
    Connection,
    attach_rows,
    create_table,
    fetch,
    has_rows,
    new_connection,
    quoted,
)

# Columns of a feature model that say which observation a row is, and are never features.
KEYS = ("observation_id", "game", "source", "player_id", "game_id", "seat", "n_moves")

# What is known only once a game is over, or is the answer itself.
_WITHHELD = {"games": ["n_moves", "ending"], "seats": ["rating", "payoff", "score"]}

_BUDGETS = '"warehouse"."main"."int_move_budgets"'


@dataclass(frozen=True)
class FeatureSql:
    """Some features and all the SQL behind them. Relations are named as dbt quotes them."""

    columns: dict[str, str]  # each feature's relation
    steps: dict[str, str]  # each relation's compiled SQL, parents first

    @classmethod
    def of(cls, marts: Connection, columns: Mapping[str, str]) -> Self:
        models = {row["id"]: row for row in _definitions(marts)}
        parents = {name: sorted(json.loads(model["parents"])) for name, model in models.items()}
        steps = {}
        for name, model in models.items():
            if model["relation"] not in columns.values():
                continue
            for ancestor in _lineage(name, parents):
                if ancestor in models and models[ancestor]["sql"]:  # else a source, or inlined
                    steps[models[ancestor]["relation"]] = models[ancestor]["sql"]
        return cls(dict(columns), steps)


def _definitions(marts: Connection) -> list[dict[str, Any]]:
    return fetch(marts, "select * from warehouse.model_definitions order by id").to_dicts()


def _lineage(name: str, parents: Mapping[str, list[str]]) -> list[str]:
    """A model and all its ancestors, parents first."""
    graph, waiting = {}, [name]
    while waiting:
        if (node := waiting.pop()) not in graph:
            graph[node] = parents.get(node, [])
            waiting += graph[node]
    return list(TopologicalSorter(graph).static_order())


def feature_columns(marts: Connection) -> dict[str, str]:
    """Every numeric column of the models tagged `features`, with its relation."""
    columns: dict[str, str] = {}
    for model in _definitions(marts):
        if not (model["is_features"] and model["relation"]):
            continue
        relation = model["relation"]
        schema = fetch(marts, f"select * from {relation} limit 0").schema
        repeats = f"select 1 from {relation} group by observation_id having count(*) > 1"
        if "observation_id" not in schema or has_rows(marts, repeats):
            raise PlylakeError(
                f"The model {model['name']} is tagged `features`, so it needs one row per "
                "`observation_id`. Use the macro plylake.means_over_first_moves."
            )
        for name, kind in schema.items():
            if name in KEYS or not (kind.is_numeric() or kind == pl.Boolean):
                continue
            if name in columns:
                raise PlylakeError(
                    f"The feature {name} is in both {columns[name]} and {relation}. Rename one."
                )
            columns[name] = relation
    return columns


def with_features(
    marts: Connection, columns: Mapping[str, str], observations: pl.DataFrame
) -> pl.DataFrame:
    """Add the features as one struct column, where a user's names can clash with nothing."""
    rows = observations.select("observation_id")
    for relation in dict.fromkeys(columns.values()):
        names = [quoted(name) for name, home in columns.items() if home == relation]
        casts = ", ".join(f"{name}::float as {name}" for name in names)
        found = fetch(marts, f"select observation_id, {casts} from {relation}")
        rows = rows.join(found, "observation_id", "left", maintain_order="left")
    return observations.with_columns(features=rows.select(list(columns)).to_struct())


def first_observations(
    sql: FeatureSql, game: str, rows: Mapping[str, pl.DataFrame], budgets: Sequence[int]
) -> pl.DataFrame:
    """Run the SQL over `rows` alone, and return the observations that start each career."""
    rows = {name: each.drop(_WITHHELD.get(name, []), strict=False) for name, each in rows.items()}
    rows["judges"] = rows["facts"].select(pl.col("judge").first(), chosen_at=datetime(2000, 1, 1))
    with new_connection() as connection:
        attach_rows(connection, game, rows)
        connection.execute("attach ':memory:' as warehouse; use warehouse")
        create_table(connection, _BUDGETS, pl.DataFrame({"n_moves": budgets}).to_arrow())
        # A model file may come from anywhere, and its SQL has no business with files.
        connection.execute("set enable_external_access = false; set lock_configuration = true")
        try:
            for relation, select in sql.steps.items():
                if relation != _BUDGETS:
                    schema = relation.rpartition('."')[0]
                    connection.execute(f"create schema if not exists {schema}")
                    connection.execute(f"create table {relation} as {select}")
            first = "select * from int_observations where first_career_move_no = 1"
            return with_features(connection, sql.columns, fetch(connection, first))
        except duckdb.Error as error:
            raise PlylakeError(
                f"The feature SQL failed: {str(error).splitlines()[0]} Features may read "
                "only the lake, through ref() and source(), and may not be incremental."
            ) from error
