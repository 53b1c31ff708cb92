"""Computing a model's features from rows in memory, by the SQL that made them in the marts.

The SQL runs as it is, in databases that have the names of the marts and the lake. Planning it takes
many times as long as running it on a game or two, and DuckDB plans a prepared statement again
whenever it scans a table. So for few rows the steps are views of a function that gives the rows as
JSON, and are planned once, with `shortcuts`. Otherwise each step makes a table.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import cache, lru_cache

import duckdb
import polars as pl

from plylake.support.errors import PlylakeError
from plylake.warehouse.catalog import (
    RELATIONS,
    Connection,
    literal,
    new_connection,
    quoted,
    select_as,
    types_of,
)
from plylake.warehouse.features import (
    OBSERVATIONS,
    STEPS,
    UNITS,
    FeatureSql,
    wide_query,
    with_features,
)
from plylake.warehouse.schema import Tables
from plylake.warehouse.shortcuts import Move, averaged, for_one_judge, means_in

MOST_ROWS_FOR_A_PLAN = 20_000
PLANS_KEPT = 32
CHOSEN_AT = datetime(2000, 1, 1)  # of the one judge, and the one policy

# What is known only once a game is over, or is the answer itself.
_WITHHELD = {"games": ["n_moves", "ending"], "seats": ["rating", "payoff", "score"]}

# Stored models read these columns, so none may go.
_TEXTS = dict.fromkeys(("game", "source", "unit", "judge"), "varchar")
_GIVEN = {
    UNITS: dict.fromkeys(("game", "unit"), "varchar"),
    OBSERVATIONS: {
        **dict.fromkeys(("observation_id", "player_id", "game_id", "seat"), "bigint"),
        **dict.fromkeys(("n_moves", "n_whole_games", "first_career_move_no"), "bigint"),
        **_TEXTS,
    },
    STEPS: {
        **dict.fromkeys(("player_id", "game_id", "seat", "ply", "move_no"), "bigint"),
        **{"career_move_no": "bigint", "is_agent": "boolean"},
        **_TEXTS,
    },
}

_Relations = dict[str, pl.DataFrame]  # the lake's tables, and those in `_GIVEN`
Json = Callable[[], str]  # for a relation's rows, as a list of objects
Features = list[float | None]  # in the order of the model's columns
Selector = Callable[[str, Mapping[str, str]], str]  # a query for a table's rows, with these types


def _create(memory: Connection, kind: str, sql: FeatureSql, game: str, rows: Selector) -> None:
    """Make a view or a table of each step, and of what the steps read."""
    steps = {name: rows(name, types) for name, types in _GIVEN.items()}
    text = " ".join((own := sql.needed()).values()).lower()
    for name, (table, of_game, schema) in RELATIONS.items():
        if name in text:
            select = rows(table if of_game in (None, game) else "", types_of(schema))
            partitions = f"{literal(game)} as game, 'memory' as source, 'memory' as batch"
            steps[f'lake.main."{name}"'] = f"select {partitions}, * from ({select})"
    memory.execute("attach ':memory:' as lake; attach ':memory:' as warehouse; use warehouse")
    # A model file may come from anywhere, and its SQL has no business with files.
    memory.execute("set enable_external_access = false; set lock_configuration = true")
    for schema_name in {relation.rpartition('."')[0] for relation in own}:
        memory.execute(f"create schema if not exists {schema_name}")
    for relation, select in (steps | own).items():
        memory.execute(f"create {kind} {relation} as {select}")


class _Plan:
    """One model's prepared statements, for one thread at a time."""

    def __init__(self, sql: FeatureSql, game: str, filled: frozenset[str]) -> None:
        """Only the tables in `filled` will have rows, which lets DuckDB drop whole branches."""
        self._names, self._memory = list(sql.columns), new_connection()
        rows = self._rows = dict[str, Json]()
        self._as_json = cache(lambda table: rows[table]())

        def unpacked(table: str, types: Mapping[str, str]) -> str:
            records = f"from_json(as_json({literal(table)}), {literal(json.dumps([types]))})"
            select = f"select unnest({records}, max_depth := 2)"
            return select if table in filled else select_as(types)

        # These two pay only on many rows.
        slow = "join_filter_pushdown, compressed_materialization"
        self._memory.execute(f"set threads = 1; set disabled_optimizers = '{slow}'")
        self._memory.create_function("as_json", self._as_json, ["text"], "text", side_effects=True)
        steps = {name: for_one_judge(name, select) for name, select in sql.steps.items()}
        _create(self._memory, "view", FeatureSql(sql.columns, steps), game, unpacked)
        self._averaged: list[list[str]] = []  # the features in each part of `moves`
        parts, others = list[str](), {}
        for relation in dict.fromkeys(sql.columns.values()):
            names = [name for name, home in sql.columns.items() if home == relation]
            means = means_in(steps.get(relation, ""))
            if means and means.columns.keys() >= set(map(quoted, names)):
                values = ", ".join(f"{means.columns[quoted(name)]}::double" for name in names)
                parts.append(f"select {len(parts)}, game_id, ply, [{values}] from {means.relation}")
                self._averaged.append(names)
            else:
                others[relation] = names
        self._others = [name for names in others.values() for name in names]
        if parts:
            self._memory.execute(f"prepare moves as {' union all '.join(parts)}")
        if others:
            self._memory.execute(f"prepare features as {self._joined(others)}")

    def _joined(self, features: Mapping[str, list[str]]) -> str:
        joins, values = "", list[str]()
        for number, (relation, names) in enumerate(features.items()):
            wide = wide_query(self._memory, relation, names)
            joins += f" left join ({wide}) as part_{number} using (observation_id)"
            values += (f"part_{number}.value_{place}" for place in range(len(names)))
        return f"select {', '.join(values)} from {OBSERVATIONS} {joins} order by observation_id"

    def run(self, rows: Mapping[str, Json], observed: Sequence[Sequence[Move]]) -> list[Features]:
        self._rows.update(rows)
        # Fetching them as relations would plan them again.
        moves = self._memory.execute("execute moves").fetchall() if self._averaged else []
        whole = self._memory.execute("execute features").fetchall() if self._others else []
        self._rows.clear()
        self._as_json.cache_clear()
        found = [dict.fromkeys(self._names) for _ in observed]
        for own, values in zip(found, whole, strict=False):
            own.update(zip(self._others, values, strict=True))
        for part, names in enumerate(self._averaged):
            of_part = [row[1:] for row in moves if row[0] == part]
            for own, means in zip(found, averaged(of_part, observed), strict=True):
                own.update(zip(names, means, strict=False))
        return [list(own.values()) for own in found]


