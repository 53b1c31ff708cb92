"""The lake's table `marks`: small facts about its games and rejects that a later ingest needs."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime

import polars as pl

from plylake.warehouse.batches import among
from plylake.warehouse.writers import BatchWriter


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


class Marks:
    def __init__(self, writer: BatchWriter, logs: Collection[int]) -> None:
        self._writer = writer
        wanted = (pl.col("mark") != "reject") | among(pl.col("log_id"), logs)
        rows = writer.bookkeeping("marks").filter(wanted).collect().sort("marked_at")
        corrections = rows.filter(mark="corrected")
        self.corrected: dict[int, datetime] = dict(corrections["key", "marked_at"].iter_rows())
        self.outdated: set[tuple[int, int]] = set(corrections["key", "other"].iter_rows())
        self.shared: set[int] = set(rows.filter(mark="shared")["key"])  # ids of several games
        self._rejects = rows.filter(mark="reject")["log_id", "key", "position"]
        self.reject_positions: dict[int, dict[int, int]] = {}  # by log and key
        for log_id, key, position in self._rejects.iter_rows():
            self.reject_positions.setdefault(log_id, {})[key] = position

    def _write(self, mark: str, rows: pl.DataFrame) -> None:
        if len(rows):
            self._writer.write("marks", rows.with_columns(mark=pl.lit(mark), marked_at=now()))

    def correct(self, games: Sequence[tuple[int, int | None]]) -> None:
        """Each with a digest of the version that it has replaced."""
        kinds = {"key": pl.Int64(), "other": pl.Int64()}
        self._write("corrected", pl.DataFrame(games, kinds, orient="row"))
        self.corrected |= {game: now() for game, _ in games}

    def share(self, games: Collection[int]) -> None:
        self._write("shared", pl.DataFrame({"key": sorted(set(games) - self.shared)}))
        self.shared.update(games)

    def reject(self, rows: pl.DataFrame) -> None:
        """`rows` have `log_id`, `position`, the reject's `key`, and its game as `other`."""
        self._write("reject", rows.join(self._rejects, ["log_id", "key"], "anti"))

    def rejects_of(self, games: Collection[int]) -> list[int]:
        rows = self._writer.bookkeeping("marks").filter(
            among(pl.col("other"), games), mark="reject"
        )
        return rows.select("key").collect()["key"].to_list()
