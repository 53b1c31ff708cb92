"""Computing a model's features from rows in memory, by the SQL that made them in the marts.

Planning that SQL takes many times as long as running it on a game or two. DuckDB plans a prepared
statement again whenever it scans a table, so for few rows the steps become one statement that
takes its rows as JSON, and is planned once. Otherwise each step makes a table.
"""

import json
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from queue import Empty, SimpleQueue

import duckdb
import polars as pl

from plylake.support.errors import PlylakeError
from plylake.warehouse.catalog import (
    RELATIONS,
    Connection,
    attach_rows,
    literal,
    new_connection,
    quoted,
)
from plylake.warehouse.features import FeatureSql, is_long, wide_query, with_features
from plylake.warehouse.schema import Tables

MOST_ROWS_FOR_A_PLAN = 20_000
PLANS_KEPT = 32

# What is known only once a game is over, or is the answer itself.
_WITHHELD = {"games": ["n_moves", "ending"], "seats": ["rating", "payoff", "score"]}

# What the marts work out from the whole lake, and the caller knows. Stored models read these
# columns, so none may go.
_UNITS = '"warehouse"."main"."int_units"'
_OBSERVATIONS = '"warehouse"."main"."int_observations"'
_STEPS = '"warehouse"."main"."int_career_steps"'
_TEXTS = dict.fromkeys(("game", "source", "unit", "judge"), "varchar")
_GIVEN = {
    _UNITS: dict.fromkeys(("game", "unit"), "varchar"),
    _OBSERVATIONS: {
        **dict.fromkeys(("observation_id", "player_id", "game_id", "seat"), "bigint"),
        **dict.fromkeys(("n_moves", "n_whole_games", "first_career_move_no"), "bigint"),
        **_TEXTS,
    },
    _STEPS: {
        **dict.fromkeys(("player_id", "game_id", "seat", "ply", "move_no"), "bigint"),
        **{"career_move_no": "bigint", "is_agent": "boolean"},
        **_TEXTS,
    },
}
_IN_ORDER = "order by observation_id"

# A model file may come from anywhere, and its SQL has no business with files.
_CONFINE = "set enable_external_access = false; set lock_configuration = true"

Rows = Tables
Pairs = tuple[tuple[str, str], ...]


def _needed(columns: Pairs, steps: Pairs) -> dict[str, str]:
    """The steps between what is given and the features, parents first."""
    needed, readers = {}, [relation for _, relation in columns]
    for relation, select in reversed(steps):
        if relation not in _GIVEN and any(relation in each for each in readers):
            needed[relation] = select
            readers.append(select)
    return dict(reversed(needed.items()))


class _Plan:
    """One model's statement, prepared on as many connections as are in use at once."""

    def __init__(self, game: str, columns: Pairs, steps: Pairs, filled: frozenset[str]) -> None:
        """Only the inputs in `filled` will have rows, which lets DuckDB drop whole branches."""
        self._filled = filled
        self._columns, self._idle = dict(columns), SimpleQueue[Connection]()
        self._inputs: list[str] = []  # what each parameter holds
        connection = self._connect()
        own = _needed(columns, steps)
        self._steps = {name: self._unpacked(name, kinds) for name, kinds in _GIVEN.items()}
        for name, (table, of_game, schema) in RELATIONS.items():
            relation = f'"lake"."main"."{name}"'
            if any(relation in select for select in own.values()):
                empty = connection.from_arrow(schema.empty_table())
                kinds = dict(zip(empty.columns, map(str, empty.types), strict=True))
                rows = self._unpacked(table if of_game in (None, game) else "", kinds)
                partitions = f"{literal(game)} as game, 'memory' as source, 'memory' as batch"
                self._steps[relation] = f"select {partitions}, * from ({rows})"
        self._steps |= own
        self._prepare = f"prepare features as {self._whole(self._last_step(connection))}"
        connection.execute(self._prepare)
        self._idle.put(connection)

    @staticmethod
    def _connect() -> Connection:
        connection = new_connection()
        connection.execute(f"set threads = 1; {_CONFINE}")
        return connection

    def _unpacked(self, table: str, kinds: Mapping[str, str]) -> str:
        if table not in self._filled:
            nulls = (f"null::{kind} as {quoted(name)}" for name, kind in kinds.items())
            return f"select {', '.join(nulls)} where false"
        self._inputs.append(table)  # a parameter that stands twice would be planned each time
        text = f"${len(self._inputs)}::varchar"
        return f"select unnest(from_json({text}, {literal(json.dumps([kinds]))}), max_depth := 2)"

    def _whole(self, last: str) -> str:
        steps = ", ".join(f"{name} as ({select}\n)" for name, select in self._steps.items())
        statement = f"with {steps} {last}"
        for number, relation in enumerate(self._steps):
            statement = statement.replace(relation, f'"plylake step {number}"')
        return statement

    def _last_step(self, connection: Connection) -> str:
        joins, values = [], dict[str, str]()
        for number, relation in enumerate(dict.fromkeys(self._columns.values())):
            names = [name for name, home in self._columns.items() if home == relation]
            rows = connection.sql(
                self._whole(f"from {relation}"), params=["[]"] * len(self._inputs)
            )
            wide = wide_query(relation, names, long=is_long(rows.columns))
            joins.append(f"left join ({wide}) as part_{number} using (observation_id)")
            values |= {name: f"part_{number}.value_{place}" for place, name in enumerate(names)}
        features = (f"{values[name]} as value_{at}" for at, name in enumerate(self._columns))
        return f"select {', '.join(features)} from {_OBSERVATIONS} {' '.join(joins)} {_IN_ORDER}"

    def run(self, rows: Rows) -> pl.Series:
        try:
            connection = self._idle.get_nowait()
        except Empty:
            (connection := self._connect()).execute(self._prepare)
        texts = (rows[name].write_json() for name in self._inputs)
        # Fetching it as a relation would plan it again.
        found = connection.execute(f"execute features({', '.join(map(literal, texts))})").fetchall()
        self._idle.put(connection)
        schema = dict.fromkeys(self._columns, pl.Float32)
        return pl.DataFrame(found, schema, orient="row").to_struct()


