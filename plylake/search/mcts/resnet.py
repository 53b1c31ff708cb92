"""A trained policy and value network, run in NumPy. Only training needs torch."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from plylake.rules.engine import View
from plylake.rules.interface import Game
from plylake.search.network import Layers


@dataclass(frozen=True)
class Resnet(Layers):
    """A convolution, blocks of two more with a shortcut round each, and a head of three layers.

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
