"""Computing a model's features from rows in memory, by the SQL that made them in the marts.

Planning that SQL takes many times as long as running it on a game or two. DuckDB plans a prepared
statement again whenever it scans a table, so for few rows the steps become one statement that
takes its rows as JSON, and is planned once. Otherwise each step makes a table.
"""

import json
from collections.abc import Mapping, Sequence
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
    create_table,
    fetch,
    literal,
    new_connection,
    quoted,
)
from plylake.warehouse.features import FeatureSql, is_long, wide_query, with_features

MOST_ROWS_FOR_A_PLAN = 20_000
PLANS_KEPT = 32

# What is known only once a game is over, or is the answer itself.
_WITHHELD = {"games": ["n_moves", "ending"], "seats": ["rating", "payoff", "score"]}

# What the marts work out from the whole lake, and a model fixes.
_UNITS = '"warehouse"."main"."int_units"'
_BUDGETS = '"warehouse"."main"."int_move_budgets"'
_GIVEN = {
    _UNITS: {"game": "varchar", "unit": "varchar"},
    _BUDGETS: {"unit": "varchar", "n_moves": "bigint"},
}
_FIRST = 'select * from "warehouse"."main"."int_observations" where first_career_move_no = 1'

# A model file may come from anywhere, and its SQL has no business with files.
_CONFINE = "set enable_external_access = false; set lock_configuration = true"

Rows = Mapping[str, pl.DataFrame]
Pairs = tuple[tuple[str, str], ...]


class _Plan:
    """One model's statement, prepared on as many connections as are in use at once."""

    def __init__(self, game: str, columns: Pairs, steps: Pairs, filled: frozenset[str]) -> None:
        """Only the inputs in `filled` will have rows, which lets DuckDB drop whole branches."""
        self._filled = filled
        self._columns, self._idle = dict(columns), SimpleQueue[Connection]()
        self._inputs: list[str] = []  # what each parameter holds
        connection = self._connect()
        own = {relation: select for relation, select in steps if relation not in _GIVEN}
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
        last = self._last_step(connection)
        self._schema = self._of_no_rows(connection, last).pl().schema
        self._prepare = f"prepare features as {self._whole(last)}"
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

    def _of_no_rows(self, connection: Connection, last: str) -> duckdb.DuckDBPyRelation:
        return connection.sql(self._whole(last), params=["[]"] * len(self._inputs))

    def _last_step(self, connection: Connection) -> str:
        joins, values = [], dict[str, str]()
        for number, relation in enumerate(dict.fromkeys(self._columns.values())):
            names = [name for name, home in self._columns.items() if home == relation]
            rows = self._of_no_rows(connection, f"select * from {relation}")
            wide = wide_query(relation, names, long=is_long(rows.columns))
            joins.append(f"left join ({wide}) as part_{number} using (observation_id)")
            values |= {name: f"part_{number}.value_{place}" for place, name in enumerate(names)}
        features = (f"{values[name]} as value_{at}" for at, name in enumerate(self._columns))
        return f"select firsts.*, {', '.join(features)} from ({_FIRST}) as firsts {' '.join(joins)}"

    def run(self, rows: Rows) -> pl.DataFrame:
        try:
            connection = self._idle.get_nowait()
        except Empty:
            (connection := self._connect()).execute(self._prepare)
        texts = (rows[name].write_json() for name in self._inputs)
        # Fetching it as a relation would plan it again.
        found = connection.execute(f"execute features({', '.join(map(literal, texts))})").fetchall()
        self._idle.put(connection)
        columns = pl.DataFrame(found, self._schema, orient="row").get_columns()
        keys, values = columns[: -len(self._columns)], columns[-len(self._columns) :]
        features = pl.DataFrame(dict(zip(self._columns, values, strict=True)))
        return pl.DataFrame([*keys, features.to_struct("features")])


@lru_cache(PLANS_KEPT)
def _plan(game: str, columns: Pairs, steps: Pairs, filled: frozenset[str]) -> _Plan | None:
    """None for SQL that cannot be nested, such as a column named by way of its table."""
    try:
        return _Plan(game, columns, steps, filled)
    except duckdb.Error:
        return None


def _step_by_step(sql: FeatureSql, game: str, rows: Rows) -> pl.DataFrame:
    with new_connection() as connection:
        attach_rows(connection, game, rows)
        connection.execute("attach ':memory:' as warehouse; use warehouse")
        for relation in _GIVEN:
            create_table(connection, relation, rows[relation].to_arrow())
        connection.execute(_CONFINE)
        for relation, select in sql.steps.items():
            if relation not in _GIVEN:
                schema = relation.rpartition('."')[0]
                connection.execute(f"create schema if not exists {schema}")
                connection.execute(f"create table {relation} as {select}")
        return with_features(connection, sql.columns, fetch(connection, _FIRST))


def first_observations(
    sql: FeatureSql, game: str, rows: Rows, unit: str, budgets: Sequence[int]
) -> pl.DataFrame:
    """Run the SQL over `rows` alone, and return the observations that start each career."""
    rows = {name: each.drop(_WITHHELD.get(name, []), strict=False) for name, each in rows.items()}
    if len(rows.get("telemetry", ())):
        rows["telemetry"] = rows["telemetry"].filter("is_feature").drop_nulls("game_id")
    rows[_UNITS] = pl.DataFrame({"game": [game], "unit": [unit]})
    rows[_BUDGETS] = pl.DataFrame({"unit": [unit] * len(budgets), "n_moves": budgets})
    if "facts" in rows:
        judge = pl.col("judge").first()
        rows["judges"] = rows["facts"].select(judge, chosen_at=datetime(2000, 1, 1))
        rows[_UNITS] = rows[_UNITS].clear()
    plan = None
    if sum(map(len, rows.values())) <= MOST_ROWS_FOR_A_PLAN:
        filled = frozenset(name for name, each in rows.items() if len(each))
        plan = _plan(game, tuple(sql.columns.items()), tuple(sql.steps.items()), filled)
    try:
        return plan.run(rows) if plan else _step_by_step(sql, game, rows)
    except duckdb.Error as error:
        raise PlylakeError(
            f"The feature SQL failed: {str(error).splitlines()[0]} Features may read "
            "only the lake, through ref() and source(), and may not be incremental."
        ) from error
