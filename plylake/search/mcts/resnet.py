"""A trained policy and value network, run in NumPy. Only training needs torch."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from plylake.rules.interface import Game
from plylake.search.network import gives, patches
from plylake.search.weights import load_layers, save_layers
from plylake.support.errors import PlylakeError
from plylake.support.parallel import slices

CELLS_PER_PASS = 1024  # so that the patches stay in the processor's cache


@dataclass(frozen=True)
class Resnet:
    """A convolution, blocks of two more with a shortcut round each, and a head of three layers.

    The head's first layer gives each cell a few planes. The last of them adds to the logit of
    playing on that cell, if `on_cells`. The others go through two dense layers to the outputs.
    Weights are [row, column, in, out] or [in, out], with batch normalisation folded in.
    """

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]
    on_cells: bool

    def _layer(self, number: int, inputs: np.ndarray) -> np.ndarray:
        weights, bias = self.weights[number], self.biases[number]
        inputs = patches(inputs, len(weights)) if weights.ndim > 2 else inputs
        sums = inputs.reshape(-1, inputs.shape[-1]) @ weights.reshape(-1, len(bias))
        sums += bias
        return sums.reshape(*inputs.shape[:-1], len(bias))

    def _forward(self, views: np.ndarray) -> np.ndarray:
        trunk = np.maximum(self._layer(0, views), 0)
        for number in range(1, len(self.weights) - 3, 2):
            inner = self._layer(number, trunk)
            trunk += self._layer(number + 1, np.maximum(inner, 0, out=inner))
            np.maximum(trunk, 0, out=trunk)
        cells = self._layer(-3, trunk)
        hidden = self._layer(-2, np.maximum(cells[..., :-1], 0).reshape(len(views), -1))
        outputs = self._layer(-1, np.maximum(hidden, 0))
        if self.on_cells:
            outputs[:, : math.prod(views.shape[1:3])] += cells[..., -1].reshape(len(views), -1)
        outputs[:, -1] = np.tanh(outputs[:, -1])
        return outputs

    def __call__(self, views: np.ndarray) -> np.ndarray:
        """[view, output] A logit for each action, and last the worth to the seat to move."""
        size = max(1, CELLS_PER_PASS // math.prod(views.shape[1:3]))
        return np.concatenate([self._forward(views[part]) for part in slices(len(views), size)])

    def save(self, path: Path, about: dict[str, Any]) -> None:
        save_layers(path, self.weights, self.biases, about)

    @classmethod
    def load(cls, game: Game, path: Path) -> tuple[Self, dict[str, Any]]:
        """The network, and what was saved beside it."""
        assert game.view is not None
        weights, biases, about = load_layers(path)
        network = cls(weights, biases, game.view.action_grid == game.view.shape[:2])
        if not gives(network, game.view.shape, game.view.actions + 1):
            raise PlylakeError(f"{path} does not hold a network for {game.name}.")
        return network, about
