"""Keep a dbt model's table up to date by running its plain select on only what has changed.

Each such table logs the keys of the rows that a run really changed, and the next model starts from
that log. An input with no log is digested by `game`, and a game whose digest differs is computed
whole. Whatever cannot be accounted for, such as new SQL or a run that was missed, starts the table
afresh. So every path ends in the rows of a full build.
"""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import duckdb

from plylake.support.errors import PlylakeError
from plylake.warehouse.catalog import Connection, LakeFiles, literal
from plylake.warehouse.increments import ledger
from plylake.warehouse.increments.inputs import MARTS, Input, Query, full_name
from plylake.warehouse.increments.ledger import LAKE, SCHEMA, State
from plylake.warehouse.increments.scopes import SCOPES, Changes, Scope

_LOGGED = ("game", "source", "player_id", "game_id", "observation_id")
_ALLOWED, _EVERY_GAME = "games", "*"  # in a state's `seen`

_APPLY = """
    create or replace temp table _old as
    select _row, {logged}, {hash_of_old} as _hash
    from (select rowid as _row, * from {target} where {is_old});
    create or replace temp table _differ as
    select _hash from (select _hash, -1 as n from _old union all select _hash, 1 from _new)
    group by _hash having sum(n) != 0;
    delete from {target} where rowid in (select _row from _old semi join _differ using (_hash));
    insert into {target} select * exclude (_hash) from _new semi join _differ using (_hash);
    insert into _log
    select {logged} from _old semi join _differ using (_hash)
    union select {logged} from _new semi join _differ using (_hash);
"""


@dataclass(frozen=True)
class Model:
    name: str  # in full
    sql: str
    scope: str
    games: str | None = None  # a query for the only games that it can have rows of
    afresh: bool = False
    # Each join's right side is the smaller. DuckDB misjudges a slice of a large table, and would
    # build hash tables from the moves.
    joins_as_written: bool = False


def _among(games: Collection[str]) -> str:
    if _EVERY_GAME in games:
        return "true"
    return f"game in ({', '.join(map(literal, sorted(games)))})" if games else "false"


def _compute(marts: Connection, model: Model, statement: str) -> None:
    if not model.joins_as_written:
        marts.execute(statement)
        return
    # The setting is the whole database's, and a failure leaves this transaction unusable.
    with marts.cursor() as other:
        other.execute("set disabled_optimizers = 'join_order, build_side_probe_side'")
        try:
            marts.execute(statement)
        finally:
            other.execute("reset disabled_optimizers")


def _differing(before: dict[str, str], now: dict[str, str]) -> set[str]:
    return {game for game, _ in before.items() ^ now.items()}


