"""The rungs that can be played: those of the workspace's ladders, and a few that ship."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np

from plylake.agents.alphazero.family import FAMILY
from plylake.agents.field import Field
from plylake.judges.finding import shipped_file
from plylake.ladders import fields
from plylake.ladders.rating import METHOD
from plylake.rules.interface import Game
from plylake.rules.lockstep import Turn
from plylake.support.errors import NotFound
from plylake.support.files import stamp_of
from plylake.warehouse.catalog import LakeFiles
from plylake.warehouse.queries import read_files
from plylake.warehouse.rules import require_rules
from plylake.warehouse.workspace import Workspace

BUILT_IN = "built-in"  # which no ladder can be called
SHIPPED_LADDER, RATINGS = "ladder", "ratings.json"
FIELDS_KEPT = 8

_RATED = """
    select source, name, arg_max(rating, as_of) as rating
    from ({ratings}) join ({players}) using (source, player_id)
    where method = ? group by all order by source, rating, name
"""


@dataclass(frozen=True)
class Rung:
    ladder: str
    name: str
    rating: float
    level: int  # from 1, the weakest of its ladder
    levels: int


def _ladder(name: str, rated: Collection[tuple[str, float]]) -> list[Rung]:
    """They come weakest first."""
    return [Rung(name, *each, level, len(rated)) for level, each in enumerate(rated, 1)]


def _shipped(game: Game) -> list[Rung]:
    path = shipped_file(game.name, SHIPPED_LADDER) / RATINGS
    ratings = json.loads(path.read_text()) if path.exists() else {}
    return _ladder(BUILT_IN, ratings.items())


def own_rungs(workspace: Workspace, game: Game) -> list[Rung]:
    with read_files(workspace) as connection:
        files = LakeFiles(workspace, game.name)
        selects = {name: files.select(name) for name in ("ratings", "players")}
        rows = connection.execute(_RATED.format(**selects), [METHOD]).fetchall()
    return [
        rung
        for name, own in groupby(rows, lambda row: row[0])
        if fields.roster_in(game, workspace.ladder(game.name, name))
        for rung in _ladder(name, [row[1:] for row in own])
    ]


def rungs_of(workspace: Workspace, game: Game) -> list[Rung]:
    """Ladder by ladder, the weakest first."""
    return [*_shipped(game), *own_rungs(workspace, game)]


@lru_cache(FIELDS_KEPT)
def _field(game: Game, folder: Path, is_searcher: bool, _stamp: object) -> Field:
    return (fields.searchers if is_searcher else fields.founders)(game, folder)


@dataclass(frozen=True)
class Opponent:
    rung: Rung
    field: Field

    def choose(self, states: np.ndarray, seed: int) -> int:
        turn = Turn(np.zeros(1, int), states, np.array([seed], np.uint64))
        return int(self.field.choose(np.array([self.field.names.index(self.rung.name)]), turn)[0])


def find_opponent(workspace: Workspace, game: Game, ladder: str, name: str) -> Opponent:
    require_rules(workspace, game.name)
    for rung in _shipped(game) if ladder == BUILT_IN else own_rungs(workspace, game):
        if (rung.ladder, rung.name) == (ladder, name):
            shipped = shipped_file(game.name, SHIPPED_LADDER)
            folder = shipped if ladder == BUILT_IN else workspace.ladder(game.name, ladder)
            roster = fields.roster_in(game, folder)
            assert roster is not None
            return Opponent(rung, _field(game, folder, name.startswith(FAMILY), stamp_of(roster)))
    raise NotFound(f"No ladder of {game.name} called {ladder!r} has a rung {name!r}.")
