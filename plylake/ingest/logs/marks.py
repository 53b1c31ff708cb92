"""What a later ingest needs to know of stored rows: the table `marks`, and each log's tail."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Self

import polars as pl
from pydantic import BaseModel

from plylake.warehouse.batches import among
from plylake.warehouse.schema import TableName, Tables
from plylake.warehouse.writers import Added, BatchWriter


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


class Marks:
    """Small facts about the lake's games and rejects."""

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
        if len(rows):
            self._write("reject", rows.join(self._rejects, ["log_id", "key"], "anti"))

    def rejects_of(self, games: Collection[int]) -> list[int]:
        rows = self._writer.bookkeeping("marks").filter(mark="reject")
        return rows.filter(among(pl.col("other"), games)).select("key").collect()["key"].to_list()


def figures_of(writer: BatchWriter, keys: Collection[int]) -> dict[int, int]:
    """Of those keys that the source has."""
    return dict(writer.index.find(keys)["key", "figure"].iter_rows()) if keys else {}


class Tail(BaseModel):
    """What a log's last record put in the lake, which has to go if it was half written.

    It lists rows by key, since a record that is cut short may have another's id or name.
    """

    position: int
    digest: int  # the log's, when it ended there
    is_cut: bool = False  # the log has since gone on within that line
    games: dict[int, datetime] = {}  # with when each was stored
    figures: dict[TableName, dict[int, int]] = {}  # of other rows, by table and key

    @property
    def keys(self) -> dict[TableName, set[int]]:
        """By table."""
        return {"games": set(self.games), **{name: set(x) for name, x in self.figures.items()}}

    def forget_corrected(self, writer: BatchWriter, marks: Marks) -> None:
        """A row that has been corrected since is not this record's any more."""
        self.games = {x: at for x, at in self.games.items() if marks.corrected.get(x, at) <= at}
        for name, given in self.figures.items():
            self.figures[name] = dict(given.items() & figures_of(writer, given).items())

    def absorb(self, earlier: Self) -> None:
        self.games = earlier.games | self.games
        for name, figures in earlier.figures.items():
            self.figures[name] = figures | self.figures.get(name, {})

    def note(
        self,
        writer: BatchWriter,
        records: pl.DataFrame,
        tables: Tables,
        added: Added,
        earlier: Self | None,
    ) -> None:
        """Take in the rows that only the records marked `is_last` gave, in this run or before."""
        known = earlier.keys if earlier and earlier.position == self.position else {}
        if "games" in tables:
            games = set(records.filter("is_last", "is_chosen")["id"])
            again = known.get("games", set()).intersection(records.filter("is_last")["id"])
            fresh = games.intersection(added.fresh["games"]["game_id"])
            self.games |= dict.fromkeys(fresh | again, now())
            records = tables["seats"].select(
                id="player_id", is_last=among(pl.col("game_id"), games)
            )
        for name in added.offered.keys() & {"ratings", "telemetry", "players"}:
            who = ["player_id"] if name == "players" else ["player_id", "as_of"]
            sole = records.rename({"id": "player_id"}).filter(pl.col("is_last").all().over(who))
            rows = added.offered[name].join(sole, who, "semi", nulls_equal=True)
            fresh = set(rows.join(added.fresh[name], who, "semi", nulls_equal=True)["key"])
            again = known.get(name, set()).intersection(rows["key"])
            self.figures[name] = figures_of(writer, fresh | again)
