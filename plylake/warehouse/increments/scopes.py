"""The three kinds of incremental model, by what a row may depend on.

A scope turns its inputs' logs into the keys to compute again, and cuts those into slices that fit
in memory. `_key_slices` and `_game_slices` say which keys each slice has, and which games' rows it
may read. While one is computed, the tables `_keys` and `_games` hold its own.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar

from plylake.warehouse.catalog import Connection
from plylake.warehouse.increments import ledger
from plylake.warehouse.increments.inputs import Input
from plylake.warehouse.increments.slices import Reader, Rows, Slicer
from plylake.warehouse.marts.builds import Mart, Parts, full_name

OBSERVED_PER_MOVE = 15  # moves in observations take about as much memory as one with its facts
BLOCK = 100_000  # steps of one career that stay in one slice
FIRST = "first_career_move_no"
# In full, since their shorter names lead to their stand-ins.
OBSERVATIONS, CAREERS = map(full_name, ("int_observations", "int_careers"))
_MAKING = threading.Lock()  # a table that models share

Tables = dict[str, str]  # a query for each of one slice's own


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

    def __init__(
        self,
        marts: Connection,
        parts: Parts,
        slicer: Slicer,
        inputs: Sequence[Input],
        target: str,
        size: int,
    ) -> None:
        """`target` gives the model's old rows, and `size` is a slice's number of moves."""
        self._marts, self._parts, self._slicer, self._inputs = marts, parts, slicer, inputs
        self._target, self._size, self._at = target, size, 0
        self._sliced: dict[str, Rows] = {}

    @classmethod
    def column_of(cls, given: Input) -> str | None:
        return next((column for column in cls.columns if column in given.columns), None)

    def test(self, column: str | None, keys: str = "") -> str:
        """Which of an input's rows the slice may read."""
        keys = keys or ("_keys" if column == self.key else "_games")
        return f"{column} in (select {column} from {keys})" if column else "true"

    def among(self, name: str, files: Callable[[], Sequence[Path]], read: Reader, key: str) -> str:
        """A query for what the slice may read of the table of that name."""
        if name not in self._sliced:
            keys = "_key_slices" if key == self.key else "_game_slices"
            self._sliced[name] = self._slicer.of(files(), read, key, keys, self.test(key))
        return self._sliced[name](self._at)

    def placed_rows(self, mart: Mart, column: str) -> str:
        files, read = partial(self._parts.paths, mart.parts), partial(self._parts.placed, mart)
        return self.among(mart.full_name, files, read, column)

    def rows_in(self, mart: Mart, column: str) -> str:
        return f"select * exclude (_part, _row) from ({self.placed_rows(mart, column)})"

    def of_slice(self, sql: str) -> str:
        """A table that is not named through `ref` has no stand-in, and gives every slice's rows."""
        # As a plain `in`, DuckDB might build its hash table from these rows and not from the keys.
        return f"from ({sql}\n) where coalesce({self.test(self.key)}, false)"

    def _count(self, query: str) -> int:
        return int(self._marts.execute(query).fetchall()[0][0] or 0)

    def _temp(self, name: str, query: str, kind: str = "table") -> None:
        self._marts.execute(f"create or replace temp {kind} {name} as {query}")

    def _each_slice(self) -> Iterator[Tables]:
        found = self._marts.execute("select distinct _slice from _key_slices order by 1").fetchall()
        keys = self._slicer.dealt("from _key_slices", len(found))
        for (at,) in found:
            self._at = at
            yield {"_keys": keys(at)}

    @abstractmethod
    def slices(self, changes: Changes) -> Iterator[Tables]: ...


