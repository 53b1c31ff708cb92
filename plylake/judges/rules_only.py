"""The judge that values nothing. A move then has only the facts that the rules give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from plylake.judges.protocol import Cases, Judge
from plylake.rules.interface import Game


@dataclass(frozen=True)
class RulesJudge(Judge):
    game: Game
    training_runs: Sequence[str] = ()

    @property
    def version(self) -> str:
        return f"rules-{self.game.version}"

    def facts(self, cases: Cases, advance: Callable[[int], None]) -> dict[str, np.ndarray]:
        advance(int(cases.wanted.sum()))
        return {}
