"""The three kinds of incremental model, by what a row may depend on.

A scope turns its inputs' logs into the keys to compute again, and cuts those into slices that fit
in memory. While a slice is computed, the table `_keys` holds its keys, and `_games` the games whose
rows it may read.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from plylake.warehouse.catalog import Connection
from plylake.warehouse.increments import ledger
from plylake.warehouse.increments.inputs import MARTS, Input, full_name

OBSERVED_PER_MOVE = 10  # about so many observations hold each move
BLOCK = 100_000  # steps of one career that stay in one slice
FIRST = "first_career_move_no"
# In full, since their shorter names lead to their stand-ins.
OBSERVATIONS, CAREERS = (full_name(*MARTS, name) for name in ("int_observations", "int_careers"))

Span = tuple[int | None, ...]  # the first and the last rowid


@dataclass(frozen=True)
class Changes:
    """What a model has to catch up with. The tests are SQL on `game`."""

    logs: Sequence[tuple[Input, str]]
    whole: str  # which games are to be computed whole
    allowed: str  # which can have rows at all

    def union(self, column: str, logs: Sequence[tuple[Input, str]] | None = None) -> str:
        own = {log for each, log in (self.logs if logs is None else logs) if column in each.columns}
        selects = [f"select {column} from {log}" for log in sorted(own)]
        return " union all ".join([*selects, f"select null::bigint as {column} where false"])


class Scope(ABC):
    key: ClassVar[str]
    columns: ClassVar[tuple[str, ...]]  # an input is cut down by the first of these that it has
    needs: ClassVar[tuple[str, ...]] = ()  # models that it reads itself

    def __init__(self, marts: Connection, inputs: Sequence[Input], target: str, size: int) -> None:
        """`size` is a slice's number of moves."""
        self._marts, self._inputs, self._target, self._size = marts, inputs, target, size
        self._is_scattered = False  # whether a slice has rows all over the tables

    @classmethod
    def column_of(cls, given: Input) -> str | None:
        return next((column for column in cls.columns if column in given.columns), None)

    @staticmethod
    def test(column: str | None, keys: str = "") -> str:
        """Which of an input's rows the slice may read."""
        keys = keys or ("_games" if column == "game_id" else "_keys")
        return f"{column} in (select {column} from {keys})" if column else "true"

    def _span(self, table: str, test: str) -> Span:
        query = f"select min(rowid), max(rowid) from {table} where {test}"
        return self._marts.execute(query).fetchall()[0]

    def narrowed(self, table: str, column: str, keys: str = "") -> str:
        """The same test, with a range that spares DuckDB the other columns of most rows.

        Keys are hashes, so their own ranges rule nothing out.
        """
        test = self.test(column, keys)
        if self._is_scattered:
            return test
        low, high = self._span(table, test)
        return "false" if low is None else f"rowid between {low} and {high} and {test}"

    def rows_in(self, model: str, column: str) -> str:
        """A query for what the slice may read of an incremental model."""
        return f"from {model} where {self.narrowed(model, column)}"

    def of_slice(self, sql: str) -> str:
        """A table that is not named through `ref` has no stand-in, and gives every slice's rows."""
        # As a plain `in`, DuckDB might build its hash table from these rows and not from the keys.
        return f"from ({sql}\n) where coalesce({self.test(self.key, '_keys')}, false)"

    def _count(self, query: str) -> int:
        return int(self._marts.execute(query).fetchall()[0][0] or 0)

    def _temp(self, name: str, query: str) -> None:
        self._marts.execute(f"create or replace temp table {name} as {query}")

    @abstractmethod
    def slices(self, changes: Changes) -> Iterator[None]: ...


class ByGame(Scope):
    key, columns = "game_id", ("game_id",)

    def _span(self, table: str, test: str) -> Span:
        """One pass finds every slice's, or the cost would grow as the square of the lake."""
        if table not in self._spans:
            query = f"""
                select _parts.part, min(rows.rowid), max(rows.rowid)
                from {table} as rows join _parts using (game_id) group by _parts.part
            """
            self._spans[table] = {row[0]: row[1:] for row in self._marts.execute(query).fetchall()}
        return self._spans[table].get(self._part, (None, None))

    def slices(self, changes: Changes) -> Iterator[None]:
        self._spans: dict[str, dict[int, Span]] = {}
        # Games that were stored together are computed together, so a slice reads few files.
        self._temp(
            "_parts",
            f"""
            with dirty as (
                {changes.union("game_id")}
                union select game_id from {ledger.GAMES} where {changes.whole}
                union select game_id from {self._target} where {changes.whole}
            ),
            sized as (
                select game_id, min(game) as game, min(source) as source,
                    max(source_order) as place, coalesce(max(n_rows), 0) as n_rows
                from dirty left join {ledger.GAMES} using (game_id)
                where game is null or {changes.allowed} group by game_id
            )
            select game_id,
                (sum(n_rows) over (order by game, source, place, game_id) - n_rows) // {self._size}
                    as part
            from sized
            """,
        )
        parts = self._marts.execute("select distinct part from _parts order by 1").fetchall()
        for (part,) in parts:
            self._part: int = part
            self._temp("_keys", f"select game_id from _parts where part = {part}")
            self._temp("_games", "from _keys")
            yield


