"""How often agents open as people do."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from plylake.rules.interface import OVER, Game
from plylake.rules.kernel_engine import engine_of
from plylake.rules.lockstep import Turn, play_out
from plylake.rules.replay import Steps, final_positions, replay
from plylake.support.chance import offshoots, seed_of
from plylake.support.errors import PlylakeError
from plylake.warehouse.catalog import fetch
from plylake.warehouse.queries import read_lake
from plylake.warehouse.workspace import Workspace

PLIES = (2, 4, 6, 8, 10)
MAIN_LINE_SHARE = 0.01  # of people's games
GAMES = 200  # that each agent opens against itself
MOST_BY_PEOPLE = 200_000

_OPENINGS = """
    select list(action order by ply) as actions
    from moves join games using (game, source, game_id)
    where game = $game and source = $source and setup is null and ply < $plies
    group by game_id, source_order
    having not bool_or(is_agent)
    order by source_order desc
    limit $most
"""


def _keys(game: Game, states: np.ndarray) -> np.ndarray:
    """[position] The same for positions that are mirror images or turns of each other."""
    assert game.view is not None
    views, keys = engine_of(game).views(states).astype(np.float16).view(np.uint16), []
    factors = offshoots(np.zeros(1, np.uint64), np.arange(np.prod(game.view.shape)))
    for symmetry in range(game.view.symmetries):
        turned = np.flip(views, tuple(axis for bit, axis in ((1, 2), (2, 1)) if symmetry & bit))
        turned = turned.swapaxes(1, 2) if symmetry & 4 else turned
        keys.append(np.einsum("pc,c->p", turned.reshape(len(views), len(factors)), factors))
    return np.asarray(np.min(keys, axis=0))


def _reached(game: Game, steps: Steps) -> Iterator[np.ndarray]:
    """For each of `PLIES`, the keys of the games that are still going on then."""
    starts, lengths = steps.offsets[:-1], np.diff(steps.offsets)
    for plies in PLIES:
        actions = steps.actions[starts[lengths >= plies, None] + np.arange(plies)]
        openings = Steps(actions.ravel(), plies * np.arange(len(actions) + 1))
        states = final_positions(game, replay(game, openings))
        yield _keys(game, states[states["actor"] != OVER])


@dataclass(frozen=True)
class MainLines:
    """The positions that at least `MAIN_LINE_SHARE` of a corpus's games go through."""

    game: Game
    keys: list[np.ndarray]  # for each of `PLIES`
    by_people: list[float]  # the share of those games that are in one

    @classmethod
    def of(cls, workspace: Workspace, game: Game, source: str) -> Self:
        asked = {"game": game.name, "source": source, "plies": max(PLIES), "most": MOST_BY_PEOPLE}
        with read_lake(workspace) as lake:
            games = fetch(lake, _OPENINGS, asked)["actions"]
        if games.is_empty():
            raise PlylakeError(
                f"The lake has no {game.name} games between people in {source!r}. Ingest them, or "
                "see `plylake sources`."
            )
        keys, shares = [], []
        for reached in _reached(game, Steps.of_lists(games.to_list())):
            distinct, counts = np.unique(reached, return_counts=True)
            keys.append(distinct[is_main := counts >= MAIN_LINE_SHARE * len(games)])
            shares.append(counts[is_main].sum() / len(games))
        return cls(game, keys, shares)

    def followed(self, choose: Callable[[Turn], np.ndarray] | None) -> list[float]:
        """For each of `PLIES`, the share of a player's games against itself that are in one."""
        seeds = offshoots(np.array([seed_of("openings")], np.uint64), np.arange(GAMES))
        actions, lengths, _ = play_out(self.game, seeds, choose, most_steps=max(PLIES))
        reached = _reached(self.game, Steps.of_lengths(actions, lengths))
        return [np.isin(x, main).sum() / GAMES for x, main in zip(reached, self.keys, strict=True)]


def shares_table(source: str, shares: dict[str, list[float]]) -> pl.DataFrame:
    rows = [
        (source, player, plies, float(share))
        for player, each in shares.items()
        for plies, share in zip(PLIES, each, strict=True)
    ]
    schema = {"source": str, "player": str, "plies": int, "share": float}
    return pl.DataFrame(rows, schema, orient="row")
