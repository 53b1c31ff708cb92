"""A corpus comes in parts. Each record read is in one part: mapped, refused or counted out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from plylake.ingest.mapping.rows import FILE
from plylake.ingest.mapping.spec import Mapping
from plylake.ingest.readers.base import FAULT, POSITION
from plylake.rules.records import GameRecords

REJECTS = pl.Schema({"file": pl.String, "position": pl.Int64, "reason": pl.String})
ROWS_IN_A_PART = 300_000  # of games, seats and moves together


@dataclass(frozen=True)
class Part:
    mapping: Mapping
    # Games, whose FILE and POSITION are lists with an item for each of their records; or players.
    records: GameRecords | pl.DataFrame | None = None
    rejects: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=REJECTS))
    filtered: int = 0
    duplicates: int = 0
    is_gathered: bool = False  # it ends a batch of gathered rows

    @property
    def size(self) -> int:
        frames = [self.records, self.rejects]
        if isinstance(self.records, GameRecords):
            frames += [self.records.seats, self.records.moves]
        return sum(len(each) for each in frames if each is not None)

    def divided(self) -> list["Part"]:
        """Parts of a usual size. The last has the records that were taken out."""
        records, count = self.records, round(self.size / ROWS_IN_A_PART)
        if not isinstance(records, GameRecords) or min(count, len(records)) < 2:
            return [self]
        share = pl.int_range(len(records), eager=True) * min(count, len(records)) // len(records)
        *others, last = (records.keep(share == each) for each in share.unique().sort())
        return [*(Part(self.mapping, each) for each in others), replace(self, records=last)]


def rejects_in(rows: pl.DataFrame, *kept: str) -> pl.DataFrame:
    faulty = rows.filter(pl.col(FAULT).is_not_null()).select(FILE, POSITION, FAULT, *kept)
    return faulty.rename({FILE: "file", POSITION: "position", FAULT: "reason"})


def rejects_of_games(games: pl.DataFrame, faults: dict[int, str], *kept: str) -> pl.DataFrame:
    """A reject for each record of the games at these rows."""
    reasons = pl.Series(FAULT, list(faults.values()), pl.String)
    faulty = games.select(FILE, POSITION, *kept).gather(list(faults)).with_columns(reasons)
    return rejects_in(faulty.explode(FILE, POSITION).drop_nulls(POSITION), *kept)


def joined(parts: Sequence[Part]) -> Part:
    games = [each.records for each in parts if isinstance(each.records, GameRecords)]
    players = [each.records for each in parts if isinstance(each.records, pl.DataFrame)]
    return Part(
        parts[0].mapping,
        GameRecords.joined(games) if games else pl.concat(players) if players else None,
        pl.concat(each.rejects for each in parts),
        sum(each.filtered for each in parts),
        sum(each.duplicates for each in parts),
    )