class ByGame(Scope):
    key, columns = "game_id", ("game_id",)

    def slices(self, changes: Changes) -> Iterator[Tables]:
        # Games that were stored together are computed together, so a slice reads few files.
        self._temp(
            "_key_slices",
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
                    as _slice
            from sized
            """,
        )
        self._temp("_game_slices", "from _key_slices", "view")
        yield from self._each_slice()


class ByPlayer(Scope):
    key, columns = "player_id", ("player_id",)

    def slices(self, changes: Changes) -> Iterator[Tables]:
        tables = [each.name for each in self._inputs if {"game", "player_id"} <= {*each.columns}]
        whole = "".join(
            f" union all select player_id from {table} where {changes.whole}"
            for table in (*tables, self._target)
        )
        dirty = changes.union("player_id") + whole
        self._temp(
            "_dirty", f"select distinct player_id from ({dirty}) where player_id is not null"
        )
        if not self._count("select count(*) from _dirty"):
            return
        rows = "select count(*) from {} semi join _dirty using (player_id)"
        most = max((self._count(rows.format(table)) for table in tables), default=0)
        count = most // self._size + 1
        self._temp("_key_slices", f"select *, hash(player_id) % {count} as _slice from _dirty")
        yield from self._each_slice()


class ByObservation(Scope):
    key, columns = "observation_id", ("observation_id", "game_id")
    needs = ("int_observations", "int_careers")

    def rows_in(self, mart: Mart, column: str) -> str:
        if mart.full_name == OBSERVATIONS:
            return "from _observations"
        rows = super().rows_in(mart, column)
        if mart.full_name == CAREERS:  # opponents' steps would only be joined in vain
            return f"{rows} where {self.test('player_id', '_observations')}"
        return rows

    def _reaching(self, changes: Changes) -> str:
        """A table of the observations that the logs name, or that reach into a game that they do.

        Most models have the same, so it is kept for the rest of the run, under a digest of them.
        """
        of_games = [(each, log) for each, log in changes.logs if self.column_of(each) == "game_id"]
        games, named = changes.union("game_id", of_games), changes.union("observation_id")
        digests = (
            self._count(f"select sum(distinct hash(*columns(*))) from ({x})")
            for x in (games, named)
        )
        table = f"memory.main.reaching_{'_'.join(map(str, digests))}"
        spans = f"""
            select game, source, player_id, min(n_earlier_steps) + 1 as low,
                max(n_earlier_steps + n_steps) as high
            from {CAREERS} where game_id in ({games}) group by all
        """
        # Only a few games can start such observations, and knowing them spares most of a scan.
        longest = f"select max(n_moves) from {OBSERVATIONS}"
        near = f"""
            game_id in (
                select game_id from {CAREERS} join spans using (game, source, player_id)
                where n_earlier_steps + 1 between low - ({longest}) and high
                union all {changes.union("game_id")}
            )
        """
        name_games = all("game_id" in each.columns for each, _ in changes.logs)
        statement = f"""
            create table if not exists {table} as
            with spans as ({spans})
            select observations.*
            from (from {OBSERVATIONS} where {near if name_games else "true"}) as observations
            left join spans using (game, source, player_id)
            where ({FIRST} <= high and {FIRST} + n_moves > low) or observation_id in ({named})
        """
        with _MAKING:
            self._marts.execute(statement)
        return table

    def _find_dirty(self, changes: Changes) -> None:
        rows = f"from {OBSERVATIONS} where {changes.whole}"
        if changes.logs:
            rows += f" union all from {self._reaching(changes)} where not ({changes.whole})"
        self._temp("_dirty", f"from ({rows}) where {changes.allowed}", "view")

    def slices(self, changes: Changes) -> Iterator[Tables]:
        self._find_dirty(changes)
        observed = self._count("select sum(n_moves) from _dirty")
        count = -(-observed // (OBSERVED_PER_MOVE * self._size))
        sliced = f"select *, hash(player_id, {FIRST} // {BLOCK}) % {count} as _slice from _dirty"
        # Those that are gone have a last slice to themselves, in which nothing is read.
        self._temp(
            "_gone",
            f"""
            select distinct observation_id from (
                {changes.union("observation_id")}
                union all select observation_id from {self._target} where {changes.whole}
            ) anti join _dirty using (observation_id)
            """,
        )
        keys = (
            f"select observation_id, _slice from ({sliced}) union all select *, {count} from _gone"
        )
        self._temp("_key_slices", keys, "view")
        self._temp(
            "_game_slices",
            f"""
            with spans as (
                select game, source, player_id, _slice, min({FIRST}) as low,
                    max({FIRST} + n_moves) as beyond
                from ({sliced}) group by game, source, player_id, _slice, {FIRST} // {BLOCK}
            )
            select distinct game_id, _slice
            from {CAREERS} join spans using (game, source, player_id)
            where n_earlier_steps + 1 < beyond and n_earlier_steps + n_steps >= low
            """,
        )
        observations = self._slicer.dealt(sliced, count)
        games = self._slicer.dealt("from _game_slices", count)
        gone = self._slicer.dealt(f"select *, {count} as _slice from _gone", 1)
        for at in range(count + bool(self._count("select count(*) from _gone"))):
            self._at = at
            own = "select observation_id from _observations" if at < count else gone(at)
            yield {"_observations": observations(at), "_keys": own, "_games": games(at)}


SCOPES: dict[str, type[Scope]] = {
    "by_game": ByGame,
    "by_player": ByPlayer,
    "by_observation": ByObservation,
}
