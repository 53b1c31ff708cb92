"""Bring each game's rows together, wherever they are in the files, and put the games in order.

The rows wait in DuckDB, which spills to a temporary folder when they outgrow memory.
"""

import tempfile
from collections.abc import Iterable, Iterator
from datetime import timedelta

import duckdb
import polars as pl
import polars.selectors as cs

from plylake.games.records import GameRecords
from plylake.ingest.mapping.rows import FILE
from plylake.ingest.mapping.spec import Mapping
from plylake.ingest.mapping.to_games import CONTENT, ORDER
from plylake.ingest.parts import Part, rejects_in
from plylake.ingest.readers.base import FAULT, POSITION

MEMORY = "500MB"
ROWS_AT_ONCE = {"game": 10_000, "seat": 200_000, "move": 500_000}

SMALLEST_TIME = 10**8  # as a number of seconds
LONGEST_GAME = timedelta(days=30)

_FAR_APART = "the game's rows are dated over a month apart: add to `id` if they are two games"
_TWICE = "a player has two rows in this game: add to `id`, or map `seat` for self-play"


def _nested(records: GameRecords, start: int) -> pl.DataFrame:
    """One row a record, with its seats and its moves as lists."""
    rows = records.games.with_columns(row=pl.int_range(pl.len()))
    for name, part in (("seats", records.seats), ("moves", records.moves)):
        if part is not None:
            lists = part.group_by("row").agg(pl.struct(pl.all(), listed=pl.lit(True)).alias(name))
            rows = rows.join(lists, "row", "left", maintain_order="left")
    return rows.with_columns(pl.col("row") + start)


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


def _without_repeats(rows: pl.DataFrame, mapping: Mapping) -> pl.DataFrame:
    """Drop rows that can only be copies: a player may well do the same thing twice."""
    if mapping.per == "game":
        return rows
    own = pl.col("moves" if mapping.per == "move" else "seats").list.first()
    if mapping.per == "seat":
        says_which = own.struct["name"].is_not_null()
    else:  # a time does not, since several moves can share one
        says_which = own.struct[ORDER] < SMALLEST_TIME if mapping.ply else pl.lit(False)
    is_repeat = says_which & ~pl.struct("game", CONTENT).is_first_distinct()
    if rows["file_no"].n_unique() > 1:
        # A file's share of a game that is the same as an earlier file's, row for row.
        share = ("game", "file_no")
        place = pl.int_range(pl.len()).over(share)
        rows = rows.with_columns(sign=pl.struct(own, place=place).hash() // 2**32)
        rows = rows.with_columns(pl.col("sign").sum().over(share))
        is_repeat |= pl.col("file_no") != pl.col("file_no").min().over("game", "sign")
    return rows.filter(~is_repeat.fill_null(False)).drop(CONTENT, "sign", strict=False)


def _two_games_in_one(mapping: Mapping, rows: pl.DataFrame) -> list[pl.Expr]:
    """Signs that `id` does not tell games apart, when a row is a seat."""
    seat = pl.col("seats").list.first()
    name = seat.struct["name"].str.to_lowercase()
    faults: list[pl.Expr] = []
    if not mapping.seat:
        # A bot may play itself, or have itself as a teammate, but then with one result.
        team = [seat.struct["team"]] if mapping.team else []
        results = [seat.struct[key] for key in ("score", "place") if getattr(mapping, key)]
        twice = pl.len().over("game", name, *team) > 1
        if team:
            twice = pl.struct(name, *results).n_unique().over("game", name, *team) > 1
        faults.append(pl.when((twice & name.is_not_null()).any().over("game")).then(pl.lit(_TWICE)))
    if "played_at" in rows:
        span = (pl.col("played_at").max() - pl.col("played_at").min()).over("game")
        faults.append(pl.when(span > LONGEST_GAME).then(pl.lit(_FAR_APART)))
    return faults


def _game_faults(mapping: Mapping, rows: pl.DataFrame) -> pl.Expr:
    """For each row, what is wrong with its game."""
    other = pl.format("its game has a bad row, at {} in {}", POSITION, FILE)
    faults = [other.filter(pl.col(FAULT).is_not_null()).first().over("game")]
    for key in {"winner", "winning_seat", "setup"} & set(rows.columns):
        differ = pl.col(key).drop_nulls().n_unique().over("game") > 1
        faults.append(pl.when(differ).then(pl.lit(f"the game's rows differ in `{key}`")))
    if mapping.per == "seat":
        faults += _two_games_in_one(mapping, rows)
    return pl.coalesce(FAULT, *faults)


def _games(mapping: Mapping, read: pl.DataFrame) -> Part:
    rows = _without_repeats(read, mapping)
    rows = rows.with_columns(_game_faults(mapping, rows).alias(FAULT))
    sound = rows.filter(pl.col(FAULT).is_null()).with_columns(
        pl.col("game").rle_id().cast(pl.Int64)
    )
    facts = cs.exclude(
        "game", "row", "file_no", "seats", "moves", "played_at", FILE, POSITION, FAULT
    )
    games = sound.group_by("game", maintain_order=True).agg(
        FILE, POSITION, facts.drop_nulls().first(), cs.matches("^played_at$").min()
    )
    # With a row for each move, every row repeats the seats, and the last knows the most.
    seated = sound.filter(pl.col("game").is_last_distinct()) if mapping.per == "move" else sound
    moves = _unnested(sound, "moves")
    if moves is not None and ORDER in moves:
        moves = moves.sort("row", ORDER, maintain_order=True).drop(ORDER)
    records = GameRecords(games.drop("game"), _unnested(seated, "seats"), moves)
    return Part(mapping, records, rejects_in(rows), duplicates=len(read) - len(rows))


def gathered(mapping: Mapping, parts: Iterable[tuple[int, GameRecords]]) -> Iterator[Part]:
    """`parts` have a game for each row, and come with the number of their file."""
    with tempfile.TemporaryDirectory(prefix="plylake-") as folder:
        settings = {"temp_directory": folder, "memory_limit": MEMORY}
        with duckdb.connect(config={**settings, "autoinstall_known_extensions": False}) as waiting:
            count = 0
            for file_no, records in parts:
                if len(records):
                    rows = _nested(records, count).with_columns(file_no=file_no)
                    incoming = waiting.from_arrow(rows.to_arrow())
                    incoming.insert_into("records") if count else incoming.create("records")
                    count += len(rows)
            for rows in _sorted(waiting, mapping) if count else ():
                if len(rows):
                    yield _games(mapping, rows)
