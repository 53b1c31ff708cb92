"""Storing what was assembled, once it is known what became of the games."""

from collections.abc import Collection

import polars as pl

from plylake.ingest.pieces import Tabled
from plylake.ingest.split_games.assembler import IS_LIVE, SHARE, Assembled, Assembler
from plylake.ingest.split_games.spool import LOG
from plylake.support.runs import runs_of
from plylake.warehouse.batches import among
from plylake.warehouse.shares import drop_shares, erase_shares, put_ghosts, put_shares
from plylake.warehouse.writers import Added

_GAME = pl.col("game_id")
_SOUND = pl.Schema({"game_id": pl.Int64(), "agrees": pl.Boolean(), "is_fresh": pl.Boolean()})


class ShareWriter:
    def __init__(self, assembler: Assembler) -> None:
        self.assembler, self._writer = assembler, assembler.writer
        self._drafted = list(self._writer.drafted_shares)
        self._marks = assembler.follower.marks
        self._rejects: list[pl.DataFrame] = []
        self._sound = _SOUND.to_frame()  # games whose shares are still to be stored
        self._erased, self._found_again = set[int](), set[int]()

    def note(self, tabled: Tabled, added: Added, rejects: pl.DataFrame) -> None:
        """`rejects` have `file`, `position`, `log_id` and `key`."""
        self._rejects.append(rejects)
        if "games" in tabled.tables:
            games, fresh = tabled.tables["games"]["game_id"], added.fresh["games"]["game_id"]
            sound = (
                pl.concat([games, (ids := tabled.records["id"])[runs_of(ids)[:-1]]])
                .unique()
                .to_frame()
            )
            sound = sound.with_columns(
                agrees=among(_GAME, games) & ~among(_GAME, added.differing),
                is_fresh=among(_GAME, fresh),
            )
            self._sound = pl.concat([self._sound, sound])
            if (lost := self.assembler.lost) is not None and len(lost):
                self._found_again.update(lost.join(sound, "game_id", "semi")["game_id"])
            self._erased |= self._writer.bans.erased_in(tabled.tables)
        for _ in range(tabled.batches_ended):
            self._store(self.assembler.done.popleft())

    def _unsound(self, rows: pl.DataFrame, sound: pl.Expr | bool = True) -> set[int]:
        return set(rows[["game_id"]].join(self._sound.filter(sound), "game_id", "anti")["game_id"])

    def _stored(self, games: Collection[int]) -> set[int]:
        return set(self._writer.index.find(games)["key"])

    def _refused(self, done: Assembled) -> set[int]:
        rejects, keys = pl.concat(self._rejects), ["file", "position"]
        if rejects.is_empty():
            self._rejects = [rejects]
            return set()
        own = rejects.join(done.origins.unique(keys), keys)
        self._rejects = [rejects.join(own, keys, "anti")]
        self._marks.reject(own.select(LOG, "position", "key", other="game_id"))
        return self._unsound(done.origins.join(rejects, keys, "semi"))

    def _as_corrected(self, done: Assembled, retired: pl.DataFrame, shares: pl.DataFrame) -> None:
        """A log that is itself given as the correction is no longer outdated."""
        ghosts = done.before.filter(state="corrected")
        drop_shares(self._writer, ghosts.join(shares, SHARE, "semi"))
        both = pl.concat([ghosts.join(retired, SHARE, "semi"), retired])
        put_ghosts(self._writer, both, "corrected", self._drafted)

    def _store(self, done: Assembled) -> None:
        writer, refused = self._writer, self._refused(done)
        live, shares = done.before.filter(IS_LIVE), done.shares
        were_sources = set(live.filter("is_source")["game_id"])
        erased = set(self._erased)
        if writer.bans.players:
            is_named = pl.col("name_ids").list.eval(among(pl.element(), writer.bans.players))
            erased |= self._unsound(shares.filter(is_named.list.any()))
        stays = set[int]()
        if self.assembler.replace:  # a correction that is refused changes nothing
            stays = self._stored(refused.intersection(shares["game_id"]))
        is_source = ~among(
            _GAME, self._stored(self._unsound(shares, pl.col("agrees"))) - were_sources
        )
        shares, retired = (each.filter(~among(_GAME, stays)) for each in (shares, done.retired))
        kept = shares.filter(~among(_GAME, erased)).with_columns(is_source=is_source)
        put_shares(writer, kept, live, self._drafted)
        drop_shares(writer, retired)
        if self.assembler.replace:
            self._as_corrected(done, retired, shares)
        if erased:
            both = pl.concat([done.before, shares], how="diagonal_relaxed")
            erase_shares(writer, both.filter(among(_GAME, erased)), self._drafted)
        short = (refused - stays - self._marks.corrected.keys()) | erased
        writer.drop("games", short & done.changed & were_sources)
        if len(live):
            whole = self._sound.filter("is_fresh").join(live, "game_id", "semi")
            writer.drop("rejects", self._marks.rejects_of(set(whole["game_id"])))
        games = done.origins["game_id"].drop_nulls()
        self._sound = self._sound.filter(~among(_GAME, games[runs_of(games)[:-1]]))

    def finish(self) -> None:
        if self._rejects:
            self._marks.reject(pl.concat(self._rejects).select(LOG, "position", "key"))
        if (lost := self.assembler.lost) is not None:
            drop_shares(self._writer, lost)
            games = set(lost.filter("is_source")["game_id"]) - self._found_again
            self._writer.drop("games", games - self._marks.corrected.keys())
