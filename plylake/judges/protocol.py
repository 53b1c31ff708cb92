"""What a judge is, what it is given, and the least that one can be."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from plylake.rules.interface import Game


class Cases(NamedTuple):
    """Games' moves from their first, end to end. Positions and actions must come from a replay."""

    positions: np.ndarray  # [move] before it
    played: np.ndarray  # [move]
    opens_game: np.ndarray  # [move]
    wanted: np.ndarray  # [move] whether it is to be judged
    telemetry: Mapping[str, np.ndarray]  # [move] the numbers that the judge names, or NaN
    conditions: Mapping[str, np.ndarray] = {}  # [move, seat] the same, of its game or a seat


class Judge(Protocol):
    """It is pickled for worker processes, and threads share it."""

    game: Game
    training_runs: Sequence[str]  # behind it. It would favour their agents, so it refuses them.

    @property
    @abstractmethod
    def version(self) -> str:
        """Its name, a dash, and something that changes with anything that could change a fact."""

    @abstractmethod
    def facts(self, cases: Cases, advance: Callable[[int], None]) -> dict[str, np.ndarray]:
        """A column for each fact of the wanted moves, with NaN for what is not known."""

    @property
    def telemetry(self) -> Sequence[str]:
        """The names of the numbers that it needs a source to state."""
        return ()

    @property
    def conditions(self) -> Sequence[str]:
        """The same, in a game's tags or a seat's telemetry, such as a match's score."""
        return ()

    def save(self, path: Path) -> None:
        """Write its weights, if it has any."""
        return None

    def remedy(self, version: str) -> str | None:
        """What to do about a model that needs another version, where the judge knows."""
        return None


@dataclass(frozen=True)
class RulesJudge(Judge):
    """It values nothing. A move then has only the facts that the rules give."""

    game: Game
    training_runs: Sequence[str] = ()

    @property
    def version(self) -> str:
        return f"rules-{self.game.version}"

    def facts(self, cases: Cases, advance: Callable[[int], None]) -> dict[str, np.ndarray]:
        advance(int(cases.wanted.sum()))
        return {}
