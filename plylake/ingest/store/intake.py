"""Write what the workers made, and count what became of every record."""

import logging
from collections import Counter

import polars as pl

from plylake.ingest.parts import REJECTS
from plylake.ingest.store.tabulating import Tabled
from plylake.ingest.store.versions import Chosen
from plylake.ingest.tables.naming import SEAL
from plylake.support.names import straightened
from plylake.warehouse.batches import live_files, scan
from plylake.warehouse.lake import Added, Batch, BatchWriter, Replacing
from plylake.warehouse.redaction import Redactor
from plylake.warehouse.rewriting import among
from plylake.warehouse.schema import Tables

log = logging.getLogger(__name__)

SAMPLE_ROWS = 10

_WARNINGS = {
    "differing": (
        "Duplicates that differ from the record that came first, which stays: %s. If they are "
        "corrections, ingest again with --replace. If they are other games, add `_file` or "
        "`_folder` to the mapping's `id`. In a list, check `player` and `as_of`."
    ),
    "others": (
        "Games that have the same id as a different game: %s. Each is stored, with ~ and a mark "
        "after its id. If they are corrections, `plylake void` the games that they correct."
    ),
    "guessed": (
        "Games whose rows were joined from two files in the order read: %s. Map `ply` or "
        "`played_at` if that may be wrong, and add `_file` to `id` if they are different games."
    ),
}


def banned(writer: BatchWriter, tabled: Tabled, added: Added) -> pl.Expr:
    """Which of the task's records were kept out."""
    if "games" not in tabled.tables:
        return among(pl.col("id"), writer.bans.players)
    return among(pl.col("id"), added.banned | writer.bans.games)


class Intake:
    def __init__(self, writer: BatchWriter, *, keep_names: bool) -> None:
        self.writer, self.keep_names = writer, keep_names
        self.doubts = Counter[str]()
        self.counts = Counter[str]()
        self.sample: Tables = {}

    def _show(self, name: str, rows: pl.DataFrame) -> None:
        shown = [self.sample[name]] if name in self.sample else []
        if len(rows) and sum(map(len, shown)) < SAMPLE_ROWS:
            rows = pl.concat([*shown, rows.head(SAMPLE_ROWS)], how="diagonal_relaxed")
            self.sample[name] = rows.head(SAMPLE_ROWS)

    def _count_games(self, records: pl.DataFrame, added: Added) -> int:
        games = added.fresh["games"]["game_id"]
        self.counts.update(games=len(games), replaced=int(games.is_in(list(added.replaced)).sum()))
        return len(records.filter(pl.col("id").is_in(games.implode()), "is_chosen"))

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
        self.doubts.update(differing=records_with(added.differing))
        return fresh.n_unique()

    def add(self, chosen: Chosen, replacing: Replacing, redactor: Redactor) -> Added:
        tabled, tables = chosen.tabled, dict(chosen.tabled.tables)
        rejects = redactor.rejects(tabled.rejects.drop("piece"))
        if tables:
            is_kept = self.keep_names | pl.col("family").is_not_null()
            is_sealed = pl.col("name").str.starts_with(SEAL)
            kept = tables["players"].filter(is_kept, ~is_sealed)
            names = pl.Series([straightened(each) for each in kept["name"]], dtype=pl.String)
            tables["players"] = kept.with_columns(name=names)
        if "games" in tables:
            tables["games"] = redactor.columns(tables["games"], "source_game_id")
        added = self.writer.add({**tables, "rejects": rejects}, replacing, chosen.keys)
        added.differing |= chosen.differing
        for name in tables.keys() - {"players"}:
            if len(self.sample.get(name, ())) < SAMPLE_ROWS:
                rows = added.fresh[name].head(SAMPLE_ROWS)
                self._show(name, _in_the_sources_words(rows, tabled.tables))
        self._show("rejects", rejects)
        records, stored = tabled.records.filter(~banned(self.writer, tabled, added)), 0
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
        self.doubts.update(differing=len(chosen.differing), others=len(chosen.others))
        return added

    def count_earlier(self, counts: Counter[str], files: list[str]) -> None:
        """Records that an earlier run read, and this one passed over."""
        self.counts.update(counts)
        writer = self.writer
        if counts["rejected"] and "rejects" not in self.sample:
            self.sample["rejects"] = pl.DataFrame(schema=REJECTS)
            for path in live_files(writer.workspace, "rejects", writer.game, writer.source):
                rows = scan(path).filter(pl.col("file").is_in(files)).head(SAMPLE_ROWS)
                self._show("rejects", rows.collect())

    def warn(self) -> None:
        for doubt, message in _WARNINGS.items():
            if self.doubts[doubt]:
                log.warning(message, f"{self.doubts[doubt]:,}")


def _in_the_sources_words(rows: pl.DataFrame, tables: Batch) -> pl.DataFrame:
    """With a game's id and a player's name as the file has them, in place of their hashes."""
    words = {"game_id": ("games", "source_game_id"), "player_id": ("players", "name")}
    for key, (table, word) in words.items():
        if key in rows and table in tables:
            known = tables[table].select(key, word=word)
            found = rows.select(key).join(known, key, "left", maintain_order="left")["word"]
            rows = rows.with_columns(found.alias(key)).rename({key: key.removesuffix("_id")})
    return rows.drop("source_game_id", "source_order", strict=False)
