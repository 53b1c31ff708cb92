"""The games' exact solvers behind one face, for judges and agents."""

from abc import ABC, abstractmethod

import numpy as np

from plylake.rules.interface import Game
from plylake.rules.kernel_engine import KernelEngine
from plylake.rules.registry import spec_of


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


def endgame_of(game: Game, weights: np.ndarray | None = None) -> Endgame | None:
    """A pattern evaluator's `weights` may speed it up, and change no payoff."""
    kind = spec_of(game.name).endgame
    return kind(game, weights) if kind else None


def in_reach(endgame: Endgame | None, positions: np.ndarray, exact_from: int) -> np.ndarray:
    """[position] Whether there is a solver, and at most `exact_from` actions are left."""
    if endgame is None:
        return np.zeros(len(positions), bool)
    return endgame.engine.horizons(positions) <= exact_from