class ByPlayer(Scope):
    key, columns = "player_id", ("player_id",)

    def slices(self, changes: Changes) -> Iterator[None]:
        tables = [each.name for each in self._inputs if {"game", "player_id"} <= {*each.columns}]
        whole = "".join(
            f" union all select player_id from {table} where {changes.whole}"
            for table in (*tables, self._target)
        )
        dirty = changes.union("player_id") + whole
        self._temp("_parts", f"select distinct player_id from ({dirty})")
        if not self._count("select count(player_id) from _parts"):
            return
        rows = "select count(*) from {} semi join _parts using (player_id)"
        most = max((self._count(rows.format(table)) for table in tables), default=0)
        count = most // self._size + 1
        self._is_scattered = count > 1
        for part in range(count):
            self._temp("_keys", f"from _parts where hash(player_id) % {count} = {part}")
            yield


class ByObservation(Scope):
    key, columns = "observation_id", ("observation_id", "game_id")
    needs = ("int_observations", "int_careers")

    def rows_in(self, model: str, column: str) -> str:
        if model == OBSERVATIONS:
            return "from _observations"
        rows = super().rows_in(model, column)
        if model == CAREERS:  # opponents' steps would only be joined in vain
            return f"{rows} and {self.test('player_id', '_observations')}"
        return rows

    def _dirty(self, changes: Changes) -> str:
        """Observations that are new, or that reach into a game that has changed."""
        allowed = f"from {OBSERVATIONS} where {changes.allowed}"
        if not changes.logs:
            return f"({allowed} and {changes.whole})"
        of_games = [(each, log) for each, log in changes.logs if self.column_of(each) == "game_id"]
        self._temp(
            "_dirty",
            f"""
            with spans as (
                select game, source, player_id, min(n_earlier_steps) + 1 as low,
                    max(n_earlier_steps + n_steps) as high
                from {CAREERS}
                where game_id in ({changes.union("game_id", of_games)})
                group by all
            )
            select observations.*
            from ({allowed}) as observations left join spans using (game, source, player_id)
            where ({FIRST} <= high and {FIRST} + n_moves > low) or {changes.whole}
                or observation_id in ({changes.union("observation_id")})
            """,
        )
        return "_dirty"

    def slices(self, changes: Changes) -> Iterator[None]:
        dirty = self._dirty(changes)
        observed = self._count(f"select sum(n_moves) from {dirty}")
        count = -(-observed // (OBSERVED_PER_MOVE * self._size))
        self._is_scattered = count > 1
        for part in range(count):
            test = f"hash(player_id, {FIRST} // {BLOCK}) % {count} = {part}"
            self._temp("_observations", f"from {dirty} where {test}")
            self._temp("_keys", "select observation_id from _observations")
            self._temp(
                "_games",
                f"""
                with spans as (
                    select game, source, player_id, min({FIRST}) as low,
                        max({FIRST} + n_moves) as beyond
                    from _observations group by game, source, player_id, {FIRST} // {BLOCK}
                )
                select distinct game_id
                from {CAREERS} join spans using (game, source, player_id)
                where n_earlier_steps + 1 < beyond and n_earlier_steps + n_steps >= low
                """,
            )
            yield
        if changes.logs:
            logged = changes.union("observation_id")
            self._temp("_keys", f"from ({logged}) anti join {dirty} using (observation_id)")
            self._temp("_games", "select null::bigint as game_id where false")
            self._temp("_observations", f"from {dirty} limit 0")
            self._is_scattered = False
            if self._count("select count(*) from _keys"):  # they are gone
                yield


SCOPES: dict[str, type[Scope]] = {
    "by_game": ByGame,
    "by_player": ByPlayer,
    "by_observation": ByObservation,
}
