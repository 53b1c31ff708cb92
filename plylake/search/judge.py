"""The judge that searches over a pattern evaluator. It never plays in a league."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from plylake.games.interface import Game, horizon
from plylake.games.kernel_engine import engine_of
from plylake.search.alphabeta import Scratch, new_scratch, value_moves
from plylake.search.verdicts import REVISION, Valued, ValuingJudge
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
class Judge(ValuingJudge):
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
        settings = (
            REVISION,
            self.game.name,
            self.game.version,
            self.depth,
            self.exact_from,
            self.margin,
        )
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

    def value(self, positions: np.ndarray) -> Valued:
        return self._search(positions, self.depth, self.exact_from)

    def glance(self, positions: np.ndarray) -> np.ndarray:
        return self._search(positions, 1, 0).values
