"""Solving many positions from Python."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from plylake.games.connect_four.rules import STATE
from plylake.games.interface import play
from plylake.games.replay import Replay
from plylake.search.connect_four.solver import NO_LIMIT, SEARCH, score
from plylake.search.connect_four.table import new_table
from plylake.support.jit import kernel
from plylake.support.parallel import cores, ordered_map, slices

# One position can take a million times as long as the next, so tasks are many and small.
TASKS_PER_CORE = 64


@kernel
def _play_each(states: np.ndarray, actions: np.ndarray) -> None:
    for row, state in enumerate(states):
        play(state, actions[row])


def final_positions(games: Replay) -> np.ndarray:
    """[game] The position after its last move."""
    if games.states.dtype != STATE or not np.diff(games.steps.offsets).all():
        raise ValueError("expected legal connect_four games of a move or more")
    last = games.steps.offsets[1:] - 1
    states = games.states[last]
    _play_each(states, games.steps.actions[last])
    return states


@kernel
def _score_each(
    states: np.ndarray, searches: np.ndarray, table: np.ndarray, out: np.ndarray
) -> None:
    for row, state in enumerate(states):
        out[row] = score(state, searches[0], table)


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

    # `ordered_map` waits for its running tasks even on Ctrl-C, and a search may take minutes.
    # So this thread only waits, and is free to call them off.
    with ThreadPoolExecutor(1) as waiter:
        try:
            waiter.submit(list, ordered_map(solve_part, range(len(parts)))).result()
        finally:
            searches["limit"] = 0
    return out
