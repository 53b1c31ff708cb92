"""What became of every record of an ingest."""

import logging
from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from plylake.ingest.pieces import Tabled, outcomes_in
from plylake.warehouse.batches import among
from plylake.warehouse.schema import TableName, Tables
from plylake.warehouse.writers import Added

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


@dataclass(frozen=True)
class Ingested:
    """What became of the records read. A record is a row, a line or a game, as the file has it."""

    stored: int = 0
    duplicates: int = 0
    filtered: int = 0
    rejected: int = 0
    games: int = field(default=0, compare=False)  # that the stored records make
    source: str = field(default="", compare=False)
    # The first rows that each table got, by its name.
    sample: Tables = field(default_factory=dict, compare=False, repr=False)
    replaced: int = field(default=0, compare=False)  # games or players, among those stored
    passed_over: int = field(default=0, compare=False)  # records counted from an earlier run

    @property
    def read(self) -> int:
        return self.stored + self.duplicates + self.filtered + self.rejected


def _in_the_sources_words(rows: pl.DataFrame, tables: Tables) -> pl.DataFrame:
    """With a game's id and a player's name as the file has them, in place of their hashes."""
    words: dict[str, tuple[TableName, str]] = {
        "game_id": ("games", "source_game_id"),
        "player_id": ("players", "name"),
    }
    for key, (table, word) in words.items():
        if key in rows and table in tables:
            known = tables[table][key, word].filter(among(pl.col(key), rows[key])).unique(key)
            found = pl.col(key).replace_strict(known[key], known[word], default=None)
            rows = rows.with_columns(found).rename({key: key.removesuffix("_id")})
    return rows.drop("source_game_id", "source_order", strict=False)


class Tally:
    def __init__(self) -> None:
        self.records = Counter[str]()  # by outcome
        self.doubts = Counter[str]()  # by the keys of `_WARNINGS`
        self.sample: Tables = {}
        self._made = Counter[str]()  # `games` and `replaced`, as `Ingested` has them
        self._earlier = Counter[str]()

    def show(self, name: TableName, rows: pl.DataFrame, tables: Tables) -> None:
        shown = [self.sample[name]] if name in self.sample else []
        if len(rows) and sum(map(len, shown)) < SAMPLE_ROWS:
            shown.append(
                _in_the_sources_words(rows.head(SAMPLE_ROWS).cast({pl.Enum: pl.String}), tables)
            )
            self.sample[name] = pl.concat(shown, how="diagonal_relaxed").head(SAMPLE_ROWS)

    @property
    def first_reject(self) -> str:
        """As a sentence."""
        shown = self.sample["rejects"].head(1).rows() if "rejects" in self.sample else []
        return "".join(" The first is {}, {}: {}.".format(*row) for row in shown)

    def _count_games(self, tabled: Tabled, added: Added) -> int:
        records, games = tabled.records, added.fresh["games"]["game_id"]
        self._made.update(
            games=len(games), replaced=len(added.replaced and added.replaced.intersection(games))
        )
        if len(games) == len(tabled.tables["games"]):
            return int(records["is_chosen"].sum())
        return int((records["id"].is_in(games.implode()) & records["is_chosen"]).sum())

    def _count_players(self, added: Added) -> int:
        tables: list[TableName] = ["ratings", "telemetry"]
        record = ["player_id", "as_of"]
        offered = pl.concat(added.offered[name][*record, "key"] for name in tables)
        replaced = offered.filter(among(pl.col("key"), added.replaced))
        self._made.update(replaced=replaced.n_unique(record))
        differing = offered.filter(among(pl.col("key"), added.differing))
        self.doubts.update(differing=differing.n_unique(record))
        return pl.concat(added.fresh[name][record] for name in tables).n_unique()

    def add(self, tabled: Tabled, added: Added, outcomes: pl.DataFrame) -> None:
        """`outcomes` count every sound record as a duplicate."""
        self.records += outcomes_in(outcomes)
        if tabled.tables:
            is_games = "games" in tabled.tables
            new = self._count_games(tabled, added) if is_games else self._count_players(added)
            self.records.update(stored=new, duplicates=-new)
        for name in tabled.tables.keys() - {"players"}:
            self.show(name, added.fresh[name], tabled.tables)

    def take_over(self, committed: Counter[str]) -> None:
        """What an earlier attempt of this run stored, which this one will find to be duplicates."""
        self._earlier = committed.copy()

    def hand_over(self, committed: Counter[str]) -> None:
        own = Counter({"stored": self.records["stored"], **self._made})
        committed |= own + self._earlier

    def result(self, source: str, passed_over: int) -> Ingested:
        counts = Counter({**self.records, **self._made})
        counts.update(self._earlier, duplicates=-min(self._earlier["stored"], counts["duplicates"]))
        return Ingested(**counts, source=source, sample=self.sample, passed_over=passed_over)

    def warn(self) -> None:
        for doubt, message in _WARNINGS.items():
            if self.doubts[doubt]:
                log.warning(message, f"{self.doubts[doubt]:,}")
