"""Where rows wait until every file has been read, to come back a game at a time.

Most logs have each game's rows together, and those are only kept. DuckDB sorts any others. Either
way they spill to a temporary folder when they outgrow memory.
"""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

from plylake.ingest.mapping.records import ORDER
from plylake.ingest.readers.base import POSITION
from plylake.support.runs import runs_of

MOST_BYTES, DUCKDBS_MEMORY = 2**25, "500MB"
SHARES_AT_ONCE = 250_000

ID, LOG = "source_game_id", "log_id"


def _whole_games(frames: Iterable[pl.DataFrame], size: int) -> Iterator[pl.DataFrame]:
    """About `size` rows at a time, but fewer at first, so that the next stages can begin."""
    held, wanted = list[pl.DataFrame](), size // 4
    for rows in (part for each in frames for part in each.iter_slices(size)):
        held.append(rows)
        if sum(map(len, held)) >= wanted:
            rows, wanted = pl.concat(held, rechunk=True), size
            last = int(runs_of(rows["game"])[-2])
            held = [rows[last:]]
            yield from [rows[:last]] * bool(last)
    if held:
        yield pl.concat(held, rechunk=True)


class Spool:
    def __init__(self, database: duckdb.DuckDBPyConnection, folder: Path) -> None:
        self._database, self._folder = database, folder
        self._kept, self._bytes, self.count = list[pl.DataFrame | Path](), 0, 0
        self._last_id, self._game = pl.Series(dtype=pl.String), 0
        self.like = pl.DataFrame()  # the rows' columns
        database.execute(
            f"create table runs ({ID} text, {LOG} bigint, first bigint, last bigint, size bigint, "
            "opens boolean)"
        )

    def _insert(self, table: str, rows: pl.DataFrame, *, is_new: bool = False) -> None:
        self._database.register("incoming", rows.to_arrow())
        into = f"create table {table} as" if is_new else f"insert into {table} by name"
        self._database.execute(f"{into} from incoming")
        self._database.unregister("incoming")

    def _with_games(self, rows: pl.DataFrame) -> pl.DataFrame:
        """`game` counts the runs of rows with one id, which are noted."""
        offsets = runs_of(rows[ID], rows[LOG])
        starts, positions = offsets[:-1], rows[POSITION].to_numpy()
        runs = rows[ID, LOG][starts]
        names = pl.concat([self._last_id, runs[ID]])
        opens = np.append([True] * (not self.count), names[1:].ne_missing(names[:-1])).astype(bool)
        runs = runs.with_columns(
            first=np.minimum.reduceat(positions, starts),
            last=np.maximum.reduceat(positions, starts),
            size=np.diff(offsets),
            opens=opens,
        )
        self._insert("runs", runs)
        games = self._game + opens.cumsum()
        self._last_id, self._game = runs[ID][-1:], int(games[-1])
        return rows.with_columns(game=games.repeat(np.diff(offsets)))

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
            rows.write_ipc(path := self._folder / f"{len(self._kept)}.arrow")
            self._kept.append(path)

    def _taken(self) -> Iterator[pl.DataFrame]:
        self._kept.reverse()
        while self._kept:
            if isinstance(rows := self._kept.pop(), Path):
                path, rows = rows, pl.read_ipc(rows.read_bytes())
                path.unlink()
            yield rows

    def ids_in(self, log_id: int) -> pl.DataFrame:
        frames = (
            pl.scan_ipc(x, glob=False) if isinstance(x, Path) else x.lazy() for x in self._kept
        )
        own = (each.filter(pl.col(LOG) == log_id).select(POSITION, ID).collect() for each in frames)
        return pl.concat(own).drop_nulls()

    def ends(self) -> pl.DataFrame:
        """Each log's `first` position that has an id, and its last as `end`."""
        query = f'select {LOG}, min(first) as first, max(last) as "end" from runs'
        return pl.DataFrame(self._database.sql(f"{query} where {ID} is not null group by all").pl())

    def most_rows(self) -> int:
        """That one log has under one id."""
        sizes = f"select sum(size) as size from runs where {ID} is not null group by {ID}, {LOG}"
        return int(self._database.execute(f"select max(size) from ({sizes})").fetchall()[0][0] or 0)

    def shares(self) -> Iterator[pl.DataFrame]:
        """Each distinct id and log."""
        query = f"select distinct {ID}, {LOG} from runs where {ID} is not null"
        yield self.like[ID, LOG]
        yield from map(pl.DataFrame, self._database.sql(query).to_arrow_reader(SHARES_AT_ONCE))

    def _sorted(self, order: list[str], size: int, key: str) -> Iterator[pl.DataFrame]:
        for number, rows in enumerate(self._taken()):
            self._insert("records", rows.drop("game"), is_new=not number)
        firsts = "".join(f'arg_min("{name}", row) as key_{n}, ' for n, name in enumerate(order))
        keys = "".join(f"key_{n} nulls last, " for n in range(len(order)))
        query = f"""
            select records.*, game from records
            join (select {key} as id, {firsts} min(row) as game from records group by {key})
                on {key} is not distinct from id
            order by {keys} game, records.row
        """
        for batch in self._database.sql(query).to_arrow_reader(size):
            yield pl.DataFrame(batch).drop(order)

    def games(self, size: int, *, by_id: bool) -> Iterator[pl.DataFrame]:
        """Batches of whole games, which are the last thing to ask for.

        `game` is the same for a game's rows.
        """
        order = [name for name in self.like.columns if name.startswith(ORDER + ".")]
        apart = f"select 1 from runs where opens group by {ID} having count(*) > 1 limit 1"
        if by_id and not order and not self._database.execute(apart).fetchall():
            self._database.close()  # which gives its memory back
            return _whole_games(self._taken(), size)
        return _whole_games(self._sorted(order, size, ID if by_id else "row"), size)


@contextmanager
def spooling() -> Iterator[Spool]:
    with tempfile.TemporaryDirectory(prefix="plylake-") as folder:
        settings = {"temp_directory": folder, "memory_limit": DUCKDBS_MEMORY}
        with duckdb.connect(config={**settings, "autoinstall_known_extensions": False}) as database:
            yield Spool(database, Path(folder))
