"""The solver as judges and agents use it."""

from functools import cached_property

import numpy as np

from plylake.games.connect_four.board import CELLS
from plylake.games.connect_four.solver.batch import scores_within
from plylake.games.connect_four.solver.table import new_table
from plylake.search.endgames import Endgame


class ConnectFourEndgame(Endgame):
    @cached_property
    def _table(self) -> np.ndarray:
        return new_table()

    def payoffs(self, positions: np.ndarray) -> np.ndarray:
        return -np.sign(scores_within(self._after_each_option(positions), 1, self._table))

    def best(self, positions: np.ndarray) -> np.ndarray:
        """The quickest win, or the slowest loss."""
        options = self.engine.options(positions)
        scores = -scores_within(self._after_each_option(positions), CELLS, self._table)
        return options.actions[options.best(scores)]
