"""Whether one model's errors are clearly larger than another's, on the same players."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from plylake.models.reader import weights_by_player

TOLERATED = 1.1  # times the other's error
STANDARD_ERRORS = 2


def is_clearly_larger(error: float, other: float) -> bool:
    return error > TOLERATED * other


@dataclass(frozen=True)
class Errors:
    by_player: np.ndarray  # mean absolute errors, in which each N counts alike

    @classmethod
    def of(cls, observations: pl.DataFrame, estimates: np.ndarray, *, rescaled: bool) -> Self:
        """If `rescaled`, the estimates first get the best rising line at each N."""
        rows = observations.select(
            "player",
            "n_moves",
            "rating",
            estimate=estimates,
            weight=weights_by_player(observations),
        )

        def mean(values: pl.Expr) -> pl.Expr:
            return (values * pl.col("weight")).sum() / pl.col("weight").sum()

        x, y = pl.col("estimate"), pl.col("rating")
        if rescaled:
            rows = rows.with_columns(each - mean(each).over("n_moves") for each in (x, y))
            slope = mean(x * y).clip(0) / (mean(x * x) + 1e-12)
            rows = rows.with_columns(x * slope.over("n_moves"))
        errors = rows.group_by("player", maintain_order=True).agg(error=mean((x - y).abs()))
        return cls(errors["error"].to_numpy())

    def __format__(self, spec: str) -> str:
        return format(self.by_player.mean(), spec)

    def clearly_exceed(self, others: Self) -> bool:
        """By more than is tolerated, and by more than the choice of players explains."""
        gaps = self.by_player - others.by_player
        is_sure = gaps.mean() > STANDARD_ERRORS * gaps.std() / np.sqrt(len(gaps))
        return bool(is_sure) and is_clearly_larger(self.by_player.mean(), others.by_player.mean())
