"""Solving positions from Python: for judges and agents, or each with a time limit."""

import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from plylake.games.othello.board import SQUARES
from plylake.games.othello.rules import STATE
from plylake.games.othello.solver.solver import (
    PROGRESS,
    Solver,
    move_worth,
    new_solver,
    score_within,
)
from plylake.rules.interface import NO_ACTION
from plylake.search.endgames import Endgame
from plylake.support.jit import by_reference, kernel
from plylake.support.parallel import stoppable_map

FEWEST_TABLE_BITS, MOST_TABLE_BITS = 12, 23  # the largest table takes 256 MB
SMALLEST_WIN = 2  # every score is even


class Solution(NamedTuple):
    score: int | None  # None if the time ran out
    action: int  # that gets the score, else NO_ACTION


@kernel
def _solve_each(
    memory: Solver, states: np.ndarray, bound: int, scores: np.ndarray, actions: np.ndarray
) -> None:
    """`actions` is empty if they are not wanted."""
    solver = by_reference(memory)
    for row, state in enumerate(states):
        scores[row] = score_within(solver, state.own, state.other, -bound, bound)
        # Where only the outcome counts and it is a loss, nothing tells the moves apart.
        if len(actions) and (scores[row] > -bound or bound == SQUARES):
            actions[row] = move_worth(solver, state.own, state.other, scores[row])


def empty_squares(positions: np.ndarray) -> np.ndarray:
    return SQUARES - np.bitwise_count(positions["own"] | positions["other"]).astype(int)


def solve_in_turn(
    positions: np.ndarray,
    weights: np.ndarray,
    *,
    with_actions: bool,
    bound: int = SQUARES,
    progress: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """[position] Its score, and an action that gets it. They share a table and this thread.

    `weights` are a pattern evaluator's. They decide how long it takes, and no score.
    """
    if positions.dtype != STATE or positions.ndim != 1:
        raise ValueError("expected an array of othello states")
    bits = np.clip(empty_squares(positions).max(initial=0) - 2, FEWEST_TABLE_BITS, MOST_TABLE_BITS)
    solver = new_solver(weights, int(bits), np.zeros(1, PROGRESS) if progress is None else progress)
    scores, actions = (np.full(len(positions) * n, NO_ACTION) for n in (1, with_actions))
    _solve_each(solver, np.array(positions), bound, scores, actions)
    return scores, actions


def solutions(
    positions: np.ndarray,
    weights: np.ndarray,
    *,
    outcome_only: bool = False,
    seconds: float | None = None,
    advance: Callable[[int], None] = lambda _: None,
) -> list[Solution]:
    """Each position is solved on one core. With `outcome_only` a score's sign is all that holds."""
    progress = np.zeros((len(positions), 1), PROGRESS)
    solve = partial(
        solve_in_turn,
        weights=weights,
        with_actions=True,
        bound=SMALLEST_WIN if outcome_only else SQUARES,
    )
    solve(positions[:0])  # so that compiling takes none of a position's time

    def solve_one(row: int) -> Solution:
        timer = threading.Timer(seconds or 0, progress["is_stopped"][row].fill, [True])
        if seconds:
            timer.start()
        (score,), (action,) = solve(positions[row : row + 1], progress=progress[row])
        timer.cancel()
        advance(1)
        is_stopped = progress["is_stopped"][row, 0]
        return Solution(None, NO_ACTION) if is_stopped else Solution(int(score), int(action))

    return stoppable_map(
        solve_one, range(len(positions)), lambda: progress["is_stopped"].fill(True)
    )


class OthelloEndgame(Endgame):
    def payoffs(self, positions: np.ndarray) -> np.ndarray:
        after = self._after_each_option(positions)
        return -solve_in_turn(after, self._weights, with_actions=False)[0]

    def best(self, positions: np.ndarray) -> np.ndarray:
        return solve_in_turn(positions, self._weights, with_actions=True)[1]
