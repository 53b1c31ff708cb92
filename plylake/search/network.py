"""Trained networks, run in NumPy. Only training needs torch."""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from plylake.rules.engine import Choices, View
from plylake.rules.interface import Game
from plylake.search.weights import load_arrays, save_arrays
from plylake.support.errors import PlylakeError
from plylake.support.parallel import slices

KERNEL = 3  # cells along the side of a convolution


def patches(boards: np.ndarray, kernel: int) -> np.ndarray:
    """[board, row, column, the planes of all the cells around]"""
    (count, rows, columns, planes), edge = boards.shape, kernel // 2
    padded = np.zeros((count, rows + 2 * edge, columns + 2 * edge, planes), np.float32)
    padded[:, edge : edge + rows, edge : edge + columns] = boards
    # In each row of a patch, the cells lie end to end.
    shape, steps = (count, rows, columns, kernel, kernel * planes), padded.strides
    windows = np.ndarray(shape, np.float32, padded, strides=(*steps[:3], steps[1], steps[3]))
    return windows.reshape(count, rows, columns, kernel * kernel * planes)


@dataclass(frozen=True)
class Network:
    """Convolutions, if any, and then dense layers, with a ReLU between each two.

    A convolution's weights are [row, column, in, out], and a dense layer's [in, out].
    """

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]

    CELLS_PER_PASS = 4096  # so that the patches stay in the processor's cache

    def _outputs(self, view: View) -> int:
        return view.outputs

    def _forward(self, views: np.ndarray) -> np.ndarray:
        for number, weights in enumerate(self.weights):
            inputs = views if weights.ndim > 2 else views.reshape(len(views), -1)
            views = self._layer(number, inputs)
            if number < len(self.weights) - 1:
                np.maximum(views, 0, out=views)
        return views

    def _layer(self, number: int, inputs: np.ndarray) -> np.ndarray:
        weights, bias = self.weights[number], self.biases[number]
        inputs = patches(inputs, len(weights)) if weights.ndim > 2 else inputs
        sums: np.ndarray = inputs.reshape(-1, inputs.shape[-1]) @ weights.reshape(-1, len(bias))
        sums += bias
        return sums.reshape(*inputs.shape[:-1], len(bias))

    def __call__(self, views: np.ndarray) -> np.ndarray:
        """[view, output]"""
        size = max(1, self.CELLS_PER_PASS // math.prod(views.shape[1:-1]))
        return np.concatenate([self._forward(views[part]) for part in slices(len(views), size)])

    def values(self, choices: Choices) -> np.ndarray:
        """[option]"""
        return self(choices.views)[choices.rows, choices.slots]

    def save(self, path: Path, about: dict[str, Any]) -> None:
        arrays = {f"weights_{n}": each for n, each in enumerate(self.weights)}
        save_arrays(path, arrays | {f"bias_{n}": x for n, x in enumerate(self.biases)}, about)

    @classmethod
    def read(
        cls, path: Path, view: View | None, purpose: str, **settings: Any
    ) -> tuple[Self, dict[str, Any]]:
        """The network, and what was saved beside it."""
        arrays, about = load_arrays(path)
        layers = [n for n in range(len(arrays)) if {f"weights_{n}", f"bias_{n}"} <= arrays.keys()]
        weights, biases = (tuple(arrays[f"{x}_{n}"] for n in layers) for x in ("weights", "bias"))
        network = cls(weights, biases, **settings)
        with suppress(IndexError, ValueError):
            if view:
                values = network(np.ones((1, *view.shape), np.float32))
                if values.shape == (1, network._outputs(view)) and np.isfinite(values).all():
                    return network, about
        raise PlylakeError(f"{path} does not hold a network for {purpose}.")

    @classmethod
    def load(cls, game: Game, path: Path) -> tuple[Self, dict[str, Any]]:
        return cls.read(path, game.view, game.name)


@dataclass(frozen=True)
class Resnet(Network):
    """Policy and value: a convolution, blocks of two more with a shortcut round each, and a head.

    The head's first layer gives each cell a few planes. The last of them adds to the logit of
    playing on that cell, if `on_cells`. The others go through two dense layers to the outputs.
    Batch normalisation is folded into the weights.
    """

    on_cells: bool

    CELLS_PER_PASS = 1024

    def _outputs(self, view: View) -> int:
        """A logit for each action, and last the worth to the seat to move."""
        return view.actions + 1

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

    @classmethod
    def load(cls, game: Game, path: Path) -> tuple[Self, dict[str, Any]]:
        on_cells = game.view and game.view.action_grid == game.view.shape[:2]
        return cls.read(path, game.view, game.name, on_cells=on_cells)
