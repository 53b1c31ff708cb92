"""A trained network, run in NumPy. Only training needs torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from plylake.games.engine import Choices
from plylake.games.interface import Game
from plylake.search.weights import load_arrays, save_arrays
from plylake.support.errors import PlylakeError
from plylake.support.parallel import slices

KERNEL = 3  # cells along the side of a convolution
CELLS_PER_PASS = 4096  # so that the patches stay in the processor's cache


def _patches(boards: np.ndarray) -> np.ndarray:
    """[board, row, column, the planes of all the cells around]"""
    count, rows, columns, planes = boards.shape
    padded = np.zeros((count, rows + KERNEL - 1, columns + KERNEL - 1, planes), np.float32)
    padded[:, 1:-1, 1:-1] = boards
    windows = sliding_window_view(padded, (KERNEL, KERNEL), axis=(1, 2))
    return windows.transpose(0, 1, 2, 4, 5, 3).reshape(count, rows, columns, -1)


@dataclass(frozen=True)
class Network:
    """Convolutions, if any, and then dense layers, with a ReLU between each two.

    A convolution's weights are [row, column, in, out], and a dense layer's [in, out].
    """

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]

    def _forward(self, views: np.ndarray) -> np.ndarray:
        for layer, (weights, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            inputs = _patches(views) if weights.ndim > 2 else views.reshape(len(views), -1)
            sums = inputs.reshape(-1, inputs.shape[-1]) @ weights.reshape(-1, len(bias))
            sums += bias
            if layer < len(self.weights) - 1:
                np.maximum(sums, 0, out=sums)
            views = sums.reshape(*inputs.shape[:-1], len(bias))
        return views

    def __call__(self, views: np.ndarray) -> np.ndarray:
        """[view, output]"""
        size = max(1, CELLS_PER_PASS // int(np.prod(views.shape[1:-1])))
        return np.concatenate([self._forward(views[part]) for part in slices(len(views), size)])

    def values(self, choices: Choices) -> np.ndarray:
        """[option]"""
        return self(choices.views)[choices.rows, choices.slots]

    def save(self, path: Path, about: dict[str, Any]) -> None:
        arrays = {f"weights_{layer}": each for layer, each in enumerate(self.weights)}
        arrays |= {f"bias_{layer}": each for layer, each in enumerate(self.biases)}
        save_arrays(path, arrays, about)

    @classmethod
    def load(cls, game: Game, path: Path) -> tuple[Self, dict[str, Any]]:
        """The network, and what was saved beside it."""
        arrays, about = load_arrays(path)
        layers = range(len(arrays) // 2)
        try:
            weights = tuple(arrays[f"weights_{layer}"] for layer in layers)
            network = cls(weights, tuple(arrays[f"bias_{layer}"] for layer in layers))
            if game.view:
                values = network(np.ones((1, *game.view.shape), np.float32))
                if values.shape == (1, game.view.outputs) and np.isfinite(values).all():
                    return network, about
        except (KeyError, ValueError):
            pass
        raise PlylakeError(f"{path} does not hold a network for {game.name}.")
