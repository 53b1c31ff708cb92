"""Where rows wait until every file has been read, to come back a game at a time.

Most logs have each game's rows together, and those are only kept. DuckDB sorts any others. Either
way they spill to a temporary folder when they outgrow memory.
"""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import polars as pl

from plylake.ingest.mapping.records import ORDER
from plylake.ingest.readers.base import POSITION
from plylake.support.runs import has_repeats, runs_of, stacked

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MOST_BYTES, DUCKDBS_MEMORY = 2**25, "500MB"

ID, LOG = "source_game_id", "log_id"


def _whole_games(frames: Iterable[pl.DataFrame], size: int) -> Iterator[pl.DataFrame]:
    """About `size` rows at a time, but fewer at first, so that the next stages can begin."""
    held, wanted = list[pl.DataFrame](), size // 3
    for rows in (part for each in frames for part in each.iter_slices(size)):
        held.append(rows)
        if sum(map(len, held)) >= wanted:
            rows, wanted = stacked(held), size
            last = int(runs_of(rows["game"])[-2])
            held = [rows[last:]]
            yield from [rows[:last]] * bool(last)
    if held:
        yield stacked(held)


class _Spilled(NamedTuple):
    path: Path
    constants: list[pl.Expr]  # the columns that are the same in every row, which the file lacks

    @classmethod
    def of(cls, rows: pl.DataFrame, path: Path) -> Self:
        alike = (x for x in rows.drop("row") if x.dtype in (pl.String, pl.Int64) and x[0] == x[-1])
        same = [x for x in alike if not x.count() or len(runs_of(x)) == 2]
        rows.drop(x.name for x in same).write_ipc(path)
        return cls(path, [pl.lit(x[0], x.dtype).alias(x.name) for x in same])

    def scan(self) -> pl.LazyFrame:
        return pl.scan_ipc(self.path, glob=False).with_columns(self.constants)


