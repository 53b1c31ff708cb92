"""Solving positions from Python: many at once on every core, or for judges and agents."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from plylake.games.connect_four.rules import CELLS, STATE
from plylake.games.connect_four.solver.solver import (
    NO_LIMIT,
    SEARCH,
    WIDEST,
    new_table,
    score_within,
)
from plylake.search.endgames import Endgame
from plylake.support.jit import kernel
from plylake.support.parallel import cores, slices, stoppable_map

# One position can take a million times as long as the next, so tasks are many and small.
TASKS_PER_CORE = 64


@kernel
def _score_each(
    states: np.ndarray, reach: int, searches: np.ndarray, table: np.ndarray, out: np.ndarray
) -> None:
    for row, state in enumerate(states):
        out[row] = score_within(state, reach, searches[0], table)


def scores(positions: np.ndarray, advance: Callable[[int], None] = lambda _: None) -> np.ndarray:
    """[position] Its exact score. The positions must come from a replay."""
    if positions.dtype != STATE or positions.ndim != 1:
        raise ValueError("expected an array of connect_four states")
    parts = slices(len(positions), 1 + len(positions) // (TASKS_PER_CORE * cores()))
    table, out = new_table(), np.empty(len(positions), np.int64)
    searches = np.zeros((len(parts), 1), SEARCH)
    searches["limit"] = NO_LIMIT

    def solve_part(task: int) -> None:
        part = parts[task]
        _score_each(positions[part], WIDEST, searches[task], table, out[part])
        advance(part.stop - part.start)

    stoppable_map(solve_part, range(len(parts)), lambda: searches["limit"].fill(0))
    return out


class ConnectFourEndgame(Endgame):
    @cached_property
    def _table(self) -> np.ndarray:
        return new_table()

    def _option_scores(self, positions: np.ndarray, reach: int) -> np.ndarray:
        """[option] Its mover's score, which beyond ±`reach` is only a bound. On this thread."""
        after = self._after_each_option(positions)
        search, out = np.zeros(1, SEARCH), np.empty(len(after), np.int64)
        search["limit"] = NO_LIMIT
        _score_each(after, reach, search, self._table, out)
        return -out

    def payoffs(self, positions: np.ndarray) -> np.ndarray:
        return np.sign(self._option_scores(positions, 1))

    def best(self, positions: np.ndarray) -> np.ndarray:
        """The quickest win, or the slowest loss."""
        options = self.engine.options(positions)
        return options.actions[options.best(self._option_scores(positions, CELLS))]
