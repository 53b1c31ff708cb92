"""Bring each game's rows together, wherever they are in the files, and put the games in order.

The rows wait in DuckDB, which spills to a temporary folder when they outgrow memory.
"""

import tempfile
from collections.abc import Iterable, Iterator

import duckdb
import polars as pl
import polars.selectors as cs

from plylake.games.records import GameRecords
from plylake.ingest.mapping.rows import FILE
from plylake.ingest.mapping.spec import Mapping
from plylake.ingest.mapping.to_games import ORDER
from plylake.ingest.parts import Part, rejects_in
from plylake.ingest.readers.base import FAULT, POSITION

MEMORY = "1GB"
ROWS_AT_ONCE = {"game": 10_000, "seat": 200_000, "move": 500_000}

_SEATED_TWICE = "a player has two rows in this game: add to `id`, or map `seat` for self-play"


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
    """A row that repeats another is dropped, if it says which seat or move it is."""
    if mapping.per == "game":
        return rows
    lists = "moves" if mapping.per == "move" else "seats"
    own = pl.col(lists).list.first()
    is_told = (
        pl.lit(bool(mapping.ply)) if mapping.per == "move" else own.struct["name"].is_not_null()
    )
    # Otherwise only a second copy of a file can be told from a game that repeats itself.
    place = pl.when(is_told).then(0).otherwise(pl.int_range(pl.len()).over("game", "file_no"))
    return rows.filter(pl.struct("game", own, FAULT, place=place).is_first_distinct())


def _game_faults(mapping: Mapping, rows: pl.DataFrame) -> pl.Expr:
    """For each row, what is wrong with its game."""
    other = pl.format("its game has a bad row, at {} in {}", POSITION, FILE)
    faults = [other.filter(pl.col(FAULT).is_not_null()).first().over("game")]
    for key in {"winner", "winning_seat", "setup"} & set(rows.columns):
        differ = pl.col(key).drop_nulls().n_unique().over("game") > 1
        faults.append(pl.when(differ).then(pl.lit(f"the game's rows differ in `{key}`")))
    if mapping.per == "seat" and not (mapping.seat or mapping.team):
        names = pl.col("seats").list.first().struct["name"].str.to_lowercase().drop_nulls()
        faults.append(
            pl.when((names.n_unique() < names.len()).over("game")).then(pl.lit(_SEATED_TWICE))
        )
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
