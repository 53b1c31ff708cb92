"""Bring each game's rows together, wherever they are in the files, and put the games in order.

The rows wait in DuckDB, which spills to a temporary folder when they outgrow memory.
"""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol

import duckdb
import polars as pl
import polars.selectors as cs

from plylake.ingest.mapping.spec import FILE, Mapping
from plylake.ingest.mapping.to_games import CONTENT, ORDER
from plylake.ingest.parts import Part, faulty, left_out
from plylake.ingest.readers.base import FAULT, POSITION
from plylake.ingest.split_games.reused_ids import reused_id_faults
from plylake.rules.records import GameRecords

MEMORY = "500MB"
ROWS_AT_ONCE = {"game": 10_000, "seat": 200_000, "move": 500_000}

SMALLEST_TIME = 10**8  # as a number of seconds

ID, LOG = "source_game_id", "log_id"
IS_READ = "is_read"  # in this run, and counted with its game. Not so a kept row or an unread line
BAD_ROW = "its game has a bad row in a log that was read earlier"


class Assembling(Protocol):
    """`Assembler`, which a file that is only read goes without."""

    def kept(self, read: pl.DataFrame, like: pl.DataFrame) -> Iterable[pl.DataFrame]: ...

    def sort_out(self, rows: pl.DataFrame) -> pl.DataFrame: ...


def _nested(records: GameRecords) -> pl.DataFrame:
    """One row a record, with its seats and its moves as lists."""
    rows = records.games.with_columns(row=pl.int_range(pl.len()))
    for name, part in (("seats", records.seats), ("moves", records.moves)):
        if part is not None:
            lists = part.group_by("row").agg(pl.struct(pl.all(), listed=pl.lit(True)).alias(name))
            rows = rows.join(lists, "row", "left", maintain_order="left")
    return rows


def _unnested(rows: pl.DataFrame, name: str) -> pl.DataFrame | None:
    if name not in rows:
        return None
    items = rows.select(pl.col("game").alias("row"), name).explode(name).drop_nulls(name)
    return items.unnest(name).drop("listed")


def _sorted(waiting: duckdb.DuckDBPyConnection, mapping: Mapping) -> Iterator[pl.DataFrame]:
    """Batches of whole games. `game` is the same for a game's rows."""
    names = [name for name in waiting.table("records").columns if name.startswith(ORDER + ".")]
    key = "row" if mapping.per == "game" else "source_game_id"
    firsts = "".join(f'arg_min("{name}", row) as key_{n}, ' for n, name in enumerate(names))
    keys = "".join(f"key_{n} nulls last, " for n in range(len(names)))
    query = f"""
        select records.*, game from records
        join (select {key} as id, {firsts} min(row) as game from records group by {key})
            on {key} is not distinct from id
        order by {keys} game, records.row
    """
    held = None
    for batch in waiting.sql(query).to_arrow_reader(ROWS_AT_ONCE[mapping.per]):
        rows = pl.DataFrame(batch).drop(names)
        rows = rows if held is None else pl.concat([held, rows])
        is_last = pl.col("game") == pl.col("game").last()
        held = rows.filter(is_last)
        yield rows.filter(~is_last)
    if held is not None:
        yield held


def own_fields(mapping: Mapping, rows: pl.DataFrame) -> pl.DataFrame:
    """The columns of the move or the seat that each row is."""
    return rows["moves" if mapping.per == "move" else "seats"].list.first().struct.unnest()


def _is_a_copy(mapping: Mapping, rows: pl.DataFrame) -> pl.Series:
    """The row must say which seat or move it is, since a player may do one thing twice."""
    says_which = pl.lit(False)
    if mapping.per == "seat":
        says_which = pl.col("name").is_not_null()
    elif mapping.ply:  # a time does not, since several moves can share one
        says_which = pl.col(ORDER) < SMALLEST_TIME
    is_repeat = says_which & ~pl.struct("game", CONTENT).is_first_distinct()
    return rows.select(is_repeat.fill_null(False)).to_series()