class Marts:
    """One run's view of the marts' database. `size` is how many moves are computed at a time."""

    def __init__(self, connection: Connection, files: LakeFiles, size: int) -> None:
        self._connection, self._files, self._size = connection, files, size
        self._states: dict[str, State] = {}
        self._digests: dict[str, dict[str, str]] = {}

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        # Closing it rolls back, and drops what is temporary.
        with self._connection.cursor() as marts:
            marts.begin()
            yield marts
            marts.commit()

    def start(self, incremental: Collection[str], others: Collection[str]) -> None:
        """Catch up with the lake, and forget the models that are no longer incremental."""
        if self._states:
            return
        with self._transaction() as marts:
            states = ledger.load_states(marts)
            for name in states.keys() - {LAKE, *incremental}:
                ledger.drop_state(marts, states.pop(name))
                if name not in others:
                    marts.execute(f"drop table if exists {name}")
            states[LAKE] = ledger.update_ledger(marts, self._files, states.get(LAKE))
        self._states = states

    def _digest(self, marts: Connection, given: Input) -> dict[str, str]:
        if given.name not in self._digests:
            game = "game" if "game" in given.columns else "null"
            digest = f"sum({ledger.row_hash('batch' if given.in_lake else '')})::varchar"
            key = f"coalesce({game}, '{_EVERY_GAME}')"
            query = f"select {key}, {digest} from {given.name} group by 1"
            self._digests[given.name] = dict(marts.execute(query).fetchall())
        return self._digests[given.name]

    def _seen(self, marts: Connection, scope: type[Scope], given: Input) -> str | dict[str, str]:
        column, state = scope.column_of(given), self._states.get(given.state_name)
        has_log = state and column and (column == "game_id" or not given.in_lake)
        return state.version if state and has_log else self._digest(marts, given)

    def _changes(self, inputs: list[Input], old: State, new: State) -> Changes | None:
        """None if they cannot be told."""
        logs, whole = [], set[str]()
        for given in inputs:
            before, now = old.seen.get(given.name), new.seen[given.name]
            if isinstance(before, dict) and isinstance(now, dict):
                whole |= _differing(before, now)
            elif before != now:
                parent = self._states.get(given.state_name)
                if parent is None or before is None or before != parent.previous:
                    return None
                logs.append((given, parent.log))
        could, can = dict.fromkeys(old.seen[_ALLOWED], ""), dict.fromkeys(new.seen[_ALLOWED], "")
        if _EVERY_GAME in (whole := whole | _differing(could, can)):
            return None
        allowed = {*could, *can}
        return Changes(logs if allowed else [], _among(whole), _among(allowed))

    def _stand_in(self, marts: Connection, query: Query, scope: Scope) -> None:
        """Show the SQL only what the slice may read."""
        batches = None
        for given in query.inputs:
            column = scope.column_of(given)
            if given.in_lake and given.state_name == LAKE and column == "game_id":
                batches = batches or ledger.batches_with(marts, self._files, "_games")
                rows = self._files.select(marts, given.in_lake, batches)
                select = f"from ({rows}) where {scope.test(column)}"
            elif column and given.name in self._states:
                select = scope.rows_in(given.name, column)
            else:
                select = f"from {given.name} where {scope.test(column)}"
            marts.execute(f"create or replace temp view {given.stand_in} as {select}")
        for name, sql in query.views.items():
            marts.execute(f"create temp view if not exists {name} as {sql}")

    def _afresh(
        self, marts: Connection, model: Model, query: Query, scope: Scope, state: State
    ) -> None:
        ledger.drop_state(marts, state)
        marts.execute(f"create or replace table {model.name} as from ({model.sql}\n) limit 0")
        for _ in scope.slices(Changes([], "true", _among(state.seen[_ALLOWED]))):
            self._stand_in(marts, query, scope)
            _compute(marts, model, f"insert into {model.name} {scope.of_slice(query.sql)}")

    def _catch_up(
        self, marts: Connection, model: Model, query: Query, scope: Scope, changes: Changes
    ) -> bool:
        """Says whether any row changed. If so, the table `_log` names them."""
        columns = marts.sql(f"from {model.name}").columns
        logged = ", ".join(each for each in _LOGGED if each in columns)
        marts.execute(f"create temp table _log as select {logged} from {model.name} limit 0")
        parts = {"target": model.name, "logged": logged, "hash_of_old": ledger.row_hash("_row")}
        new = f"select *, {ledger.row_hash()} as _hash from ({scope.of_slice(query.sql)})"
        for _ in scope.slices(changes):
            self._stand_in(marts, query, scope)
            is_old = scope.narrowed(model.name, scope.key, "_keys")
            _compute(marts, model, f"create or replace temp table _new as {new}")
            marts.execute(_APPLY.format(is_old=is_old, **parts))
        return bool(marts.execute("from _log limit 1").fetchall())

    def _state_now(self, marts: Connection, model: Model, query: Query) -> State:
        kind, shape = SCOPES[model.scope], marts.sql(model.sql)
        if lacking := sorted({"game", kind.key} - set(shape.columns)):
            raise PlylakeError(f"A model that is {model.scope} needs the column `{lacking[0]}`.")
        how = (model.scope, query.sql, query.views, shape.columns, shape.types, duckdb.__version__)
        seen = {given.name: self._seen(marts, kind, given) for given in query.inputs}
        seen[_ALLOWED] = {_EVERY_GAME: ""}
        if model.games:
            games = marts.execute(f"select distinct * from ({model.games})").fetchall()
            seen[_ALLOWED] = {game: "" for (game,) in games if game is not None}
        return State(model.name, hashlib.sha256(repr(how).encode()).hexdigest(), seen=seen)

    def update(self, model: Model) -> None:
        with self._transaction() as marts:
            kind, query = SCOPES[model.scope], Query(marts, model.sql)
            for name in kind.needs:
                query.stand_in(*MARTS, name)
            old, new = self._states.get(model.name), self._state_now(marts, model, query)
            scope, changes = kind(marts, query.inputs, model.name, self._size), None
            if old and old.signature == new.signature and not model.afresh:
                changes = self._changes(query.inputs, old, new)
            if old is None or changes is None:
                self._afresh(marts, model, query, scope, new)
            elif (changes.logs or changes.whole != "false") and self._catch_up(
                marts, model, query, scope, changes
            ):
                marts.execute(f"create or replace table {new.log} as from _log")
                new = replace(new, previous=old.version)
            else:
                new = replace(old, seen=new.seen)
            ledger.save_state(marts, new)
        self._states[model.name] = new


def drop_all_but_incremental(marts: Connection) -> None:
    """The other models are made anew in every build, and one whose file is gone must not stay."""
    kept = ledger.load_states(marts)
    query = f"""
        select if(table_type = 'VIEW', 'view', 'table'), table_catalog, table_schema, table_name
        from information_schema.tables
        where table_catalog = current_database() and table_schema != '{SCHEMA}'
    """
    for kind, *parts in marts.execute(query).fetchall():
        if full_name(*parts) not in kept:
            marts.execute(f"drop {kind} {full_name(*parts)}")
