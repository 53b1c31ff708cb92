"""Connect Four's judge: the solver where that is quick, and the evaluator's search before."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plylake.games.connect_four.board import CELLS
from plylake.games.kernel_engine import engine_of
from plylake.search.connect_four.solver import NO_LIMIT, SEARCH, score_within
from plylake.search.connect_four.table import new_table
from plylake.search.judge import Judge
from plylake.search.verdicts import Valued
from plylake.support.jit import kernel


@kernel
def _outcomes(states: np.ndarray, search: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    for row, state in enumerate(states):
        out[row] = np.sign(score_within(state, np.int64(1), search[0], table))  # type: ignore[arg-type]


@dataclass(frozen=True)
class SolvingJudge(Judge):
    """Values run from -1 for a loss to 1 for a win, however soon it comes.

    The solver takes over at `exact_from` empty cells. A budget of time or nodes would solve more,
    but a move's facts would then depend on what was judged before it.
    """

    @cached_property
    def _table(self) -> np.ndarray:
        return new_table()

    def value(self, positions: np.ndarray) -> Valued:
        engine = engine_of(self.game)
        options, stones = engine.options(positions), positions["own"] | positions["other"]
        is_exact = CELLS - np.bitwise_count(stones) <= self.exact_from
        solved, values = is_exact[options.position], np.empty(len(options.actions))
        values[~solved] = super().value(positions[~is_exact]).values
        after = engine.play(positions[options.position[solved]], options.actions[solved])
        search, outcomes = np.zeros(1, SEARCH), np.empty(len(after), np.int64)
        search["limit"] = NO_LIMIT
        _outcomes(after, search, self._table, outcomes)
        values[solved] = -outcomes
        return Valued(options, values, is_exact)
