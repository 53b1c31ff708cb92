"""What the writer's thread does with each task that the workers have finished."""

from collections.abc import Callable
from dataclasses import replace as altered
from functools import partial

import polars as pl

from plylake.ingest.logs.following import Follower
from plylake.ingest.logs.identity import ids_are_local
from plylake.ingest.logs.keeping import Keeper
from plylake.ingest.logs.sharing import Sharing
from plylake.ingest.namespaces import redactor_of
from plylake.ingest.store.intake import Intake, banned
from plylake.ingest.store.tabulating import Tabled
from plylake.ingest.store.versions import Versions
from plylake.ingest.stream import Stream
from plylake.ingest.tables import Naming
from plylake.warehouse.lake import BatchWriter, Replacing
from plylake.warehouse.register import Register


def _registered(tabled: Tabled, register: Register) -> Tabled:
    """With the ids that the lake gives its players, where a worker could not know them."""
    if tabled.players is None:
        return tabled
    players = tabled.players.join(
        tabled.tables["players"], "player_id", "semi", maintain_order="left"
    )
    players = players.with_columns(final=register.player_ids(players))
    changes = dict(
        players.filter(pl.col("final") != pl.col("player_id"))["player_id", "final"].iter_rows()
    )
    if not changes:
        return tabled
    tables = {
        x: rows.with_columns(pl.col("^player_id$").replace(changes))
        for x, rows in tabled.tables.items()
    }
    own = [] if "games" in tables else [pl.col("id").replace(changes)]
    return altered(tabled, tables=tables, records=tabled.records.with_columns(own))


class Storing:
    def __init__(
        self,
        intake: Intake,
        stream: Stream,
        follower: Follower,
        naming: Naming,
        register: Register,
        replace: bool,
        commit: Callable[[BatchWriter], None],
    ) -> None:
        writer, mapping, marks = intake.writer, stream.mapping, follower.marks
        self._intake, self._follower, self._replace = intake, follower, replace
        self._register = register if naming.needs_register else None
        self.redactor = redactor_of(writer, naming)
        self._sharing, self._grown = None, set[int]()
        if mapping.is_gathered and mapping.per != "game":
            logs, paths = follower.being_read, follower.paths
            stream.keeper = keeper = Keeper(
                writer,
                mapping,
                naming,
                self.redactor,
                logs,
                paths,
                replace=replace,
                keep_names=intake.keep_names,
            )
            self._sharing, self._grown = (
                Sharing(writer, keeper, marks, replace=replace),
                keeper.grown,
            )
        self._versions = Versions(
            writer,
            marks,
            partial(commit, writer),
            replace=replace,
            is_gathered=self._sharing is not None,
            ids_are_local=ids_are_local(mapping),
            read_before=follower.read_before,
            awaited=follower.awaited,
            unended=follower.unended,
            grown=self._grown,
        )

    def add(self, tabled: Tabled) -> None:
        writer, follower = self._intake.writer, self._follower
        if self._register:
            tabled = _registered(tabled, self._register)
            writer.write("spellings", self._register.unsaved())
        self._versions.awaited = awaited = follower.awaited
        chosen = self._versions.choose(tabled)
        tabled, labels = chosen.tabled, chosen.tabled.records["_file"].unique()
        giving_way = set(chosen.successors).union(*(awaited.get(each, ()) for each in labels))
        if self._grown and "games" in tabled.tables:
            giving_way |= self._grown.intersection(tabled.tables["games"]["game_id"])
        added = self._intake.add(chosen, Replacing(self._replace, giving_way), self.redactor)
        if self._replace and "games" in tabled.tables:
            games = added.replaced.intersection(tabled.tables["games"]["game_id"])
            follower.marks.correct([(game, chosen.successors.get(game)) for game in sorted(games)])
        rejects = tabled.rejects.select("file", "position", log_id=follower.log_ids(pl.col("file")))
        rejects = (
            rejects.head(len(tabled.rejects))
            .with_columns(added.offered["rejects"]["key"])
            .drop_nulls("log_id")
        )
        if self._sharing:
            self._sharing.note(tabled, added, rejects)
        else:
            follower.marks.reject(rejects.drop("file"))
        follower.note(tabled, added, rejects, banned(writer, tabled, added))

    def finish(self) -> None:
        if self._sharing:
            self._sharing.finish()
            self._intake.doubts += self._sharing.doubts
        self._follower.finish()
