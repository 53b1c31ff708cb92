"""n-step negamax targets."""

import numpy as np


def negamax_targets(
    games: np.ndarray,
    movers: np.ndarray,
    best_values: np.ndarray,
    cuts: np.ndarray,
    results: np.ndarray,
    n_steps: int,
) -> np.ndarray:
    """What each move turned out to be worth to its mover. Moves are in order, game by game.

    That is the best value `n_steps` moves later, or at the first of the `cuts` on the way, and
    from `results` [game, seat] if the game ends first. The sign flips only if the mover there is
    the other seat, so passes and several actions in a row need no care.
    """
    moves = np.arange(len(games))
    ends = np.searchsorted(games, games, side="right")
    stops = np.append(np.flatnonzero(cuts), len(games))
    later = np.minimum(moves + n_steps, stops[np.searchsorted(stops, moves, side="right")])
    looked = np.minimum(later, ends - 1)
    estimates = np.where(movers[looked] == movers, 1, -1) * best_values[looked]
    return np.where(later < ends, estimates, results[games, movers]).astype(np.float32)
