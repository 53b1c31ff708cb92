"""Keep a dbt model's table up to date by running its plain select on only what has changed.

Each such table logs the keys of the rows that a run really changed, and the next model starts from
that log. An input with no log is digested by `game`, and a game whose digest differs is computed
whole. Whatever cannot be accounted for, such as new SQL, starts the table afresh. So every path
ends in the rows of a full build.
"""

import hashlib
import secrets
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb

from plylake.support import storage
from plylake.support.errors import PlylakeError
from plylake.warehouse.catalog import Connection, LakeFiles, literal
from plylake.warehouse.copying import columns_in
from plylake.warehouse.increments import ledger
from plylake.warehouse.increments.cluster import Cluster
from plylake.warehouse.increments.edits import Edit, new_state, row_hash
from plylake.warehouse.increments.inputs import Input, Query
from plylake.warehouse.increments.jobs import Job
from plylake.warehouse.increments.scopes import SCOPES, Changes, Scope
from plylake.warehouse.increments.slices import Blocks, Slicer
from plylake.warehouse.marts import views
from plylake.warehouse.marts.builds import DATABASE, Build, Mart, Parts, State, full_name
from plylake.warehouse.reach import macros_of_users

_ALLOWED, _EVERY_GAME = "games", "*"  # in a state's `seen`
MOST_HALVINGS = 3  # of the slices of a model that runs out of memory

Seen = dict[str, tuple[str, int] | dict[str, str]]


@dataclass(frozen=True)
class Model:
    name: str
    schema: str
    sql: str
    scope: str
    games: str | None = None  # a query for the only games that it can have rows of
    full: bool = False  # whether every row is computed again
    is_users: bool = False

    @property
    def joins_as_written(self) -> bool:
        """In plylake's own, each join's right side is the smaller.

        DuckDB misjudges a slice of a large table, and would build hash tables from the moves.
        """
        return self.scope == "by_game" and not self.is_users


def _among(games: Collection[str]) -> str:
    if _EVERY_GAME in games:
        return "true"
    return f"game in ({', '.join(map(literal, sorted(games)))})" if games else "false"


@contextmanager
def _passing(parent: Path) -> Iterator[Path]:
    """A folder's name. Whoever needs it makes it."""
    try:
        yield (folder := parent / secrets.token_hex(4))
    finally:
        storage.delete_folder(folder)


def _differing(before: dict[str, str], now: dict[str, str]) -> set[str]:
    return {game for game, _ in before.items() ^ now.items()}


