"""The writers. Agents' games and people's go into the lake through the same one."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic

import numpy as np
import polars as pl

from plylake.support import storage
from plylake.support.coding import as_enum
from plylake.support.errors import Overtaken
from plylake.support.runs import has_repeats, per_run
from plylake.warehouse.bans import Bans
from plylake.warehouse.batches import (
    among,
    files_in,
    live_batches,
    live_files,
    no_rows,
    part_of,
    read_columns,
    row_groups,
    scan,
    tables_in,
    verify,
)
from plylake.warehouse.commits import reading
from plylake.warehouse.drafts import Amend, Drafts, copy_without, drafting
from plylake.warehouse.key_index import KeyIndex, index_path, key_index
from plylake.warehouse.keys import (
    FIGURES,
    conformed,
    digests,
    keyed,
    keyed_games,
)
from plylake.warehouse.log import Kind
from plylake.warehouse.schema import RECORDED, STORED, TableName, Tables, conform, table_of
from plylake.warehouse.turns import Turn, taking_a_turn
from plylake.warehouse.workspace import Workspace

# A long job commits this often, which is the most that an interruption can cost.
ROWS_IN_A_BATCH = 16_000_000
SECONDS_IN_A_BATCH = 30


@dataclass(frozen=True)
class Replacing:
    """Which stored rows give way to new ones that differ from them."""

    everything: bool = False
    keys: Collection[int] = ()


@dataclass
class Added:
    """What became of the rows offered, by table. Keys are `key_of`'s."""

    fresh: Tables = field(default_factory=dict)  # written
    offered: Tables = field(default_factory=dict)  # not banned, and with `key`
    replaced: set[int] = field(default_factory=set)
    differing: set[int] = field(default_factory=set)  # left out, though unlike what is stored
    banned: set[int] = field(default_factory=set)  # games


class Appender:
    """Adds rows that the caller knows to be new."""

    def __init__(self, turn: Turn, drafts: Drafts) -> None:
        self.workspace, self.game, self.source = turn.workspace, turn.game, turn.source
        self.folder, self._turn, self._drafts = turn.folder, turn, drafts
        self.erases = False  # then no copy is kept, and every other writer starts again
        self.committed: list[Path] = []
        self._begin()

    def _begin(self) -> None:
        self._draft, self._begun = self._drafts.new(), monotonic()
        self.drafted_shares = list[pl.DataFrame]()  # their keys, which the index lacks

    def write(self, name: TableName, rows: pl.DataFrame) -> None:
        if name == "shares" and len(rows):
            self.drafted_shares.append(rows[STORED[name].key])
            rows = rows.with_columns(per_run(as_enum, rows["layout"]))  # or half of their bytes
        if len(rows):
            self._draft.write(name, conform(rows.to_arrow(), table_of(name, self.game).schema))

    def commit(self) -> None:
        if batch := self._draft.seal():
            self._turn.commit(Kind.FACTS, [batch], erases=self.erases)
            self.committed.append(self.folder / batch.name)
        self._begin()

    def commit_if_due(self) -> None:
        is_old = monotonic() - self._begun >= SECONDS_IN_A_BATCH
        if is_old or self._draft.rows.total() >= ROWS_IN_A_BATCH:
            self.commit()


