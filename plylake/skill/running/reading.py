"""A source's seats from the lake, and reading their games in parts that fit in memory."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

from plylake.skill.careers import Careers
from plylake.skill.running.seats import KEYS, READINGS, SEATS, readings_of, seats_of
from plylake.support import progress
from plylake.warehouse.batches import among, naming_damage, part_of, scan
from plylake.warehouse.catalog import LakeFiles
from plylake.warehouse.keys import digests

MOVES_AT_ONCE, MOVES_FOR_A_SEAT = 400_000, 20

# A game's `digest` is of all that is recorded of it, and is made when it is read.
INPUTS = pl.Schema({**SEATS, "source": pl.String(), "batch": pl.String(), "digest": pl.UInt64()})
# The work of reading a seat, in moves.
SIZE = MOVES_FOR_A_SEAT + pl.col("n_moves").fill_null(0) * pl.col("game_id").is_first_distinct()
IS_UNREAD = pl.col("reader").is_null() & pl.col("player_id").is_not_null()
_OF_A_READING = [*READINGS, "digest"]


def name_of(batch: Path) -> str:
    return f"{part_of(batch.parent)}/{part_of(batch)}"


def _seats_in(batch: Path, tables: dict[str, Path]) -> pl.DataFrame:
    with naming_damage(batch):
        seats = seats_of(
            {x: scan(tables[x]) for x in ("games", "seats", "telemetry") if x in tables}
        )
    return seats.with_columns(
        source=pl.lit(part_of(batch.parent)),
        batch=pl.lit(name_of(batch)),
        digest=pl.lit(None, INPUTS["digest"]),
    )


def seats_in(files: LakeFiles, but: Collection[str] = ()) -> pl.DataFrame:
    """INPUTS, unread, from all the batches `but` those with these names."""
    batches = ((x, tables) for x, tables in files.batches.items() if name_of(x) not in but)
    return pl.concat(
        [INPUTS.to_frame(), *(_seats_in(*each) for each in batches if "seats" in each[1])]
    )


def _read(careers: Careers, seats: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """KEYS and readings. Those in `known` hold, if their game has only moved to another batch."""
    names = {*seats["batch"].unique()}
    tables = careers.games(seats, [x for x in careers.files.batches if name_of(x) in names])
    seats = seats[KEYS].join(digests(tables, seats["game_id"]), "game_id")
    kept = seats.join(known[*KEYS, *_OF_A_READING], [*KEYS, "digest"])
    tables["games"] = tables["games"].join(kept, "game_id", "anti")
    if tables["games"].is_empty():
        return kept
    for name in ("seats", "moves", "telemetry"):
        tables[name] = tables[name].join(kept, "game_id", "anti")
    found = readings_of(careers.workspace, careers.model, tables)
    return pl.concat([kept, seats.join(found, KEYS)])


def with_readings(
    careers: Careers, seats: pl.DataFrame, wanted: pl.Series, known: pl.DataFrame
) -> pl.DataFrame:
    """`wanted` are games' ids."""
    due = seats.filter(among(pl.col("game_id"), wanted)).sort("batch", "source_order")
    part = (SIZE.cum_sum() // MOVES_AT_ONCE).first().over("game_id")
    parts, found = due.with_columns(part=part).partition_by("part"), []
    with progress.task(
        f"Reading the games in {careers.source}", len(due), show=len(parts) > 1
    ) as done:
        for each in parts:
            found.append(_read(careers, each, known))
            done(len(each))
    return seats.update(pl.concat(found), KEYS, maintain_order="left") if found else seats
