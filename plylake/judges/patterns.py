"""The judge that searches over a pattern evaluator. It never plays in a league."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from plylake.judges.verdicts import REVISION, Valued, ValuingJudge
from plylake.rules.interface import Game, horizon
from plylake.rules.kernel_engine import engine_of
from plylake.search.alphabeta import Scratch, new_scratch, value_moves
from plylake.search.endgames import Endgame, endgame_of, in_reach
from plylake.search.weights import load_weights, save_weights
from plylake.support.jit import kernel


@kernel
def _value_all(
    positions: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    depth: int,
    exact_from: int,
    scratch: Scratch,
    values: np.ndarray,
    is_exact: np.ndarray,
) -> None:
    for row, position in enumerate(positions):
        scratch.states[0] = position
        value_moves(scratch, weights, depth, exact_from, values[offsets[row] :])
        is_exact[row] = horizon(position) <= exact_from


@dataclass(frozen=True)
class PatternJudge(ValuingJudge):
    game: Game
    name: str
    weights: np.ndarray
    training_runs: Sequence[str]
    depth: int
    exact_from: int
    margin: float | None = None  # of a selective search

    @cached_property
    def version(self) -> str:
        """Changes with anything that could change a fact."""
        rules = self.game.name, self.game.version
        settings = REVISION, *rules, self.depth, self.exact_from, self.margin
        digest = hashlib.sha256(repr(settings).encode() + self.weights.astype("<i2").tobytes())
        return f"{self.name}-{digest.hexdigest()[:8]}"

    def save(self, path: Path) -> None:
        fields = ("name", "training_runs", "depth", "exact_from", "margin")
        save_weights(path, self.weights, {field: getattr(self, field) for field in fields})

    @classmethod
    def load(cls, game: Game, path: Path) -> Self:
        weights, about = load_weights(game, path)
        return cls(game=game, weights=weights, **about)

    def _search(self, positions: np.ndarray, depth: int, exact_from: int) -> Valued:
        assert self.game.patterns is not None
        options = engine_of(self.game).options(positions)
        values, is_exact = np.empty(len(options.actions)), np.empty(len(positions), np.bool_)
        search = (self.weights, depth, exact_from, new_scratch(self.game, self.margin))
        _value_all(np.ascontiguousarray(positions), options.offsets, *search, values, is_exact)
        values /= self.game.patterns.per_payoff
        # An evaluator may rate a position above a win.
        most = self.game.win_payoff or np.inf
        return Valued(options, values.clip(-most, most), is_exact)

    @cached_property
    def _endgame(self) -> Endgame | None:
        return endgame_of(self.game, self.weights)

    @property
    def method(self) -> str:
        return f"alpha-beta to depth {self.depth}"

    def value(self, positions: np.ndarray) -> Valued:
        """The game's solver, if it has one, takes over at `exact_from` actions from the end.

        A budget of time or nodes would solve more, but a move's facts would then depend on what
        was judged before it.
        """
        is_exact = in_reach(self._endgame, positions, self.exact_from)
        if self._endgame is None or not is_exact.any():
            return self._search(positions, self.depth, self.exact_from)
        options = engine_of(self.game).options(positions)
        solved, values = is_exact[options.position], np.empty(len(options.actions))
        values[~solved] = self._search(positions[~is_exact], self.depth, self.exact_from).values
        values[solved] = self._endgame.payoffs(positions[is_exact])
        return Valued(options, values, is_exact)

    def glance(self, positions: np.ndarray) -> np.ndarray:
        return self._search(positions, 1, 0).values
