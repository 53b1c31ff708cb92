"""Bring each game's rows together from all the files, and check that they are one game."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol

import numpy as np
import polars as pl
import polars.selectors as cs

from plylake.ingest.mapping.records import CONTENT, ORDER, as_modes
from plylake.ingest.mapping.spec import FILE, Mapping
from plylake.ingest.pieces import Part, faulty, left_out
from plylake.ingest.readers.base import FAULT, POSITION
from plylake.ingest.split_games.reused_ids import reused_id_faults
from plylake.ingest.split_games.spool import LOG, Spool, spooling
from plylake.rules.records import MODE, TAG, GameRecords, offsets_of
from plylake.support.runs import as_lists, has_repeats
from plylake.warehouse.redaction import ERASED

ROWS_AT_ONCE = {"game": 10_000, "seat": 200_000, "move": 500_000}

SMALLEST_TIME = 10**8  # as a number of seconds

IS_READ = "is_read"  # in this run, and counted with its game. Not so a kept row or an unread line
BAD_ROW = "its game has a bad row in a log that was read earlier"


class Assembling(Protocol):
    """`Assembler`, which a file that is only read goes without."""

    def kept(self, read: Spool) -> Iterable[pl.DataFrame]: ...

    def sort_out(self, rows: pl.DataFrame) -> pl.DataFrame: ...


def _nested(records: GameRecords) -> pl.DataFrame:
    """One row a record, with its seats and its moves as lists."""
    rows = records.games.with_columns(row=pl.int_range(pl.len()))
    for name, part in (("seats", records.seats), ("moves", records.moves)):
        if part is not None:
            offsets = offsets_of(part, len(rows))
            fields = part[[x for x in part.columns if x != "row"]]
            items = (
                fields if fields.width else part.with_columns(listed=True)[["listed"]]
            ).to_struct(name)
            rows = rows.with_columns(as_lists(items, offsets, pl.Series(np.diff(offsets) > 0)))
    return rows


def _unnested(rows: pl.DataFrame, name: str) -> pl.DataFrame | None:
    if name not in rows:
        return None
    items = rows.select(pl.col("game").alias("row"), name).explode(name).drop_nulls(name)
    return items.unnest(name).drop("listed", strict=False)


def own_fields(mapping: Mapping, rows: pl.DataFrame) -> pl.DataFrame:
    """The columns of the move or the seat that each row is."""
    own = rows["moves" if mapping.per == "move" else "seats"]
    has_one = own.list.len().eq_missing(1).all()
    return (own.explode() if has_one else own.list.first()).struct.unnest()


def _is_a_copy(mapping: Mapping, rows: pl.DataFrame) -> pl.Series:
    """The row must say which seat or move it is, since a player may do one thing twice."""
    says_which = pl.lit(False)
    if mapping.per == "seat":
        says_which = pl.col("name").is_not_null()
    elif mapping.ply:  # a time does not, since several moves can share one
        says_which = pl.col(ORDER) < SMALLEST_TIME
    if not has_repeats(rows[CONTENT].drop_nulls().to_numpy()):
        return pl.repeat(False, len(rows), eager=True)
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
    agreed = {key: pl.col(key) for key in ("winner", "winning_seat", "setup") if key in rows}
    if mapping.mode:  # a kept row may have it as a plain tag, or with a name erased from it
        rows, mode = rows.with_columns(as_modes(rows[TAG + MODE])), pl.col(TAG + MODE)
        agreed[MODE] = pl.when(~mode.str.contains(ERASED, literal=True)).then(mode)
    for key, stated in agreed.items():
        differ = stated.drop_nulls().n_unique().over("game") > 1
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
    copies = read[FILE, POSITION, FAULT, "row"]
    if len(rows) < len(read):
        copies = copies.filter(read[IS_READ]).join(rows[["row"]], "row", "anti")
    copies = left_out(copies if len(rows) < len(read) else copies.clear(), "duplicates")
    return Part(records, faulty(rows.filter(IS_READ)).vstack(copies), ends_batch=True)


class Gathering:
    def __init__(self, mapping: Mapping, spool: Spool) -> None:
        self._mapping, self.spool = mapping, spool

    def add(self, log_id: int, records: GameRecords) -> None:
        """`records` have a game for each row."""
        origin = {LOG: pl.lit(log_id, pl.Int64), IS_READ: pl.lit(True)}
        self.spool.add(_nested(records).with_columns(**origin))

    def add_broken(self, log_id: int, label: str, lines: pl.DataFrame) -> None:
        """A bad row for each POSITION and ID."""
        origin = {LOG: pl.lit(log_id, pl.Int64), FILE: pl.lit(label), FAULT: pl.lit(BAD_ROW)}
        self.spool.add(lines.with_columns(**origin, **{IS_READ: False}))

    def parts(self, assembler: Assembling | None) -> Iterator[Part]:
        if not self.spool.count:
            return
        for rows in assembler.kept(self.spool) if assembler else ():
            self.spool.add(rows)
        per = self._mapping.per
        for rows in self.spool.games(ROWS_AT_ONCE[per], by_id=per != "game"):
            yield _games(self._mapping, rows, assembler)


@contextmanager
def gathering(mapping: Mapping) -> Iterator[Gathering]:
    with spooling() as spool:
        yield Gathering(mapping, spool)