@lru_cache(PLANS_KEPT)
def _plan(game: str, columns: Pairs, steps: Pairs, filled: frozenset[str]) -> _Plan | None:
    """None for SQL that cannot be nested, such as a column named by way of its table."""
    try:
        return _Plan(game, columns, steps, filled)
    except duckdb.Error:
        return None


def _step_by_step(sql: FeatureSql, game: str, rows: Rows) -> pl.Series:
    with new_connection() as connection:
        attach_rows(connection, game, rows)
        connection.execute("attach ':memory:' as warehouse; use warehouse")
        for relation, kinds in _GIVEN.items():
            connection.register("given", rows[relation].to_arrow())
            typed = ", ".join(f"{name}::{kind} as {name}" for name, kind in kinds.items())
            connection.execute(f"create table {relation} as select {typed} from given")
        connection.execute(_CONFINE)
        for relation, select in _needed(
            tuple(sql.columns.items()), tuple(sql.steps.items())
        ).items():
            schema = relation.rpartition('."')[0]
            connection.execute(f"create schema if not exists {schema}")
            connection.execute(f"create table {relation} as {select}")
        return with_features(connection, sql.columns, rows[_OBSERVATIONS])["features"]


def _given(name: str, rows: pl.DataFrame, **same: object) -> pl.DataFrame:
    """`rows` with the relation's columns. Those that it lacks are `same` in every row, or null."""
    own = {each.name: each for each in rows.get_columns()}
    return pl.DataFrame({x: own.get(x, [same.get(x)] * len(rows)) for x in _GIVEN[name]})


def first_features(
    sql: FeatureSql, game: str, rows: Rows, unit: str, starts: pl.DataFrame, steps: pl.DataFrame
) -> pl.Series:
    """Run the SQL over `rows` alone, for a struct of features for each row of `starts`.

    That has a `player_id`, the `game_id` and `seat` of their first step, and `n_moves` to read.
    `steps` has those moves, or seats, each with its `career_move_no`.
    """
    rows = {
        name: each[[x for x in each.columns if x not in _WITHHELD[name]]]
        if name in _WITHHELD
        else each
        for name, each in rows.items()
    }
    if len(rows.get("telemetry", ())):
        rows["telemetry"] = rows["telemetry"].filter("is_feature").drop_nulls("game_id")
    judge = rows["facts"]["judge"][0] if "facts" in rows else None
    same = {"game": game, "source": "memory", "unit": unit, "judge": judge}
    starts = starts["player_id", "game_id", "seat", "n_moves"].with_row_index("observation_id")
    rows[_OBSERVATIONS] = _given(_OBSERVATIONS, starts, **same, first_career_move_no=1)
    rows[_STEPS] = _given(_STEPS, steps, **same, move_no=1)
    rows[_UNITS] = pl.DataFrame({"game": [game], "unit": [unit]})
    if judge:
        # Stored and new facts may be from two releases of an engine. Staging would keep one.
        rows["facts"] = rows["facts"].with_columns(judge=pl.lit(judge))
        rows["judges"] = pl.DataFrame({"judge": [judge], "chosen_at": [datetime(2000, 1, 1)]})
        rows[_UNITS] = rows[_UNITS].clear()
    plan = None
    if sum(map(len, rows.values())) <= MOST_ROWS_FOR_A_PLAN:
        filled = frozenset(name for name, each in rows.items() if len(each))
        plan = _plan(game, tuple(sql.columns.items()), tuple(sql.steps.items()), filled)
    try:
        return (plan.run(rows) if plan else _step_by_step(sql, game, rows)).alias("features")
    except duckdb.Error as error:
        raise PlylakeError(
            f"The feature SQL failed: {str(error).splitlines()[0]} Features may read "
            "only the lake, through ref() and source(), and may not be incremental."
        ) from error
