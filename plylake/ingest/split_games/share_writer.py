"""Storing the shares of gathered games, once it is known what became of the games."""

import polars as pl

from plylake.ingest.logs.marks import Marks
from plylake.ingest.split_games.assembler import IS_LIVE, SHARE, Assembled, Assembler
from plylake.ingest.split_games.gathering import LOG
from plylake.ingest.store.tabulate import Tabled
from plylake.warehouse.batches import among
from plylake.warehouse.shares import as_ghosts, drop_shares, erase_shares, put_shares
from plylake.warehouse.writers import Added, BatchWriter

_GAME = pl.col("game_id")


class ShareWriter:
    def __init__(self, writer: BatchWriter, assembler: Assembler, marks: Marks) -> None:
        self._writer, self.assembler, self._marks = writer, assembler, marks
        self._rejects: list[pl.DataFrame] = []
        self._sound, self._agreeing, self._erased = set[int](), set[int](), set[int]()
        self._fresh = set[int]()

    def note(self, tabled: Tabled, added: Added, rejects: pl.DataFrame) -> None:
        """`rejects` have `file`, `position`, `log_id` and `key`."""
        self._rejects.append(rejects)
        if "games" in tabled.tables:
            games = set(tabled.tables["games"]["game_id"])
            self._sound |= games | set(tabled.records["id"])
            self._agreeing |= games - added.differing
            self._fresh.update(added.fresh["games"]["game_id"])
            self._erased |= self._writer.bans.erased_in(tabled.tables)
        for _ in range(tabled.batches_ended):
            self._store(self.assembler.done.popleft())

    def _refused(self, done: Assembled) -> set[int]:
        rejects, keys = pl.concat(self._rejects), ["file", "position"]
        own = rejects.join(done.origins.unique(keys), keys)
        self._rejects = [rejects.join(own, keys, "anti")]
        self._marks.reject(own.select(LOG, "position", "key", other="game_id"))
        return set(done.origins.join(rejects, keys, "semi")["game_id"]) - self._sound

    def _as_corrected(self, done: Assembled, retired: pl.DataFrame, shares: pl.DataFrame) -> None:
        """A log that is itself given as the correction is no longer outdated."""
        ghosts = done.before.filter(state="corrected")
        drop_shares(self._writer, ghosts.join(shares, SHARE, "semi"))
        both = pl.concat([ghosts.join(retired, SHARE, "semi"), retired])
        put_shares(self._writer, as_ghosts(both, "corrected"))

    def _store(self, done: Assembled) -> None:
        writer, refused = self._writer, self._refused(done)
        live, shares = done.before.filter(IS_LIVE), done.shares
        games = set(shares["game_id"].to_list())
        stored = games & self._fresh | set(writer.index.find(games - self._fresh)["key"])
        were_sources = set(live.filter("is_source")["game_id"])
        is_named = pl.col("name_ids").list.eval(among(pl.element(), writer.bans.players)).list.any()
        erased = self._erased | set(shares.filter(is_named)["game_id"]) - self._sound
        # A correction that is refused changes nothing.
        stays = refused & stored if self.assembler.replace else set[int]()
        shares, retired = (each.filter(~among(_GAME, stays)) for each in (shares, done.retired))
        is_source = ~among(_GAME, stored - were_sources - self._agreeing)
        put_shares(writer, shares.filter(~among(_GAME, erased)).with_columns(is_source=is_source))
        drop_shares(writer, retired)
        if self.assembler.replace:
            self._as_corrected(done, retired, shares)
        if erased:
            both = pl.concat([done.before, shares], how="diagonal_relaxed")
            erase_shares(writer, both.filter(among(_GAME, erased)))
        short = (refused - stays - self._marks.corrected.keys()) | erased
        writer.drop("games", short & done.changed & were_sources)
        if whole := self._fresh.intersection(live["game_id"]):
            writer.drop("rejects", self._marks.rejects_of(whole))

    def finish(self) -> None:
        if self._rejects:
            self._marks.reject(pl.concat(self._rejects).select(LOG, "position", "key"))
        if (lost := self.assembler.lost) is not None:
            drop_shares(self._writer, lost)
            games = set(lost.filter("is_source")["game_id"]) - self._sound
            self._writer.drop("games", games - self._marks.corrected.keys())
