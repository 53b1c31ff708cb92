"""Erased players and void games, which ingest keeps out of the lake."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from plylake.warehouse.batches import among, live_files, read_columns
from plylake.warehouse.schema import OWN_SOURCE, Tables
from plylake.warehouse.workspace import Workspace


def erased_players(workspace: Workspace) -> frozenset[int]:
    """Of every game, since a namespace may span several."""
    files = live_files(workspace, "erasures", source=OWN_SOURCE)
    return frozenset(read_columns(files, "erasures", ["player_id"])["player_id"])


@dataclass(frozen=True)
class Bans:
    players: frozenset[int] = frozenset()
    games: frozenset[int] = frozenset()
    lifted: int = 0  # how often a void has been undone

    @classmethod
    def of(cls, workspace: Workspace, game: str, source: str) -> Self:
        if not (files := live_files(workspace, "voids", game, source)):
            return cls(erased_players(workspace))
        voids = read_columns(files, "voids", ["game_id", "is_void", "changed_at"])
        latest = voids.sort("changed_at").unique("game_id", keep="last").filter("is_void")
        lifted = len(voids) - int(voids["is_void"].sum())
        return cls(erased_players(workspace), frozenset(latest["game_id"]), lifted)

    def games_in(self, tables: Tables) -> set[int]:
        """Those of a batch's games that are void, or have an erased player in them."""
        void = self.games.intersection(tables["games"]["game_id"] if self.games else ())
        return self.erased_in(tables) | void

    def erased_in(self, tables: Tables) -> set[int]:
        banned = set[int]()
        for rows in tables.values() if self.players else ():
            if "game_id" in rows and "player_id" in rows:
                banned.update(rows.filter(among(pl.col("player_id"), self.players))["game_id"])
        return banned
