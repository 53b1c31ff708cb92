"""Solving many positions from Python."""

from collections.abc import Callable

import numpy as np

from plylake.games.connect_four.rules import STATE
from plylake.games.connect_four.solver.solver import NO_LIMIT, SEARCH, score, score_within
from plylake.games.connect_four.solver.table import new_table
from plylake.support.jit import kernel
from plylake.support.parallel import cores, slices, stoppable_map

# One position can take a million times as long as the next, so tasks are many and small.
TASKS_PER_CORE = 64


@kernel
def _score_each(
    states: np.ndarray, searches: np.ndarray, table: np.ndarray, out: np.ndarray
) -> None:
    for row, state in enumerate(states):
        out[row] = score(state, searches[0], table)


@kernel
def _bound_each(
    states: np.ndarray, reach: int, searches: np.ndarray, table: np.ndarray, out: np.ndarray
) -> None:
    for row, state in enumerate(states):
        out[row] = score_within(state, reach, searches[0], table)


def scores_within(positions: np.ndarray, reach: int, table: np.ndarray) -> np.ndarray:
    """[position] Its score, which beyond ±`reach` is only a bound. It uses this thread alone."""
    search, out = np.zeros(1, SEARCH), np.empty(len(positions), np.int64)
    search["limit"] = NO_LIMIT
    _bound_each(positions, reach, search, table, out)
    return out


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
        _score_each(positions[part], searches[task], table, out[part])
        advance(part.stop - part.start)

    stoppable_map(solve_part, range(len(parts)), lambda: searches["limit"].fill(0))
    return out
