"""Check the solver against whole files of positions with scores, and time it on one core.

bitbully is timed too, without its opening book, if it can be imported. It is AGPL, so install it
apart from plylake: `pip install --target DIR bitbully`, and put DIR on PYTHONPATH.
"""

import sys
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numba
import numpy as np

from plylake.games.connect_four.rules import CONNECT_FOUR
from plylake.games.connect_four.solver.solver import (
    NO_LIMIT,
    SEARCH,
    WIDEST,
    new_table,
    score_within,
)
from plylake.rules.replay import Steps, final_positions, replay

Solver = Callable[[int], int]  # from a position's place in the file to its score


@numba.njit
def _score(states: np.ndarray, row: int, searches: np.ndarray, table: np.ndarray) -> int:
    return score_within(states[row], np.int64(WIDEST), searches[0], table)


def ours(games: list[list[int]]) -> Solver:
    positions = final_positions(CONNECT_FOUR, replay(CONNECT_FOUR, Steps.of_lists(games)))
    searches, table = np.zeros(1, SEARCH), new_table()
    table.fill(0)  # so that the system hands its memory over before the clock starts
    _score(positions, 0, searches, table)  # compiles, and has no budget to search with
    searches["limit"] = NO_LIMIT
    return lambda row: _score(positions, row, searches, table)


def bitbully(games: list[list[int]]) -> Solver:
    from bitbully import BitBully, Board

    agent, boards = BitBully(opening_book=None), [Board(game) for game in games]
    return lambda row: agent.mtdf(boards[row])


def main(paths: list[Path]) -> bool:
    """Each solver starts a file with an empty table, and keeps it from position to position."""
    solvers = {"plylake": ours} | ({"bitbully": bitbully} if find_spec("bitbully") else {})
    all_right = True
    for path in paths:
        rows = [line.split() for line in path.read_text().splitlines()]
        for name, prepare in solvers.items():
            solve = prepare([CONNECT_FOUR.parse(columns) for columns, _ in rows])
            started = time.process_time()
            right = sum(solve(row) == int(stated) for row, (_, stated) in enumerate(rows))
            each_ms = 1000 * (time.process_time() - started) / len(rows)
            print(
                f"{path.name}, {name}: {right} of {len(rows)} right, {each_ms:.3g} ms of CPU each"
            )
            all_right &= right == len(rows)
    return all_right


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit("Usage: python benchmarks/connect_four_solver.py FILE...")
    sys.exit(0 if main([Path(name) for name in sys.argv[1:]]) else 1)
