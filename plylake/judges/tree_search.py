"""The judge that any plain rules get. It has learnt nothing, so it favours no agent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plylake.judges import verdicts
from plylake.rules.interface import Game
from plylake.search import rave
from plylake.support.chance import seed_of


@dataclass(frozen=True)
class TreeSearchJudge(verdicts.ValuingJudge):
    game: Game
    name: str
    effort: int  # in multiples of the game's playouts
    training_runs: Sequence[str] = ()

    @property
    def playouts(self) -> int:
        return self.effort * rave.engine_for(self.game).playouts

    @property
    def version(self) -> str:
        rules = self.game.name, self.game.version, rave.engine_for(self.game).behaviour
        digest = seed_of(verdicts.REVISION, rave.REVISION, *rules, self.playouts)
        return f"{self.name}-{digest >> 32:08x}"

    def value(self, positions: np.ndarray) -> verdicts.Valued:
        options = rave.engine_for(self.game).options(positions)
        playouts = np.full(len(positions), self.playouts)
        return verdicts.Valued(options, *rave.search(self.game, positions, options, playouts))


def fast(game: Game) -> TreeSearchJudge:
    return TreeSearchJudge(game, "fast", 1)


def strong(game: Game) -> TreeSearchJudge:
    return TreeSearchJudge(game, "strong", 5)
