"""Agents that play by a network's values, perhaps with a handicap."""

from dataclasses import dataclass

import numpy as np

from plylake.rules.interface import Game
from plylake.rules.kernel_engine import engine_of
from plylake.search.network import Network
from plylake.support.chance import lots, offshoots


@dataclass(frozen=True)
class NetworkPolicy:
    network: Network
    lapse: float = 0  # chance of a random move
    temperature: float = 0  # softmax noise, on values from -1 to 1
    visible: np.ndarray | None = None  # [row, column] False in a blind spot

    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        choices = engine_of(game).choices(states)
        options = choices.options
        if self.visible is not None:
            choices = choices._replace(views=choices.views * self.visible[:, :, None])
        values = self.network.values(choices)
        # Moves into a blind spot all look alike, and the least noise keeps the first from winning.
        if temperature := max(self.temperature, 0 if self.visible is None else 1e-4):
            draws = lots(offshoots(seeds[options.position], options.actions + 1))
            values = values - temperature * np.log(-np.log(draws))
        lapses = lots(offshoots(seeds, 0)) < self.lapse
        return options.actions[np.where(lapses, options.drawn(lots(seeds)), options.best(values))]


def blind_spot(game: Game, cells: int, seed: int) -> np.ndarray:
    """[row, column] False in the `cells` nearest to a point on the board that the seed picks."""
    assert game.view is not None
    rows, columns = np.indices(board := game.view.shape[:2])
    row, column = np.random.default_rng(seed).random(2) * (np.array(board) - 1)
    nearness = np.hypot(rows - row, columns - column).ravel().argsort().argsort()
    return (nearness >= cells).reshape(board)
