"""The judge that values nothing. A move then has only the facts that the rules give."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from plylake.games.interface import Game
from plylake.search.cases import Cases


@dataclass(frozen=True)
class RulesJudge:
    game: Game
    telemetry: ClassVar[tuple[str, ...]] = ()
    training_runs: ClassVar[tuple[str, ...]] = ()

    @property
    def version(self) -> str:
        return f"rules-{self.game.version}"

    def facts(self, cases: Cases, advance: Callable[[int], None]) -> dict[str, np.ndarray]:
        advance(int(cases.wanted.sum()))
        return {}
