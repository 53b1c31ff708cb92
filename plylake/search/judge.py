"""The judge: the search that says what each move lost. It never plays in a league."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np

from plylake.games.interface import Game, horizon
from plylake.search.alphabeta import Scratch, new_scratch, value_moves
from plylake.search.cases import Cases
from plylake.search.weights import load_weights, save_weights
from plylake.support.jit import kernel
from plylake.support.parallel import ordered_map, slices

MOVES_PER_TASK = 500


class Verdicts(NamedTuple):
    """A column for each fact that the judge gives."""

    best_action: np.ndarray
    best_value: np.ndarray
    loss: np.ndarray
    average_loss: np.ndarray
    n_better: np.ndarray
    is_exact: np.ndarray


@kernel
def _judge_all(
    positions: np.ndarray,
    played: np.ndarray,
    weights: np.ndarray,
    depth: int,
    exact_from: int,
    scratch: Scratch,
    values: np.ndarray,
    out: Verdicts,
) -> None:
    for row, position in enumerate(positions):
        scratch.states[0] = position
        count = value_moves(scratch, weights, depth, exact_from, values)
        actions = scratch.actions[0]
        chosen = 0
        while actions[chosen] != played[row]:
            chosen += 1
        best, n_better, total = chosen, 0, 0.0
        for index in range(count):
            n_better += values[index] > values[chosen]
            total += values[index]
            if values[index] > values[best]:
                best = index
        out.best_action[row], out.best_value[row] = actions[best], values[best]
        out.loss[row], out.n_better[row] = values[best] - values[chosen], n_better
        out.average_loss[row] = values[best] - total / count
        out.is_exact[row] = horizon(position) <= exact_from


@dataclass(frozen=True)
class Judge:
    game: Game
    name: str
    weights: np.ndarray
    training_runs: Sequence[str]
    depth: int
    exact_from: int
    telemetry: ClassVar[tuple[str, ...]] = ()  # it needs nothing that a source states

    @cached_property
    def version(self) -> str:
        """Changes with anything that could change a fact."""
        settings = (self.game.name, self.game.version, self.depth, self.exact_from)
        digest = hashlib.sha256(repr(settings).encode() + self.weights.astype("<i2").tobytes())
        return f"{self.name}-{digest.hexdigest()[:8]}"

    def save(self, path: Path) -> None:
        fields = ("name", "training_runs", "depth", "exact_from")
        save_weights(path, self.weights, {field: getattr(self, field) for field in fields})

    @classmethod
    def load(cls, game: Game, path: Path) -> Self:
        weights, about = load_weights(game, path)
        return cls(game=game, weights=weights, **about)

    def facts(self, cases: Cases, advance: Callable[[int], None]) -> dict[str, np.ndarray]:
        """A column for each fact of the wanted moves."""
        wanted = cases.wanted
        return self.verdicts(cases.positions[wanted], cases.played[wanted], advance)._asdict()

    def verdicts(
        self,
        positions: np.ndarray,
        played: np.ndarray,
        advance: Callable[[int], None] = lambda _: None,
    ) -> Verdicts:
        """Judge each move. The positions and their actions must come from a replay."""
        types = (np.int64, np.float32, np.float32, np.float32, np.int16, np.bool_)
        out = Verdicts(*(np.empty(len(positions), kind) for kind in types))

        def judge(part: slice) -> int:
            _judge_all(
                positions[part],
                played[part],
                self.weights,
                self.depth,
                self.exact_from,
                new_scratch(self.game),
                np.empty(self.game.max_actions),
                Verdicts(*(column[part] for column in out)),
            )
            return part.stop - part.start

        for done in ordered_map(judge, slices(len(positions), MOVES_PER_TASK)):
            advance(done)
        return out
