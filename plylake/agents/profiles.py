"""How each game's networks are built and trained, and how much of everything a study takes."""

from functools import cache

import numpy as np

from plylake.agents.settings import GameCounts, Profile
from plylake.rules.interface import Game
from plylake.rules.playout import random_games
from plylake.rules.registry import spec_of

CHECKPOINTS = 19


# For any other game, in moves.
_FULL_MOVES = GameCounts(training=600_000, league=12_000, observed=10_000, random=100_000)
_QUICK_MOVES = GameCounts(training=25_000, league=1_000, observed=600, random=5_000)
_HEAD_START_MOVES = 3_000
_FEWEST_GAMES = 12


def _in_games(budget: GameCounts, moves: int) -> GameCounts:
    return GameCounts(
        *(max(_FEWEST_GAMES, each // moves // 2 * 2) for each in vars(budget).values())
    )


@cache
def profile_of(game: Game) -> Profile:
    if profile := spec_of(game.name).profile:
        return profile
    assert game.view is not None
    moves = round(np.diff(random_games(game, _FEWEST_GAMES).offsets).mean())
    is_board = len(game.view.shape) > 1
    return Profile(
        channels=(24, 24) if is_board else (),
        hidden=(128,) if is_board else (64, 64),
        n_steps=game.max_steps if game.has_secrets else max(4, moves // 3),
        exploration=0.2 if game.has_secrets else 0.1,
        learning_rate=1e-3,
        batch=128,
        opening=0 if game.has_secrets else 2,
        moves=moves,
        head_start=max(2, _HEAD_START_MOVES // moves),
        full=_in_games(_FULL_MOVES, moves),
        quick=_in_games(_QUICK_MOVES, moves),
    )


def checkpoint_games(games: int, head_start: int) -> list[int]:
    """After how many of a run's games each checkpoint is taken: the first after none.

    They are evenly spaced in the logarithm of the games played plus a head start, which keeps
    the first few from falling before the network has learnt anything.
    """
    spaced = np.rint(np.geomspace(head_start, games + head_start, CHECKPOINTS) - head_start)
    return np.maximum(spaced, np.minimum(np.arange(CHECKPOINTS), games)).astype(int).tolist()