class Increments:
    """Brings `build` up to date. `size` is how many moves are computed at a time.

    Threads may update models that do not depend on each other.
    """

    def __init__(
        self,
        connection: Connection,
        parts: Parts,
        files: LakeFiles,
        build: Build,
        size: int,
        scratch: Path,
        cluster: Cluster | None = None,
    ) -> None:
        self._connection, self._parts, self._files = connection, parts, files
        self._build, self._size, self._scratch = build, size, scratch
        self._cluster = cluster
        self._is_large = not files.are_few()
        self._ledger: Mart | None = None
        self._alone = threading.Lock()
        self._blocks: dict[object, Blocks] = {}
        self._digests: dict[str, dict[str, str]] = {}

    @contextmanager
    def _cursor(self) -> Iterator[Connection]:
        """Closing it drops what is temporary."""
        with self._connection.cursor() as marts:
            yield marts.execute(f"use {DATABASE}")

    def _digest(self, marts: Connection, given: Input) -> dict[str, str]:
        if given.name not in self._digests:
            game = "game" if "game" in given.columns else "null"
            digest = f"sum({row_hash('batch' if given.in_lake else '')})::varchar"
            key = f"coalesce({game}, '{_EVERY_GAME}')"
            query = f"select {key}, {digest} from {given.name} group by 1"
            self._digests[given.name] = dict(marts.execute(query).fetchall())
        return self._digests[given.name]

    def _logging(self, scope: type[Scope], given: Input) -> State | None:
        """The state whose logs tell the input's changes, if there is one."""
        column = scope.column_of(given)
        mart = self._ledger if given.in_ledger and column == "game_id" else given.stored
        return mart.state if mart and column else None

    def _seen(self, marts: Connection, model: Model, query: Query) -> Seen:
        seen: Seen = {_ALLOWED: {_EVERY_GAME: ""}}
        if model.games:
            games = marts.execute(f"select distinct * from ({model.games})").fetchall()
            seen[_ALLOWED] = {game: "" for (game,) in games if game is not None}
        for given in query.inputs:
            state = self._logging(SCOPES[model.scope], given)
            seen[given.name] = (state.epoch, state.version) if state else self._digest(marts, given)
        return seen

    def _changes(self, model: Model, query: Query, old: Seen, new: Seen) -> Changes | None:
        """None if they cannot be told."""
        could, can = dict.fromkeys(old[_ALLOWED], ""), dict.fromkeys(new[_ALLOWED], "")
        allowed = {str(game) for game in (*could, *can)}
        logs, whole = [], {game for game in allowed if game not in could or game not in can}
        for given in query.inputs:
            before, now = old.get(given.name), new[given.name]
            state = self._logging(SCOPES[model.scope], given)
            if isinstance(before, dict) and isinstance(now, dict):
                whole |= _differing(before, now)
            elif state and isinstance(before, tuple) and before[0] == state.epoch:
                logs += [
                    (given, self._parts.source(self._parts.paths([log.part])))
                    for log in state.logs
                    if log.version > before[1] and allowed & {_EVERY_GAME, *log.games}
                ]
            else:
                return None
        if _EVERY_GAME not in allowed | whole:
            whole &= allowed
        return None if _EVERY_GAME in whole else Changes(logs, _among(whole), _among(allowed))

    def _done(self, marts: Connection, job: Job, state: State) -> Mart:
        if job.is_empty and job.mart.parts:
            return job.mart.model_copy(update={"state": state})
        if self._cluster and self._ledger and not job.is_empty:
            games = {ledger.GAMES: self._parts.select(self._ledger)}
            with _passing(self._cluster.folder) as folder:
                if mart := self._cluster.run(marts, job, state, games, folder):
                    return mart
        with _passing(self._scratch) as folder:
            slices = list(job.slices(marts, Slicer(marts, folder, self._blocks)))
            # A full slice takes all the memory.
            is_heavy = self._is_large and (len(slices) > 1 or job.changes.whole != "false")
            with self._alone if is_heavy else nullcontext():
                edit = Edit(marts, self._parts, job.mart)
                for each in slices:
                    job.compute(marts, edit, each, is_alone=is_heavy)
                return edit.finish(state)

    def _updated(self, marts: Connection, model: Model, size: int) -> Mart:
        try:
            kind, columns = SCOPES[model.scope], columns_in(marts.sql(model.sql).select("*"))
        except duckdb.Error:
            marts.execute(f"explain\n{model.sql}")  # whose error quotes the line
            raise
        if lacking := sorted({"game", kind.key} - columns.keys()):
            raise PlylakeError(f"A model that is {model.scope} needs the column `{lacking[0]}`.")
        query = Query(marts, model.sql, self._build.marts)
        for name in kind.needs:
            query.stand_in(DATABASE, "main", name)
        how = (model.scope, query.sql, query.views, columns, duckdb.__version__)
        signature = hashlib.sha256(repr(how).encode()).hexdigest()
        seen = self._seen(marts, model, query)
        reads_more = query.reads_more(macros_of_users(marts) if model.is_users else ())
        mart, changes = self._build.marts.get(full_name(model.name, model.schema)), None
        if (state := mart.state if mart else None) and state.signature == signature:
            changes = self._changes(model, query, state.seen, seen)
            if model.full or reads_more:
                # Rows that come out the same stay where they are, so this needs no second copy.
                allowed = {*map(str, state.seen[_ALLOWED]), *map(str, seen[_ALLOWED])}
                changes = Changes([], "true", _among(allowed))
        if not (mart and state and changes):
            mart = Mart(name=model.name, schema_name=model.schema, columns=columns)
            state = new_state(signature)
            changes = Changes([], "true", _among([*map(str, seen[_ALLOWED])]))
        job = Job(
            *(mart, changes, model.scope, query.sql, query.inputs, query.views, reads_more),
            joins_as_written=model.joins_as_written and self._is_large,
            size=size,
            parts=self._parts,
            files=self._files,
        )
        return self._done(marts, job, state.model_copy(update={"seen": seen}))

    def update(self, model: Model) -> None:
        with self._alone, self._cursor() as marts:
            if self._ledger is None:
                rows = partial(self._cluster.rows, marts) if self._cluster else list
                self._ledger = ledger.updated(marts, self._parts, self._files, self._build, rows)
        for halvings in range(MOST_HALVINGS + 1):
            try:
                with self._cursor() as marts:
                    mart = self._updated(marts, model, max(self._size >> halvings, 1))
                    self._build.marts[mart.full_name] = mart
                    return views.show(marts, self._parts, [mart])
            except duckdb.OutOfMemoryException:  # it cannot work on disk in every plan
                if halvings == MOST_HALVINGS:
                    raise
