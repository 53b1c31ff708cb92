"""How each game's networks are built and trained, and how much of everything a study takes."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from plylake.games.interface import Game
from plylake.games.playout import random_games

CHECKPOINTS = 19


@dataclass(frozen=True)
class Budget:
    """Numbers of games."""

    training: int  # in each run of self-play
    league: int  # by each checkpoint, to measure it
    observed: int  # by each rung, to be read
    random: int  # for tactical density


@dataclass(frozen=True)
class Profile:
    channels: tuple[int, ...]  # of the convolutions, which only a board has
    hidden: tuple[int, ...]
    n_steps: int  # moves that a target looks ahead
    exploration: float  # the chance of a random move in self-play
    learning_rate: float
    batch: int
    opening: int  # random plies that start each game, or greedy agents would repeat themselves
    moves: int  # in a typical game
    head_start: int  # games; see `checkpoint_games`
    full: Budget
    quick: Budget


PROFILES = {
    "connect_four": Profile(
        channels=(24, 24),
        hidden=(128,),
        n_steps=4,
        exploration=0.1,
        learning_rate=3e-3,
        batch=128,
        opening=2,
        moves=24,
        head_start=400,
        full=Budget(training=50_000, league=600, observed=600, random=10_000),
        quick=Budget(training=2_000, league=60, observed=60, random=3_000),
    ),
    "othello": Profile(
        channels=(16, 16),
        hidden=(64,),
        n_steps=10,
        exploration=0.05,
        learning_rate=2e-3,
        batch=128,
        opening=4,
        moves=60,
        head_start=100,
        full=Budget(training=12_000, league=400, observed=400, random=3_000),
        quick=Budget(training=700, league=60, observed=40, random=500),
    ),
    "backgammon": Profile(
        channels=(),
        hidden=(128, 64),
        n_steps=6,
        exploration=0.01,
        learning_rate=1e-3,
        batch=256,
        opening=0,
        moves=70,
        head_start=50,
        full=Budget(training=10_000, league=1_000, observed=600, random=1_000),
        quick=Budget(training=1_200, league=60, observed=40, random=200),
    ),
    "belote": Profile(
        channels=(),
        hidden=(192, 96),
        n_steps=32,  # the whole deal
        exploration=0.08,
        learning_rate=1e-3,
        batch=256,
        opening=0,
        moves=40,
        head_start=1_500,
        full=Budget(training=60_000, league=2_000, observed=800, random=500),
        quick=Budget(training=15_000, league=600, observed=100, random=100),
    ),
    "leduc_holdem": Profile(
        channels=(),
        hidden=(64, 64),
        n_steps=8,  # the whole hand: the opponent's values know nothing of the mover's card
        exploration=0.2,
        learning_rate=1e-4,
        batch=256,
        opening=0,
        moves=5,
        head_start=1_000,
        full=Budget(training=400_000, league=16_000, observed=6_000, random=100_000),
        quick=Budget(training=40_000, league=1_500, observed=600, random=10_000),
    ),
}

# For any other game, in moves.
_FULL_MOVES = Budget(training=600_000, league=12_000, observed=10_000, random=100_000)
_QUICK_MOVES = Budget(training=25_000, league=1_000, observed=600, random=5_000)
_HEAD_START_MOVES = 3_000
_FEWEST_GAMES = 12


def _in_games(budget: Budget, moves: int) -> Budget:
    return Budget(*(max(_FEWEST_GAMES, each // moves // 2 * 2) for each in vars(budget).values()))


@cache
def profile_of(game: Game) -> Profile:
    if game.name in PROFILES:
        return PROFILES[game.name]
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