class BatchWriter(Appender):
    """Adds the rows that a source lacks, and takes rows out of it."""

    def __init__(self, turn: Turn, drafts: Drafts, index: KeyIndex) -> None:
        super().__init__(turn, drafts)
        self.index = index
        self._unwanted: dict[TableName, set[int]] = {}
        with reading(self.workspace):
            self.bans = Bans.of(self.workspace, self.game, self.source)
        self.amend: Amend | None = None  # the stored rows, at the next commit
        self.before_commit: list[Callable[[], None]] = []
        self.after_commit: list[Callable[[], None]] = []

    def stored_games(self, ids: Collection[int]) -> Tables:
        """What is committed of these games, by table."""
        names = self.index.find(ids)["batch"].drop_nulls().unique()
        if not (batches := [self.folder / f"batch={name}" for name in names]):
            return {name: no_rows(name) for name in RECORDED}
        where = among(pl.col("game_id"), ids)
        return {name: read_columns(files_in(batches, name), name, where=where) for name in RECORDED}

    def bookkeeping(self, name: TableName) -> pl.LazyFrame:
        """A table's committed rows, to be collected before the next commit."""
        if files := live_files(self.workspace, name, self.game, self.source):
            if self.workspace.in_store:
                return pl.concat(map(scan, files))
            return pl.scan_parquet(files, glob=False, hive_partitioning=False)
        return read_columns([], name).lazy()

    def _giving_way(
        self, name: TableName, batch: Tables, known: pl.DataFrame, replacing: Replacing
    ) -> pl.DataFrame:
        """The `key` of each known row that is to be replaced, with a game's `source_order`."""
        known = known.filter(among(pl.col("key"), replacing.keys) | replacing.everything)
        if name != "games":
            return known.filter(pl.col("figure") != pl.col("stored"))
        if not (ids := known["key"].to_list()):
            return known.select("key", source_order=pl.lit(0, pl.Int64))
        stored = self.stored_games(ids)
        differing = digests(stored, ids).join(digests(batch, ids), ["game_id", "digest"], "anti")
        return differing.join(stored["games"], "game_id").select("source_order", key="game_id")

    def _add_keyed(
        self,
        name: TableName,
        rows: pl.DataFrame,
        batch: Tables,
        replacing: Replacing,
        added: Added,
        keys: pl.DataFrame | None = None,
    ) -> None:
        if rows.is_empty():
            added.fresh[name] = no_rows(name)
            added.offered[name] = no_rows(name).hstack([pl.Series("key", dtype=pl.Int64)])
            return
        rows = conformed(name, rows)
        if "player_id" in rows and self.bans.players:
            rows = rows.filter(~among(pl.col("player_id"), self.bans.players))
        keys = keyed(name, rows) if keys is None else keys
        added.offered[name] = rows.with_columns(keys["key"])
        places = self.index.next_place()
        if not has_repeats(keys["key"].to_numpy()) and self.index.find(keys["key"]).is_empty():
            if name == "games":
                rows = rows.with_columns(source_order=np.arange(len(rows)) + places)
                places += len(rows)
            if len(rows):
                self.index.add(keys, places)
            added.fresh[name] = rows
            return
        is_chosen = keys["key"].is_first_distinct()
        if replacing.everything:
            is_chosen = keys["key"].is_last_distinct()
        chosen = keys.filter(is_chosen)
        stored = self.index.find(chosen["key"]).rename({"figure": "stored"})
        known = (chosen if len(stored) else chosen.clear()).join(stored, "key")
        # A row of this same draft stays, and so does the first spelling of a name.
        committed = known.drop_nulls("batch").filter(name != "players")
        way = self._giving_way(name, batch, committed, replacing)
        self.drop(name, way["key"].to_list())
        staying = known.join(way, "key", "anti")
        is_fresh = is_chosen & ~keys["key"].is_in(staying["key"].implode())
        fresh = rows.filter(is_fresh)
        if name == "games":
            # Places are given out after duplicates are dropped. A corrected game keeps its own.
            old = pl.col("game_id").replace_strict(way["key"], way["source_order"], default=None)
            new = old.is_null().cum_sum().cast(pl.Int64) + places - 1
            fresh = fresh.with_columns(source_order=old.cast(pl.Int64).fill_null(new))
            places += len(fresh) - len(way)
        if len(fresh):
            self.index.add(keys.filter(is_fresh), places)
        if name != "players" and not replacing.everything and len(fresh) < len(rows):
            standing = pl.concat([staying.select("key", figure="stored"), keys.filter(is_fresh)])
            added.differing.update(keys.join(standing, ["key", "figure"], "anti")["key"])
        added.replaced.update(way["key"])
        added.fresh[name] = fresh

    def _commit_what_is_corrected(self, batch: Tables) -> None:
        """Only a committed row can be replaced."""
        for name in batch.keys() & ({"games"} if "games" in batch else {"ratings", "telemetry"}):
            keys = keyed(name, conformed(name, batch[name]))["key"]
            if self.index.find(keys)["batch"].has_nulls():
                self.commit()

    def add(
        self, batch: Tables, replacing: Replacing | None = None, keys: pl.DataFrame | None = None
    ) -> Added:
        """Write the rows that are new. Those with a `game_id` follow their game, if it is given.

        `keys` are `keyed_games(batch)`, if the caller has them.
        """
        added, replacing = Added(), replacing or Replacing()
        if replacing.everything:
            self._commit_what_is_corrected(batch)
        if has_games := "games" in batch:
            added.banned = self.bans.games_in(batch)
            games, keys = batch["games"], keyed_games(batch) if keys is None else keys
            if added.banned:
                games = games.filter(~among(pl.col("game_id"), added.banned))
                keys = keys.filter(~among(pl.col("key"), added.banned))
            self._add_keyed("games", games, batch, replacing, added, keys)
        for name, rows in batch.items():
            if name == "games":
                continue
            if has_games and "game_id" in rows:
                if len(new := added.fresh["games"]["game_id"]) < len(batch["games"]):
                    rows = rows.filter(pl.col("game_id").is_in(new.implode()))
                added.fresh[name] = rows
            elif name in FIGURES:
                self._add_keyed(name, rows, batch, replacing, added)
            else:
                added.fresh[name] = rows
        for name, rows in added.fresh.items():
            self.write(name, rows)
        return added

    def drop(self, name: TableName, keys: Collection[int]) -> None:
        """Take committed rows out at the next commit, and with a game all that belongs to it."""
        if keys and name in FIGURES:
            self.index.forget(keys := self.index.find(keys).drop_nulls("batch")["key"].to_list())
        if keys:
            self._unwanted.setdefault(name, set()).update(keys)

    def _swap(
        self,
        kind: Kind,
        successors: Mapping[Path, Path | None],
        draft: Path | None,
        patience: float,
    ) -> None:
        new = list(dict.fromkeys(filter(None, [*successors.values(), draft])))
        if new or successors:
            self._turn.commit(
                kind,
                new,
                list(successors),
                also_spoilt_by=[Kind.ROWS] if draft else [],
                erases=self.erases,
                patience=patience,
            )
        for old, successor in successors.items():
            self.index.supersede([part_of(old)], part_of(successor) if successor else None)

    def _commit_with_removals(self) -> Path | None:
        aside = self.workspace.aside(f"{self.game}-{self.source}-rows")
        with self.workspace.lock("judge"):  # or facts of a game could arrive after it has left
            self._turn.take_in_facts()
            successors = {}
            for batch in live_batches(self.workspace, self.game, self.source):
                kept, left_out = self._drafts.new(), self._drafts.new()
                copy = None if self.erases else left_out
                if copy_without(batch, self._unwanted, kept, copy, self.amend):
                    successors[batch] = kept.seal([batch])
                if left_out.rows.keys() - {"rejects"} and (sealed := left_out.seal()):
                    storage.move_in(sealed, aside.source(self.game, self.source) / sealed.name)
            draft = self._draft.seal([batch for batch, kept in successors.items() if not kept])
            try:
                self._swap(Kind.REMOVAL, successors, draft, -1)
            except Overtaken:  # perhaps by an erasure, which has not seen that copy
                storage.delete_folder(aside.root)
                raise
        self._unwanted, self.amend = {}, None
        return draft

    def commit(self) -> None:
        for step in self.before_commit:
            step()
        self._draft.pack_all()
        self.index.flush()  # while the last rows are being packed
        if self._unwanted or self.amend:
            batch = self._commit_with_removals()
        elif batch := self._draft.seal():
            self._turn.commit(Kind.ROWS, [batch])
        else:  # that nothing is new was told from batches which must have stayed
            self._turn.check([Kind.MERGE, Kind.REMOVAL])
        self.index.commit(part_of(batch) if batch else None)
        self._drafts.clear()
        self._begin()
        for step in self.after_commit:
            step()

    def merge(self, batches: Sequence[Path], patience: float = -1) -> None:
        """Commit one batch in place of these, unless a build or a reader outlasts `patience`."""
        merged = self._drafts.new()
        for batch in batches:
            verify(batch)
            for name, path in tables_in(batch).items():
                for rows in row_groups(path):
                    merged.write(name, rows)
        successor = merged.seal(batches)
        with self.workspace.lock("judge").acquire(timeout=patience):
            self._swap(Kind.MERGE, dict.fromkeys(batches, successor), None, patience)
        self.index.commit(None)


