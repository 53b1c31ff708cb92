"""Write what the workers made, and count what became of every record."""

import logging
from collections import Counter

import polars as pl

from plylake.warehouse.batches import live_files, scan
from plylake.warehouse.lake import Added, Batch, BatchWriter, Replacing
from plylake.warehouse.rewriting import among
from plylake.workflows.ingest.tabulating import Tabled

log = logging.getLogger(__name__)

SAMPLE_ROWS = 10


def banned(writer: BatchWriter, tabled: Tabled, added: Added) -> pl.Expr:
    """Which of the task's records were kept out."""
    return among(pl.col("id"), added.banned if "games" in tabled.tables else writer.bans.players)


class Intake:
    def __init__(self, writer: BatchWriter, *, keep_names: bool) -> None:
        self._writer, self._keep_names = writer, keep_names
        self._differing = 0
        self.counts = Counter[str]()
        self.sample: dict[str, pl.DataFrame] = {}

    def _show(self, name: str, rows: pl.DataFrame) -> None:
        shown = [self.sample[name]] if name in self.sample else []
        if len(rows) and sum(map(len, shown)) < SAMPLE_ROWS:
            rows = pl.concat([*shown, rows.head(SAMPLE_ROWS)], how="diagonal_relaxed")
            self.sample[name] = rows.head(SAMPLE_ROWS)

    def _count_games(self, records: pl.DataFrame, added: Added) -> int:
        games = added.fresh["games"]["game_id"]
        is_first = pl.col("row") == pl.col("row").min().over("id")
        self.counts.update(games=len(games), replaced=int(games.is_in(list(added.replaced)).sum()))
        self._differing += len(added.differing.intersection(added.offered["games"]["key"]))
        return len(records.filter(pl.col("id").is_in(games.implode()), is_first))

    def _count_players(self, added: Added) -> int:
        offered = pl.concat(
            added.offered[name].select("player_id", "as_of", "key")
            for name in ("ratings", "telemetry")
        )
        fresh = pl.concat(
            added.fresh[name].select("player_id", "as_of") for name in ("ratings", "telemetry")
        )

        def records_with(keys: set[int]) -> int:
            return offered.filter(among(pl.col("key"), keys)).drop("key").n_unique()

        self.counts.update(replaced=records_with(added.replaced))
        self._differing += records_with(added.differing)
        return fresh.n_unique()

    def add(self, tabled: Tabled, replacing: Replacing) -> Added:
        tables, rejects = dict(tabled.tables), tabled.rejects.drop("piece")
        if tables and not self._keep_names:
            tables["players"] = tables["players"].drop_nulls("family")
        added = self._writer.add({**tables, "rejects": rejects}, replacing)
        for name in tables.keys() - {"players"}:
            if len(self.sample.get(name, ())) < SAMPLE_ROWS:
                rows = added.fresh[name].head(SAMPLE_ROWS)
                self._show(name, _in_the_sources_words(rows, tabled.tables))
        self._show("rejects", rejects)
        records, stored = tabled.records.filter(~banned(self._writer, tabled, added)), 0
        if tables:
            stored = (
                self._count_games(records, added)
                if "games" in tables
                else self._count_players(added)
            )
        self.counts.update(
            stored=stored,
            duplicates=len(records) - stored + sum(each.duplicates for each in tabled.receipts),
            filtered=len(tabled.records)
            - len(records)
            + sum(each.filtered for each in tabled.receipts),
            rejected=len(rejects),
        )
        self._differing += tabled.ids_shared
        return added

    def count_earlier(self, counts: Counter[str], files: list[str]) -> None:
        """Records that an earlier run read, and this one passed over."""
        self.counts.update(counts)
        writer = self._writer
        if counts["rejected"] and "rejects" not in self.sample:
            for path in live_files(writer.workspace, "rejects", writer.game, writer.source):
                rows = scan(path).filter(pl.col("file").is_in(files)).head(SAMPLE_ROWS)
                self._show("rejects", rows.collect())

    def warn(self) -> None:
        if self._differing:
            log.warning(
                "Duplicates that differ from the record that came first, which stays: %s. Check "
                "that the mapping's `id` (or `player` and `as_of`) tells records apart. If they "
                "are corrections, ingest again with --replace.",
                f"{self._differing:,}",
            )


def _in_the_sources_words(rows: pl.DataFrame, tables: Batch) -> pl.DataFrame:
    """With a game's id and a player's name as the file has them, in place of their hashes."""
    words = {"game_id": ("games", "source_game_id"), "player_id": ("players", "name")}
    for key, (table, word) in words.items():
        if key in rows and table in tables:
            known = tables[table].select(key, word=word)
            found = rows.select(key).join(known, key, "left", maintain_order="left")["word"]
            rows = rows.with_columns(found.alias(key)).rename({key: key.removesuffix("_id")})
    return rows.drop("source_game_id", "source_order", strict=False)