class Spool:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._kept, self._bytes, self.count = list[pl.DataFrame | _Spilled](), 0, 0
        self.like = pl.DataFrame()  # the rows' columns
        # A run is the rows that follow each other with one id, in one log.
        self._last_id, self._last_run, self._game = pl.Series(dtype=pl.String), (0, 0), 0
        self._longest, self._ends = 0, list[pl.DataFrame]()
        self._opened: list[np.ndarray] | None = []  # ids' hashes, until one has come again

    def _database(self) -> "DuckDBPyConnection":
        import duckdb

        settings = {"temp_directory": str(self._folder), "memory_limit": DUCKDBS_MEMORY}
        return duckdb.connect(config={**settings, "autoinstall_known_extensions": False})

    def _with_games(self, rows: pl.DataFrame) -> pl.DataFrame:
        """`game` counts the stretches of rows with one id."""
        offsets = runs_of(rows[ID], rows[LOG])
        runs, sizes = rows[ID, LOG][offsets[:-1]], np.diff(offsets)
        names = pl.concat([self._last_id, runs[ID]])
        opens = np.append([True] * (not self.count), names[1:].ne_missing(names[:-1])).astype(bool)
        games = (self._game + opens.cumsum()).repeat(sizes)
        sizes[0] += self._last_run[1] * (not opens[0] and runs[LOG][0] == self._last_run[0])
        self._last_id, self._last_run, self._game = (
            runs[ID][-1:],
            (runs[LOG][-1], sizes[-1]),
            games[-1],
        )
        self._longest = max(
            self._longest, sizes.max(initial=0, where=runs[ID].is_not_null().to_numpy())
        )
        if self._opened is not None:
            self._opened.append(hashes := runs[ID].hash().to_numpy()[opens])
            self._opened = None if has_repeats(hashes) else self._opened
        named = rows[ID, LOG, POSITION].drop_nulls(ID)
        self._ends.append(named.group_by(LOG).agg(first=pl.min(POSITION), end=pl.max(POSITION)))
        return rows.with_columns(game=games)

    def _are_together(self) -> bool:
        return self._opened is not None and not has_repeats(np.concatenate(self._opened))

    def add(self, rows: pl.DataFrame) -> None:
        """Later ones may lack columns that the first had. Each gets its `row`."""
        if rows.is_empty():
            return
        rows = rows.with_columns(row=pl.int_range(pl.len()) + self.count)
        self.like = self.like if self.count else rows.clear()
        if rows.schema != self.like.schema:
            rows = pl.concat([self.like, rows], how="diagonal_relaxed").cast(self.like.schema)
        rows = self._with_games(rows)
        self.count, self._bytes = self.count + len(rows), self._bytes + int(rows.estimated_size())
        if self._bytes <= MOST_BYTES:
            self._kept.append(rows)
        else:
            self._kept.append(_Spilled.of(rows, self._folder / f"{len(self._kept)}.arrow"))

    def _taken(self) -> Iterator[pl.DataFrame]:
        self._kept.reverse()
        while self._kept:
            if isinstance(rows := self._kept.pop(), _Spilled):
                path, rows = rows.path, rows.scan().collect()[*self.like.columns, "game"]
                path.unlink()
            yield rows

    def _columns(self, *names: str) -> Iterator[pl.DataFrame]:
        """Of the rows that have an id."""
        for each in self._kept:
            rows = each.scan() if isinstance(each, _Spilled) else each.lazy()
            yield rows.select(names).drop_nulls(ID).collect()

    def ids_in(self, log_id: int) -> pl.DataFrame:
        own = (each.filter(pl.col(LOG) == log_id) for each in self._columns(POSITION, ID, LOG))
        return pl.concat(own).drop(LOG).drop_nulls()

    def ends(self) -> pl.DataFrame:
        """Each log's `first` position that has an id, and its last as `end`."""
        return pl.concat(self._ends).group_by(LOG).agg(pl.min("first"), pl.max("end"))

    def most_rows(self) -> int:
        """That one log has under one id."""
        if self._are_together():
            return int(self._longest)
        with self._database() as database:
            _fill(database, self._columns(ID, LOG))
            sizes = f"select count(*) as size from records group by {ID}, {LOG}"
            return int(database.execute(f"select max(size) from ({sizes})").fetchall()[0][0] or 0)

    def shares(self) -> Iterator[pl.DataFrame]:
        """Each id and log, and some of them more than once."""
        return (each.unique() for each in self._columns(ID, LOG))

    def _sorted(self, order: list[str], size: int, key: str) -> Iterator[pl.DataFrame]:
        firsts = "".join(f'arg_min("{name}", row) as key_{n}, ' for n, name in enumerate(order))
        keys = "".join(f"key_{n} nulls last, " for n in range(len(order)))
        query = f"""
            select records.*, game from records
            join (select {key} as id, {firsts} min(row) as game from records group by {key})
                on {key} is not distinct from id
            order by {keys} game, records.row
        """
        with self._database() as database:
            _fill(database, (rows.drop("game") for rows in self._taken()))
            for batch in database.sql(query).to_arrow_reader(size):
                yield pl.DataFrame(batch).drop(order)

    def games(self, size: int, *, by_id: bool) -> Iterator[pl.DataFrame]:
        """Batches of whole games, which are the last thing to ask for.

        `game` is the same for a game's rows.
        """
        order = [name for name in self.like.columns if name.startswith(ORDER + ".")]
        is_sorted, self._opened = by_id and not order and self._are_together(), None
        if is_sorted:
            return _whole_games(self._taken(), size)
        return _whole_games(self._sorted(order, size, ID if by_id else "row"), size)


def _fill(database: "DuckDBPyConnection", frames: Iterable[pl.DataFrame]) -> None:
    """The table `records`."""
    for number, rows in enumerate(frames):
        database.register("incoming", rows.to_arrow())
        into = "insert into records by name" if number else "create table records as"
        database.execute(f"{into} from incoming")
        database.unregister("incoming")


@contextmanager
def spooling() -> Iterator[Spool]:
    with tempfile.TemporaryDirectory(prefix="plylake-") as folder:
        yield Spool(Path(folder))
