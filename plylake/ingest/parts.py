"""A corpus comes in parts. Each record read is in one part: mapped, refused or counted out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl

from plylake.games.records import GameRecords
from plylake.ingest.mapping.rows import FILE
from plylake.ingest.mapping.spec import Mapping
from plylake.ingest.readers.base import FAULT, POSITION

REJECTS = pl.Schema({"file": pl.String, "position": pl.Int64, "reason": pl.String})
ROWS_IN_A_PART = 150_000  # of games, seats and moves together


@dataclass(frozen=True)
class Part:
    mapping: Mapping
    # Games, whose FILE and POSITION are lists with an item for each of their records; or players.
    records: GameRecords | pl.DataFrame | None = None
    rejects: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=REJECTS))
    filtered: int = 0
    duplicates: int = 0

    @property
    def size(self) -> int:
        frames = [self.records, self.rejects]
        if isinstance(self.records, GameRecords):
            frames += [self.records.seats, self.records.moves]
        return sum(len(each) for each in frames if each is not None)


def rejects_in(rows: pl.DataFrame) -> pl.DataFrame:
    faulty = rows.filter(pl.col(FAULT).is_not_null())
    return faulty.select(file=FILE, position=POSITION, reason=FAULT)


def rejects_of_games(games: pl.DataFrame, faults: dict[int, str]) -> pl.DataFrame:
    """A reject for each record of the games at these rows."""
    reasons = pl.Series(FAULT, list(faults.values()), pl.String)
    faulty = games.select(FILE, POSITION).gather(list(faults)).with_columns(reasons)
    return rejects_in(faulty.explode(FILE, POSITION))


def _joined(parts: list[Part]) -> Part:
    games = [each.records for each in parts if isinstance(each.records, GameRecords)]
    players = [each.records for each in parts if isinstance(each.records, pl.DataFrame)]
    return Part(
        parts[0].mapping,
        GameRecords.joined(games) if games else pl.concat(players) if players else None,
        pl.concat(each.rejects for each in parts),
        sum(each.filtered for each in parts),
        sum(each.duplicates for each in parts),
    )


def merged(parts: Iterable[Part]) -> Iterator[Part]:
    """Fewer and larger parts, so that a thousand small files cost little more than one."""
    waiting: list[Part] = []
    size = 0
    for part in parts:
        waiting.append(part)
        size += part.size
        if size >= ROWS_IN_A_PART:
            yield _joined(waiting)
            waiting, size = [], 0
    if waiting:
        yield _joined(waiting)
