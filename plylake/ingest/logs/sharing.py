"""Storing the shares of gathered games, once it is known what became of the games."""

from collections import Counter

import polars as pl

from plylake.ingest.logs.keeping import Keeper, Sorted
from plylake.ingest.logs.marks import Marks
from plylake.ingest.mapping.gather import LOG
from plylake.ingest.store.tabulating import Tabled
from plylake.warehouse.lake import Added, BatchWriter
from plylake.warehouse.rewriting import among
from plylake.warehouse.shares import as_ghosts, drop_shares, erase_shares, put_shares

_GAME, _SHARE = pl.col("game_id"), ["shared_id", LOG]


class Sharing:
    def __init__(self, writer: BatchWriter, keeper: Keeper, marks: Marks, *, replace: bool) -> None:
        self._writer, self._keeper, self._marks, self._replace = writer, keeper, marks, replace
        self._rejects: list[pl.DataFrame] = []
        self._sound, self._agreeing, self._erased = set[int](), set[int](), set[int]()
        self._fresh = set[int]()
        self.doubts = Counter[str]()

    def note(self, tabled: Tabled, added: Added, rejects: pl.DataFrame) -> None:
        """`rejects` have `file`, `position`, `log_id` and `key`."""
        self._rejects.append(rejects)
        if "games" in tabled.tables:
            games = set(tabled.tables["games"]["game_id"])
            self._sound |= games | set(tabled.records["id"])
            self._agreeing |= games - added.differing
            self._fresh.update(added.fresh["games"]["game_id"])
            self._erased |= self._writer.bans.erased_in(tabled.tables)
        for _ in (each for each in tabled.receipts if each.is_gathered):
            self._store(self._keeper.done.popleft())

    def _refused(self, done: Sorted) -> set[int]:
        rejects, keys = pl.concat(self._rejects), ["file", "position"]
        own = rejects.join(done.origins.unique(keys), keys)
        self._rejects = [rejects.join(own, keys, "anti")]
        self._marks.reject(own.select(LOG, "position", "key", other="game_id"))
        return set(done.origins.join(rejects, keys, "semi")["game_id"]) - self._sound

    def _as_corrected(self, done: Sorted, retired: pl.DataFrame, shares: pl.DataFrame) -> None:
        """A log that is itself given as the correction is no longer outdated."""
        ghosts = done.before.filter(state="corrected")
        drop_shares(self._writer, ghosts.join(shares, _SHARE, "semi"))
        both = pl.concat([ghosts.join(retired, _SHARE, "semi"), retired])
        put_shares(self._writer, as_ghosts(both, "corrected"))

    def _store(self, done: Sorted) -> None:
        writer, refused = self._writer, self._refused(done)
        self.doubts += done.doubts
        live, shares = done.before.filter(state="live"), done.shares
        stored = set(writer.index.find(shares["game_id"].unique().to_list())["key"])
        were_sources = set(live.filter("is_source")["game_id"])
        is_named = pl.col("name_ids").list.eval(among(pl.element(), writer.bans.players)).list.any()
        erased = self._erased | set(shares.filter(is_named)["game_id"]) - self._sound
        # A correction that is refused changes nothing.
        stays = refused & stored if self._replace else set[int]()
        shares, retired = (each.filter(~among(_GAME, stays)) for each in (shares, done.retired))
        is_source = among(_GAME, were_sources | self._agreeing) | ~among(_GAME, stored)
        put_shares(writer, shares.filter(~among(_GAME, erased)).with_columns(is_source=is_source))
        drop_shares(writer, retired)
        if self._replace:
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
        if (lost := self._keeper.lost) is not None:
            drop_shares(self._writer, lost)
            games = set(lost.filter("is_source")["game_id"]) - self._sound
            self._writer.drop("games", games - self._marks.corrected.keys())
