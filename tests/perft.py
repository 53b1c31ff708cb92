"""Counting the game tree."""

import numpy as np

from plylake.rules.interface import OVER, Game, legal, play
from plylake.support.jit import kernel


@kernel
def _leaves(states: np.ndarray, choices: np.ndarray, level: int, early_end: int) -> int:
    if level == len(choices):
        return 1
    if states[level].actor == OVER:
        return early_end
    total = 0
    for index in range(legal(states[level], choices[level])):
        states[level + 1] = states[level]
        play(states[level + 1], choices[level, index])
        total += _leaves(states, choices, level + 1, early_end)
    return total


def perft(game: Game, depth: int, setup: str | None = None, *, early_ends: bool = True) -> int:
    """The leaves of the game tree cut at `depth`. A pass is a ply.

    `early_ends` counts a game that finishes above the cut as a leaf. Othello's published figures
    do, and those of chess do not.
    """
    states = np.repeat(game.position(setup), depth + 1)
    return _leaves(states, game.action_buffer(depth), 0, int(early_ends))
