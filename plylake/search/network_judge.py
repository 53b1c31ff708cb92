"""A network as a judge: backgammon's evaluator, and the reference network of any study."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from plylake.games.interface import Game
from plylake.games.kernel_engine import engine_of
from plylake.search.network import Network
from plylake.search.verdicts import Valued, ValuingJudge

# Matrix products round differently in batches of different sizes. This hides nearly all of that.
VALUE_STEP = 2**-10


@dataclass(frozen=True)
class NetworkJudge(ValuingJudge):
    """Values are in the payoff's unit. Where only the winner counts, they run from -1 to 1."""

    game: Game
    name: str
    network: Network
    training_runs: Sequence[str]

    @cached_property
    def version(self) -> str:
        digest = hashlib.sha256(repr((self.game.name, self.game.version)).encode())
        for array in (*self.network.weights, *self.network.biases):
            digest.update(array.astype("<f4").tobytes())
        return f"{self.name}-{digest.hexdigest()[:8]}"

    def save(self, path: Path) -> None:
        self.network.save(path, {"name": self.name, "training_runs": self.training_runs})

    @classmethod
    def load(cls, game: Game, path: Path) -> Self:
        network, about = Network.load(game, path)
        return cls(game=game, network=network, **about)

    def value(self, positions: np.ndarray) -> Valued:
        choices = engine_of(self.game).choices(positions)
        steps = np.rint(self.network.values(choices) * (self.game.stake or 1) / VALUE_STEP)
        return Valued(choices.options, steps * VALUE_STEP, np.zeros(len(positions), np.bool_))
