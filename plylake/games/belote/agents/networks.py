"""Choosing a call or a card by one pass through a network, which has an output for each."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from plylake.rules.engine import View
from plylake.rules.interface import NO_ACTION, Game
from plylake.search.network import Network
from plylake.support.chance import lots, offshoots


@dataclass(frozen=True)
class Sight:
    """What a network is shown of the mover's knowledge.

    Suits come in a canonical order, so positions that differ only in their names look the same.
    """

    purpose: str
    view: View
    unit: float  # points, for an output of 1
    show: Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], None]  # a kernel

    def of(self, states: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those positions' views, and [position, output] its action, or NO_ACTION if illegal."""
        views = np.zeros((len(rows), *self.view.shape), np.float32)
        actions = np.full((len(rows), self.view.outputs), NO_ACTION, np.int8)
        self.show(states, rows, views, actions)
        return views, actions


@dataclass(frozen=True)
class NetworkPlayer:
    sight: Sight
    network: Network
    temperature: float = 0  # of a softmax, in points

    @classmethod
    def read(cls, sight: Sight, path: Path, temperature: float = 0) -> "NetworkPlayer":
        return cls(sight, Network.read(path, sight.view, sight.purpose)[0], temperature)

    def values(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[position, output] Its worth in points, beside the position's others, and its action."""
        views, actions = self.sight.of(np.array(states), np.arange(len(states)))
        values = self.sight.unit * self.network(views)
        return np.where(actions == NO_ACTION, -np.inf, values), actions

    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        values, actions = self.values(states)
        if self.temperature:
            draws = lots(offshoots(seeds[:, None], np.arange(values.shape[1])))
            values = values - self.temperature * np.log(-np.log(draws))
        return actions[np.arange(len(states)), values.argmax(axis=1)].astype(np.int64)