class _DryWriter(BatchWriter):
    def write(self, name: TableName, rows: pl.DataFrame) -> None:
        conform(rows.to_arrow(), table_of(name, self.game).schema)

    def commit(self) -> None:
        """It only tells which rows are new."""


@contextmanager
def new_batch(
    workspace: Workspace, game: str, source: str, *, patience: float = -1
) -> Iterator[BatchWriter]:
    """Commit what the block adds, or nothing more if it fails.

    A source has one such writer on each machine. After waiting `patience` seconds, this raises
    TimeoutError. If another machine's commits first, it raises Overtaken.
    """
    workspace.source(game, source)  # checks the names
    with (
        workspace.lock(f"source-{game}-{source}").acquire(timeout=patience),
        drafting(workspace, f"{game}-{source}") as drafts,
        taking_a_turn(workspace, game, source, patience) as turn,
    ):
        (path := index_path(workspace, game, source)).parent.mkdir(exist_ok=True)
        with key_index(path, live_batches(workspace, game, source)) as index:
            yield (writer := BatchWriter(turn, drafts, index))
            writer.commit()


@contextmanager
def appending(workspace: Workspace, game: str, source: str) -> Iterator[Appender]:
    """The same for the holder of the lock `judge`, who need not wait for an ingest to end.

    Tell which rows are new inside the block.
    """
    with drafting(workspace, "judge") as drafts, taking_a_turn(workspace, game, source, 0) as turn:
        yield (writer := Appender(turn, drafts))
        writer.commit()


@contextmanager
def dry_batch(workspace: Workspace, game: str, source: str) -> Iterator[BatchWriter]:
    with reading(workspace), key_index(None, live_batches(workspace, game, source)) as index:
        yield _DryWriter(Turn(workspace, game, source), Drafts(workspace, "none"), index)
