"""A trained network, run in NumPy. Only training needs torch."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from plylake.rules.engine import Choices, View
from plylake.rules.interface import Game
from plylake.search.weights import load_layers, save_layers
from plylake.support.errors import PlylakeError
from plylake.support.parallel import slices

KERNEL = 3  # cells along the side of a convolution
CELLS_PER_PASS = 4096  # so that the patches stay in the processor's cache


def patches(boards: np.ndarray, kernel: int) -> np.ndarray:
    """[board, row, column, the planes of all the cells around]"""
    (count, rows, columns, planes), edge = boards.shape, kernel // 2
    padded = np.zeros((count, rows + 2 * edge, columns + 2 * edge, planes), np.float32)
    padded[:, edge : edge + rows, edge : edge + columns] = boards
    # In each row of a patch, the cells lie end to end.
    shape, steps = (count, rows, columns, kernel, kernel * planes), padded.strides
    windows = np.ndarray(shape, np.float32, padded, strides=(*steps[:3], steps[1], steps[3]))
    return windows.reshape(count, rows, columns, kernel * kernel * planes)


def gives(network: Callable[[np.ndarray], np.ndarray], view: tuple[int, ...], outputs: int) -> bool:
    """Whether it turns a view of that shape into so many numbers."""
    try:
        values = network(np.ones((1, *view), np.float32))
    except (IndexError, ValueError):
        return False
    return values.shape == (1, outputs) and bool(np.isfinite(values).all())


@dataclass(frozen=True)
class Network:
    """Convolutions, if any, and then dense layers, with a ReLU between each two.

    A convolution's weights are [row, column, in, out], and a dense layer's [in, out].
    """

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]

    def _forward(self, views: np.ndarray) -> np.ndarray:
        for layer, (weights, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            inputs = patches(views, KERNEL) if weights.ndim > 2 else views.reshape(len(views), -1)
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
        save_layers(path, self.weights, self.biases, about)

    @classmethod
    def load(cls, game: Game, path: Path) -> tuple[Self, dict[str, Any]]:
        """The network, and what was saved beside it."""
        return cls.read(path, game.view, game.name)

    @classmethod
    def read(cls, path: Path, view: View | None, purpose: str) -> tuple[Self, dict[str, Any]]:
        weights, biases, about = load_layers(path)
        if not (view and gives(cls(weights, biases), view.shape, view.outputs)):
            raise PlylakeError(f"{path} does not hold a network for {purpose}.")
        return cls(weights, biases), about
