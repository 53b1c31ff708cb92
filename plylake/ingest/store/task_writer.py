"""Write each task that the workers have finished, and tell all who keep track of it."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from plylake.ingest.logs.follower import Follower
from plylake.ingest.mapping.spec import FILE, Mapping
from plylake.ingest.parts import OUTCOME, rejects_among
from plylake.ingest.readers.base import POSITION
from plylake.ingest.split_games.share_writer import ShareWriter
from plylake.ingest.store.id_clashes import IdClashes
from plylake.ingest.store.shared_numbers import SharedNumbers
from plylake.ingest.store.tabulate import Tabled
from plylake.ingest.store.tally import Tally
from plylake.ingest.tables.naming import SEAL
from plylake.support.names import straightened
from plylake.warehouse.batches import among
from plylake.warehouse.redaction import Redactor
from plylake.warehouse.register import Register
from plylake.warehouse.schema import Tables
from plylake.warehouse.writers import BatchWriter, Replacing


@dataclass
class TaskWriter:
    """For one stream."""

    writer: BatchWriter
    mapping: Mapping
    follower: Follower
    shares: ShareWriter | None  # if a game has several rows
    register: Register | None  # if a name may be several players'
    redactor: Redactor
    tally: Tally
    commit: Callable[[], None]
    replace: bool
    keep_names: bool

    def __post_init__(self) -> None:
        self._numbers = SharedNumbers(self.writer.workspace, self.mapping)

    def _give_final_ids(self, tabled: Tabled, players: pl.DataFrame, register: Register) -> None:
        """A worker cannot know the ids that the lake has given to players."""
        players = players.join(tabled.tables["players"], "player_id", "semi", maintain_order="left")
        players = players.with_columns(own="player_id", player_id=register.player_ids(players))
        self._numbers.check(players)
        self.writer.write("spellings", register.unsaved())
        changed = players.filter(pl.col("own") != pl.col("player_id"))["own", "player_id"]
        if changes := dict(changed.iter_rows()):
            final = pl.col("^player_id$").replace(changes)
            tabled.tables = {name: rows.with_columns(final) for name, rows in tabled.tables.items()}
            if "games" not in tabled.tables:
                tabled.records = tabled.records.with_columns(pl.col("id").replace(changes))

    def _without_names(self, tabled: Tabled) -> Tables:
        tables = dict(tabled.tables)
        if tables:
            is_kept = self.keep_names | pl.col("family").is_not_null()
            kept = tables["players"].filter(is_kept, ~pl.col("name").str.starts_with(SEAL))
            names = pl.Series([straightened(each) for each in kept["name"]], dtype=pl.String)
            tables["players"] = kept.with_columns(name=names)
        if "games" in tables:
            tables["games"] = self.redactor.columns(tables["games"], "source_game_id")
        return tables | {"rejects": self.redactor.rejects(rejects_among(tabled.left_out))}

    def add(self, tabled: Tabled) -> None:
        writer, follower = self.writer, self.follower
        if self.register and tabled.players is not None:
            self._give_final_ids(tabled, tabled.players, self.register)
        games, grown = set[int](), self.shares.assembler.grown if self.shares else set()
        clashes = IdClashes(writer, self.mapping, follower, self.commit, self.replace, grown)
        if "games" in tabled.tables:
            clashes.settle(tabled)
            games.update(tabled.tables["games"]["game_id"])
        giving_way = {*clashes.successors, *grown & games}
        giving_way.update(*map(follower.awaited, tabled.records[FILE].unique()))
        tables = self._without_names(tabled)
        added = writer.add(tables, Replacing(self.replace, giving_way), clashes.keys)
        added.differing |= clashes.differing
        if self.replace:
            corrected = sorted(added.replaced & games)
            follower.marks.correct([(game, clashes.successors.get(game)) for game in corrected])

        rejects = rejects_among(tabled.left_out).with_columns(added.offered["rejects"]["key"])
        rejects = follower.with_log_ids(rejects.drop("reason"))
        if self.shares:
            self.shares.note(tabled, added, rejects)
        else:
            follower.marks.reject(rejects.drop("file"))
        barred = added.banned | writer.bans.games if "games" in tables else writer.bans.players
        outcome = pl.when(among(pl.col("id"), barred)).then(pl.lit("filtered"))
        sound = tabled.records.select(
            FILE, POSITION, outcome.fill_null("duplicates").alias(OUTCOME)
        )
        outcomes = pl.concat([sound, tabled.left_out[sound.columns]])
        follower.note(tabled, added, outcomes, rejects)
        self.tally.show("rejects", tables["rejects"], {})
        self.tally.add(tabled, added, outcomes)
        self.tally.doubts.update(differing=len(clashes.differing), others=clashes.others)

    def finish(self) -> None:
        if self.shares:
            self.shares.finish()
            self.tally.doubts += self.shares.assembler.doubts
        self.follower.finish()
