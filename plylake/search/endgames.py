"""The games' exact solvers behind one face, for judges and agents."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from plylake.games import CONNECT_FOUR, OTHELLO
from plylake.games.connect_four.board import CELLS
from plylake.games.interface import Game
from plylake.games.kernel_engine import KernelEngine
from plylake.search.connect_four.batch import scores_within
from plylake.search.connect_four.table import new_table
from plylake.search.othello.batch import solve_in_turn


class Endgame(ABC):
    """It has no time limit, so callers keep to positions near the end. Threads may share one."""

    def __init__(self, game: Game, weights: np.ndarray | None) -> None:
        assert game.patterns is not None
        self.engine = KernelEngine(game)
        self._weights = np.zeros(game.patterns.weights, np.int16) if weights is None else weights

    def _after_each_option(self, positions: np.ndarray) -> np.ndarray:
        options = self.engine.options(positions)
        return self.engine.play(positions[options.position], options.actions)

    @abstractmethod
    def payoffs(self, positions: np.ndarray) -> np.ndarray:
        """[option] What its mover gets with best play by both."""

    @abstractmethod
    def best(self, positions: np.ndarray) -> np.ndarray:
        """[position] The action that wins most, or loses least."""


class _Othello(Endgame):
    def payoffs(self, positions: np.ndarray) -> np.ndarray:
        after = self._after_each_option(positions)
        return -solve_in_turn(after, self._weights, with_actions=False)[0]

    def best(self, positions: np.ndarray) -> np.ndarray:
        return solve_in_turn(positions, self._weights, with_actions=True)[1]


class _ConnectFour(Endgame):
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


def endgame_of(game: Game, weights: np.ndarray | None = None) -> Endgame | None:
    """A pattern evaluator's `weights` may speed it up, and change no payoff."""
    kind = {OTHELLO: _Othello, CONNECT_FOUR: _ConnectFour}.get(game)
    return kind(game, weights) if kind else None


def in_reach(endgame: Endgame | None, positions: np.ndarray, exact_from: int) -> np.ndarray:
    """[position] Whether there is a solver, and at most `exact_from` actions are left."""
    if endgame is None:
        return np.zeros(len(positions), bool)
    return endgame.engine.horizons(positions) <= exact_from