def _checked(mapping: Mapping, rows: pl.DataFrame) -> pl.DataFrame:
    """Without copies, and with each game's fault on all its rows."""
    flat = own_fields(mapping, rows).hstack(
        rows.select("game", LOG, POSITION, CONTENT, cs.matches("^played_at$"))
    )
    is_new = ~_is_a_copy(mapping, flat)
    rows, faults = rows.filter(is_new).drop(CONTENT), []
    if rows[FAULT].count():
        other = pl.format("its game has a bad row, at {} in {}", POSITION, FILE).fill_null(BAD_ROW)
        faults.append(other.filter(pl.col(FAULT).is_not_null()).first().over("game"))
    for key in (each for each in ("winner", "winning_seat", "setup") if each in rows):
        differ = pl.col(key).drop_nulls().n_unique().over("game") > 1
        faults.append(pl.when(differ).then(pl.lit(f"the game's rows differ in `{key}`")))
    return rows.with_columns(
        pl.coalesce(FAULT, *faults, reused_id_faults(mapping, flat.filter(is_new)))
    )


def _games(mapping: Mapping, read: pl.DataFrame, assembler: Assembling | None) -> Part:
    rows = assembler.sort_out(read) if assembler else read
    if mapping.is_split:
        rows = _checked(mapping, rows)
    sound = rows.filter(pl.col(FAULT).is_null())
    sound = sound.with_columns(pl.col("game").rle_id().cast(pl.Int64))
    facts = cs.exclude(
        "game", "row", LOG, IS_READ, "seats", "moves", "played_at", FILE, POSITION, FAULT
    )
    games = sound.group_by("game", maintain_order=True).agg(
        pl.col(FILE, POSITION).filter(IS_READ),
        facts.drop_nulls().first(),
        cs.matches("^played_at$").min(),
    )
    # With a row for each move, every row repeats the seats, and the last knows the most.
    seated = sound.filter(pl.col("game").is_last_distinct()) if mapping.per == "move" else sound
    moves = _unnested(sound, "moves")
    if moves is not None and ORDER in moves:
        moves = moves.sort("row", ORDER, maintain_order=True).drop(ORDER)
    records = GameRecords(games.drop("game"), _unnested(seated, "seats"), moves)
    copies = left_out(read.filter(IS_READ).join(rows, "row", "anti"), "duplicates")
    return Part(records, faulty(rows.filter(IS_READ)).vstack(copies), ends_batch=True)


class Gathering:
    def __init__(self, mapping: Mapping, waiting: duckdb.DuckDBPyConnection) -> None:
        self._mapping, self._waiting, self.count = mapping, waiting, 0

    def _insert(self, rows: pl.DataFrame) -> None:
        rows = rows.with_columns(row=pl.int_range(pl.len()) + self.count)
        self._waiting.register("incoming", rows.to_arrow())
        into = "insert into records by name" if self.count else "create table records as"
        self._waiting.execute(f"{into} from incoming")
        self._waiting.unregister("incoming")
        self.count += len(rows)

    def add(self, log_id: int, records: GameRecords) -> None:
        """`records` have a game for each row."""
        origin = {LOG: pl.lit(log_id, pl.Int64), IS_READ: pl.lit(True)}
        self._insert(_nested(records).with_columns(**origin))

    def ids_in(self, log_id: int) -> pl.DataFrame:
        query = f"select {POSITION}, {ID} from records where {LOG} = {log_id}"
        return pl.DataFrame(self._waiting.sql(query).pl()).drop_nulls()

    def add_broken(self, log_id: int, label: str, lines: pl.DataFrame) -> None:
        """A bad row for each POSITION and ID."""
        origin = {LOG: pl.lit(log_id, pl.Int64), FILE: pl.lit(label), FAULT: pl.lit(BAD_ROW)}
        self._insert(lines.with_columns(**origin, **{IS_READ: False}))

    def parts(self, assembler: Assembling | None) -> Iterator[Part]:
        if not self.count:
            return
        if assembler:
            read = self._waiting.sql(f"""
                select source_game_id, {LOG}, min({POSITION}) as first, max({POSITION}) as last,
                    count(*) as size
                from records where source_game_id is not null group by all""").pl()
            for rows in assembler.kept(read, self._waiting.sql("from records limit 0").pl()):
                self._insert(rows)
        for rows in _sorted(self._waiting, self._mapping):
            if len(rows):
                yield _games(self._mapping, rows, assembler)


@contextmanager
def gathering(mapping: Mapping) -> Iterator[Gathering]:
    with tempfile.TemporaryDirectory(prefix="plylake-") as folder:
        settings = {"temp_directory": folder, "memory_limit": MEMORY}
        with duckdb.connect(config={**settings, "autoinstall_known_extensions": False}) as waiting:
            yield Gathering(mapping, waiting)
