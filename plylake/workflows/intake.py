"""Write a corpus's parts into one batch, and count what became of every record."""

import logging
from collections import Counter

import polars as pl

from plylake.games.records import GameRecords
from plylake.ingest.parts import Part, rejects_of_games
from plylake.ingest.readers.base import POSITION
from plylake.warehouse.lake import Batch, BatchWriter
from plylake.workflows.tables import Naming, game_tables, player_tables

log = logging.getLogger(__name__)

SAMPLE_ROWS = 10

# What must agree for a duplicate to be the same thing again, and what tells which thing it is.
_FIGURES = {
    "games": (["game_id"], "n_moves"),
    "seats": (["game_id", "seat"], "player_id"),
    "ratings": (["player_id", "as_of", "method"], "rating"),
    "telemetry": (["player_id", "as_of", "name"], "value"),
}


class Intake:
    def __init__(self, writer: BatchWriter, *, keep_names: bool) -> None:
        self._writer, self._keep_names = writer, keep_names
        self._added: dict[str, list[pl.DataFrame]] = {name: [] for name in _FIGURES}
        self._committed: dict[str, pl.DataFrame] = {}
        self._differing = 0
        self.counts = Counter[str]()
        self.sample: dict[str, pl.DataFrame] = {}

    def _show(self, name: str, rows: pl.DataFrame) -> None:
        shown = [self.sample[name]] if name in self.sample else []
        if len(rows) and sum(map(len, shown)) < SAMPLE_ROWS:
            rows = pl.concat([*shown, rows.head(SAMPLE_ROWS)], how="diagonal_relaxed")
            self.sample[name] = rows.head(SAMPLE_ROWS)

    def _write(self, tables: Batch) -> Batch:
        players = tables["players"]
        kept = players if self._keep_names else players.drop_nulls("family")
        fresh = self._writer.add({**tables, "players": kept})
        for name in tables.keys() - {"players"}:
            if len(self.sample.get(name, ())) < SAMPLE_ROWS:
                self._show(name, _in_the_sources_words(fresh[name].head(SAMPLE_ROWS), tables))
        return fresh

    def _differ(self, name: str, offered: pl.DataFrame, fresh: pl.DataFrame) -> pl.DataFrame:
        """The keys of the rows offered whose figure is not the one that is stored."""
        key, figure = _FIGURES[name]
        self._added[name].append(fresh.select(*key, pl.selectors.matches(f"^{figure}$")))
        if len(offered) == len(fresh) or figure not in offered:
            return offered.select(key).clear()
        if name not in self._committed:
            self._committed[name] = self._writer.committed(name, [*key, figure])
        stored = pl.concat([self._committed[name], *self._added[name]], how="diagonal_relaxed")
        offered = offered.select(*key, figure).cast(stored.schema)
        return offered.join(stored, [*key, figure], "anti", nulls_equal=True).select(key)

    def _add_games(self, part: Part, records: GameRecords, naming: Naming) -> pl.DataFrame:
        mapping = part.mapping
        tables, faults = game_tables(mapping.rules, records, naming, mapping.hidden)
        fresh = self._write(tables)
        sound = records.games.select(id="source_game_id", records=pl.col(POSITION).list.len())
        sound = sound.filter(~pl.int_range(pl.len()).is_in(list(faults)))
        is_new = pl.col("id").is_in(fresh["games"]["source_game_id"].implode())
        stored = int(sound.filter(is_new & pl.col("id").is_first_distinct())["records"].sum())
        duplicates = int(sound["records"].sum()) - stored
        self.counts.update(games=len(fresh["games"]), stored=stored, duplicates=duplicates)
        others = [self._differ(name, tables[name], fresh[name]) for name in ("games", "seats")]
        self._differing += pl.concat(each["game_id"] for each in others).n_unique()
        self._differing += _ids_shared(records)
        return rejects_of_games(records.games, faults)

    def _add_players(self, part: Part, players: pl.DataFrame, naming: Naming) -> None:
        mapping = part.mapping
        tables = player_tables(players, naming, mapping.method, mapping.hidden)
        fresh, names = self._write(tables), ("ratings", "telemetry")

        def records_in(frames: list[pl.DataFrame]) -> int:
            return pl.concat(each.select("player_id", "as_of") for each in frames).n_unique()

        stored = records_in([fresh[name] for name in names])
        self.counts.update(stored=stored, duplicates=len(players) - stored)
        self._differing += records_in([self._differ(n, tables[n], fresh[n]) for n in names])

    def add(self, part: Part, naming: Naming) -> None:
        rejects = part.rejects
        if isinstance(part.records, GameRecords) and len(part.records):
            rejects = pl.concat([rejects, self._add_games(part, part.records, naming)])
        elif isinstance(part.records, pl.DataFrame) and len(part.records):
            self._add_players(part, part.records, naming)
        rejects = rejects.sort("file", "position", maintain_order=True)
        self._writer.add({"rejects": rejects})
        self._show("rejects", rejects)
        self.counts.update(
            rejected=len(rejects), filtered=part.filtered, duplicates=part.duplicates
        )

    def warn(self, source: str) -> None:
        if self._differing:
            log.warning(
                "Duplicates that differ from the record that came first, which stays: %s. Check "
                "that the mapping's `id` (or `player` and `as_of`) tells records apart. To replace "
                "what is stored, run `plylake remove %s` and ingest again.",
                f"{self._differing:,}",
                source,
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


def _ids_shared(records: GameRecords) -> int:
    """How many games have an earlier one's id, and other players or another number of moves."""
    games = records.games.select("source_game_id", row=pl.int_range(pl.len()))
    games = games.filter(pl.col("source_game_id").is_duplicated())
    if games.is_empty():
        return 0
    for number, rows in enumerate((records.seats, records.moves)):
        if rows is not None:
            sign = pl.col("name").str.to_lowercase().hash().sum() if "name" in rows else pl.len()
            signs = rows.join(games, "row", "semi").group_by("row").agg(sign.alias(str(number)))
            games = games.join(signs, "row", "left")
    return games.drop("row").n_unique() - games["source_game_id"].n_unique()
