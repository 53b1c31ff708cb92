"""The solver as judges and agents use it."""

import numpy as np

from plylake.games.othello.solver.batch import solve_in_turn
from plylake.search.endgames import Endgame


class OthelloEndgame(Endgame):
    def payoffs(self, positions: np.ndarray) -> np.ndarray:
        after = self._after_each_option(positions)
        return -solve_in_turn(after, self._weights, with_actions=False)[0]

    def best(self, positions: np.ndarray) -> np.ndarray:
        return solve_in_turn(positions, self._weights, with_actions=True)[1]
