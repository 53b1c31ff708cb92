"""A corpus is mapped in parts. Each record read is in one part, either mapped or left out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from plylake.ingest import limits
from plylake.ingest.file_reader import Place
from plylake.ingest.mapping.spec import FILE
from plylake.ingest.readers.base import FAULT, POSITION
from plylake.rules.records import GameRecords
from plylake.support.errors import PlylakeError

ROWS_IN_A_PART = 300_000  # of games, seats and moves together

OUTCOME = "outcome"  # `filtered`, `rejected` or `duplicates`, as `Ingested` counts them
LEFT_OUT = pl.Schema({FILE: pl.String, POSITION: pl.Int64, FAULT: pl.String, OUTCOME: pl.String})


def left_out(rows: pl.DataFrame, outcome: str) -> pl.DataFrame:
    """A row for each record. A game has its records' FILE and POSITION as lists."""
    rows = rows.select(FILE, POSITION, FAULT if FAULT in rows else pl.lit(None).alias(FAULT))
    if rows[POSITION].dtype == pl.List:
        rows = rows.explode(FILE, POSITION).drop_nulls(POSITION)
    return rows.with_columns(pl.lit(outcome).alias(OUTCOME)).cast(LEFT_OUT)


def faulty(rows: pl.DataFrame) -> pl.DataFrame:
    return left_out(rows.filter(pl.col(FAULT).is_not_null()), "rejected")


def refused_games(games: pl.DataFrame, faults: dict[int, str]) -> pl.DataFrame:
    """`faults` go by the games' rows."""
    reasons = pl.Series(FAULT, list(faults.values()), pl.String)
    return left_out(games[FILE, POSITION].gather(list(faults)).with_columns(reasons), "rejected")


def rejects_among(records: pl.DataFrame) -> pl.DataFrame:
    """Of records that were left out, as the table `rejects` has them."""
    rejects = records.filter(pl.col(OUTCOME) == "rejected").sort(
        FILE, POSITION, maintain_order=True
    )
    return rejects.select(file=FILE, position=POSITION, reason=FAULT)


def outcomes_in(records: pl.DataFrame) -> Counter[str]:
    return Counter(dict(records[OUTCOME].value_counts().iter_rows()))


def stop_if_hopeless(counts: Counter[str], advice: str = "") -> None:
    """`counts` has every record that has been read, by its outcome."""
    if limits.is_mostly_rejects(counts["rejected"], counts.total()):
        raise PlylakeError(
            f"{counts['rejected']:,} of the first {counts.total():,} records are rejected, so "
            f"reading stops.{advice} Check the file and the mapping. `ingest --max-rejects 100%` "
            "reads on."
        )


@dataclass(frozen=True)
class Part:
    records: GameRecords | pl.DataFrame | None  # games or players
    left_out: pl.DataFrame
    place: Place | None = None  # if it ends a chunk of a file
    ends_batch: bool = False  # of gathered rows

    @property
    def weight(self) -> float:
        """Its share of a worker's task."""
        frames = [self.records, self.left_out]
        if isinstance(self.records, GameRecords):
            frames += [self.records.seats, self.records.moves]
        return sum(len(each) for each in frames if each is not None) / ROWS_IN_A_PART

    def mapped(self) -> "Part":
        return self

    def divided(self) -> list["Part"]:
        """Parts of a usual size. The last has all but the games."""
        records = self.records
        if not isinstance(records, GameRecords) or (count := round(self.weight)) < 2:
            return [self]
        number = pl.int_range(len(records), eager=True) * count // max(len(records), 1)
        *others, last = [records.keep(number == x) for x in number.unique().sort()] or [records]
        return [
            *(Part(each, self.left_out.clear()) for each in others),
            replace(self, records=last),
        ]


def joined(parts: Sequence[Part]) -> Part:
    games = [each.records for each in parts if isinstance(each.records, GameRecords)]
    players = [each.records for each in parts if isinstance(each.records, pl.DataFrame)]
    records = GameRecords.joined(games) if games else pl.concat(players) if players else None
    return Part(records, pl.concat([LEFT_OUT.to_frame(), *(each.left_out for each in parts)]))
