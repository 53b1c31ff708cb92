"""Whether training made a ladder: ratings that rise in training order, by more than their noise."""

from dataclasses import dataclass
from typing import Self

import numpy as np

# One run of 19 checkpoints in random order reaches this less than once in 100 times.
LEAST_CONCORDANCE = 0.7
CLEAR_RISE = 2  # standard errors


@dataclass(frozen=True)
class Climb:
    """The figures are means over the training runs."""

    elo_range: float
    concordance: float  # the share of pairs of checkpoints that are rated in training order
    start: int | None  # the checkpoint from which every one is clearly above the first

    @classmethod
    def of(cls, ratings: np.ndarray, errors: np.ndarray) -> Self:
        """Both are [run, checkpoint]."""
        earlier, later = np.triu_indices(ratings.shape[1], 1)
        rises = (ratings - ratings[:, :1]).mean(axis=0)
        noise = np.sqrt((errors**2 + errors[:, :1] ** 2).sum(axis=0)) / len(ratings)
        start = int(np.flatnonzero(rises <= CLEAR_RISE * noise)[-1]) + 1
        return cls(
            elo_range=float(np.ptp(ratings, axis=1).mean()),
            concordance=float(np.mean(np.sign(ratings[:, later] - ratings[:, earlier]) + 1) / 2),
            start=start if start < len(rises) else None,
        )

    @property
    def fault(self) -> str | None:
        """Why the ladder is refused, if it is."""
        if self.concordance < LEAST_CONCORDANCE:
            return (
                f"only {self.concordance:.0%} of its pairs of checkpoints are rated in training "
                f"order, where chance gives 50% and it needs {LEAST_CONCORDANCE:.0%}"
            )
        if self.start is None:
            return "its last checkpoint is not measurably stronger than the untrained network"
        return None
