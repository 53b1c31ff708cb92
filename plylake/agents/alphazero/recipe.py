"""What decides a run of training, and where its files lie."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

CHECKPOINTS = 10
FIRST_SHARE = 1 / 128  # of the games, before the first checkpoint that has learnt anything


@dataclass(frozen=True)
class Recipe:
    training_games: int = 30_000
    blocks: int = 2  # of two convolutions each
    channels: int = 32
    kernel: int = 3  # cells along the side of a convolution
    simulations: int = 16  # for each move of self-play
    seed: int = 0

    @property
    def schedule(self) -> list[int]:
        """The games before each checkpoint: none, and then evenly spaced in their logarithm."""
        spaced = np.rint(self.training_games * np.geomspace(FIRST_SHARE, 1, CHECKPOINTS - 1))
        return [0, *np.maximum(spaced, np.arange(1, CHECKPOINTS)).astype(int).tolist()]


def checkpoint_in(folder: Path, number: int) -> Path:
    return folder / f"{number:02}.npz"
