"""The judge that searches over a pattern evaluator. It never plays in a league."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from threading import get_ident
from typing import Self

import numpy as np

from plylake.judges.memo import memo_of
from plylake.judges.verdicts import REVISION, Valued, ValuingJudge
from plylake.rules.interface import Game
from plylake.rules.kernel_engine import KernelEngine
from plylake.search.alphabeta import Scratch, new_scratch, value_moves
from plylake.search.endgames import Endgame, endgame_of
from plylake.search.weights import load_weights, save_weights
from plylake.support.jit import kernel
from plylake.support.parallel import with_help

FEW_POSITIONS = 64  # as of one request. More come as a part of a job that has every core already


@kernel
def _value_all(
    positions: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    depth: int,
    exact_from: int,
    values: np.ndarray,
    is_taken: np.ndarray,
    scratch: Scratch,
    rows: np.ndarray,
) -> None:
    """Two threads may come from the two ends. A row that both take gets the same values twice."""
    for row in rows:
        if is_taken[row]:
            return
        is_taken[row], scratch.states[0] = True, positions[row]
        value_moves(scratch, weights, depth, exact_from, values[offsets[row] :])


@lru_cache(maxsize=16)
def _scratch(game: Game, margin: float | None, _thread: int) -> Scratch:
    return new_scratch(game, margin)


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

    def _search(self, positions: np.ndarray, depth: int, exact_from: int) -> np.ndarray:
        assert self.game.patterns is not None
        options = KernelEngine(self.game).options(positions)
        values = np.empty(len(options.actions))
        rows, is_taken = np.arange(len(positions)), np.zeros(len(positions), bool)
        shared = np.ascontiguousarray(positions), options.offsets, self.weights, depth, exact_from

        def search(rows: np.ndarray) -> None:
            _value_all(
                *shared, values, is_taken, _scratch(self.game, self.margin, get_ident()), rows
            )

        if depth > 1 and 1 < len(rows) <= FEW_POSITIONS:
            with_help(partial(search, rows), partial(search, rows[::-1].copy()))
        else:
            search(rows)
        values /= self.game.patterns.per_payoff
        # An evaluator may rate a position above a win.
        return values.clip(-most, most) if (most := self.game.win_payoff) else values

    @cached_property
    def _midgame(self) -> int:
        """The horizon from which on a position hardly ever comes again."""
        return int(KernelEngine(self.game).horizons(self.game.start())[0]) // 2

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
        engine = KernelEngine(self.game)
        options, horizons = engine.options(positions), engine.horizons(positions)
        is_exact = horizons <= self.exact_from
        if not is_exact.any() or self._endgame is None:
            search = partial(self._search, depth=self.depth, exact_from=self.exact_from)
            memo, is_common = memo_of(self.version), horizons > self._midgame
            return Valued(options, memo.values(positions, options, is_common, search), is_exact)
        solved, values = is_exact[options.position], np.empty(len(options.actions))
        values[~solved] = self.value(positions[~is_exact]).values
        values[solved] = self._endgame.payoffs(positions[is_exact])
        return Valued(options, values, is_exact)

    def glance(self, positions: np.ndarray) -> np.ndarray:
        return self._search(positions, 1, 0)