@lru_cache(PLANS_KEPT)
def _idle_plans(sql: FeatureSql, game: str, filled: frozenset[str]) -> list[_Plan] | None:
    """None for SQL that cannot be a view, such as a pivot on the data's values."""
    try:
        return [_Plan(sql, game, filled)]
    except duckdb.Error:
        return None


def by_plan(
    sql: FeatureSql, game: str, rows: Mapping[str, Json], observed: Sequence[Sequence[Move]]
) -> list[Features] | None:
    """For each observation, which has those moves. None if the SQL has no plan.

    `rows` has the relations that are not empty. Each is made only if the SQL reads it.
    """
    if (idle := _idle_plans(sql, game, frozenset(rows))) is None:
        return None
    try:
        plan = idle.pop()
    except IndexError:  # other threads have them all
        plan = _Plan(sql, game, frozenset(rows))
    features = plan.run(rows, observed)
    idle.append(plan)
    return features


def _observed(starts: pl.DataFrame, steps: pl.DataFrame) -> list[list[Move]]:
    careers = defaultdict(list)
    if "ply" in steps:
        for player, step, *move in steps["player_id", "career_move_no", "game_id", "ply"].rows():
            careers[player].append((step, tuple(move)))
    return [
        [move for step, move in careers[player] if 1 <= step <= n_moves]
        for player, n_moves in starts["player_id", "n_moves"].rows()
    ]


def _step_by_step(sql: FeatureSql, game: str, rows: _Relations) -> pl.Series:
    def registered(table: str, types: Mapping[str, str]) -> str:
        if table not in rows:
            return select_as(types)
        memory.register(name := f"rows_{list(rows).index(table)}", rows[table].to_arrow())
        return select_as(types, name, rows[table].columns)

    with new_connection() as memory:
        _create(memory, "table", sql, game, registered)
        return with_features(memory, sql.columns, rows[OBSERVATIONS])["features"]


def _given(name: str, rows: pl.DataFrame, **same: object) -> pl.DataFrame:
    """`rows` with the relation's columns. Those that it lacks are `same` in every row."""
    lacking = {x: pl.lit(value) for x, value in same.items() if x not in rows.columns}
    return rows[[x for x in _GIVEN[name] if x in rows.columns]].with_columns(**lacking)


def first_features(
    sql: FeatureSql, game: str, tables: Tables, unit: str, starts: pl.DataFrame, steps: pl.DataFrame
) -> pl.Series:
    """Run the SQL over `tables` alone, for a struct of features for each row of `starts`.

    That has a `player_id`, the `game_id` and `seat` of their first step, and `n_moves` to read.
    `steps` has those moves, or seats, each with its `career_move_no`.
    """
    rows: _Relations = {
        name: each[[x for x in each.columns if x not in _WITHHELD.get(name, ())]]
        for name, each in tables.items()
    }
    if len(rows.get("telemetry", ())):
        rows["telemetry"] = rows["telemetry"].filter("is_feature").drop_nulls("game_id")
    judge = rows["facts"]["judge"][0] if "facts" in rows else None
    same = {"game": game, "source": "memory", "unit": unit, "judge": judge}
    starts = starts["player_id", "game_id", "seat", "n_moves"].with_row_index("observation_id")
    rows[OBSERVATIONS] = _given(OBSERVATIONS, starts, **same, first_career_move_no=1)
    rows[STEPS] = _given(STEPS, steps, **same, move_no=1)
    rows[UNITS] = pl.DataFrame({"game": [game], "unit": [unit]})
    if judge:
        # Stored and new facts may be from two releases of an engine. Staging would keep one.
        rows["facts"] = rows["facts"].with_columns(judge=pl.lit(judge))
        rows["judges"] = pl.DataFrame({"judge": [judge], "chosen_at": [CHOSEN_AT]})
        rows[UNITS] = rows[UNITS].clear()
    if len(read := rows.get("policy_facts", pl.DataFrame())):
        rows["policies"] = read[:1].select("policy", chosen_at=CHOSEN_AT)
    try:
        if sum(map(len, rows.values())) <= MOST_ROWS_FOR_A_PLAN:
            filled = {name: each.write_json for name, each in rows.items() if len(each)}
            if (found := by_plan(sql, game, filled, _observed(starts, steps))) is not None:
                schema = dict.fromkeys(sql.columns, pl.Float32)
                return pl.DataFrame(found, schema, orient="row").to_struct("features")
        return _step_by_step(sql, game, rows).alias("features")
    except duckdb.Error as error:
        raise PlylakeError(
            f"The feature SQL failed: {str(error).splitlines()[0]} Features may read "
            "only the lake, through ref() and source(), and may not be incremental."
        ) from error
