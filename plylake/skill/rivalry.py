"""Whether one model's errors are clearly larger than another's, on the same players."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from plylake.skill.regression import weights_by_player

TOLERATED = 1.1  # times the other's error
# Where moves say little, even noise errs by less than that. So a model must also keep this share
# of the other's lead over guessing.
LEAD_KEPT = 0.5
STANDARD_ERRORS = 2


def is_clearly_larger(error: float, other: float) -> bool:
    return error > TOLERATED * other


@dataclass(frozen=True)
class Errors:
    by_player: np.ndarray  # mean absolute errors, in which each N counts alike
    guessing: float  # the error of giving everybody the mean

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
        rows = rows.with_columns(guessed=(y - mean(y).over("n_moves")).abs())
        if rescaled:
            rows = rows.with_columns(each - mean(each).over("n_moves") for each in (x, y))
            slope = mean(x * y).clip(0) / (mean(x * x) + 1e-12)
            rows = rows.with_columns(x * slope.over("n_moves"))
        errors = rows.group_by("player", maintain_order=True).agg(
            error=mean((x - y).abs()), guessed=mean(pl.col("guessed"))
        )
        return cls(errors["error"].to_numpy(), errors["guessed"].to_numpy().mean())

    def __format__(self, spec: str) -> str:
        return format(self.by_player.mean(), spec)

    def clearly_exceed(self, others: Self, *, is_fair: bool = False) -> bool:
        """By more than is tolerated, and by more than the choice of players explains.

        It `is_fair` if both models were fitted on these players in the same way, or neither was.
        """
        gaps = self.by_player - others.by_player
        is_sure = gaps.mean() > STANDARD_ERRORS * gaps.std() / np.sqrt(len(gaps))
        error, other = self.by_player.mean(), others.by_player.mean()
        lead = self.guessing - other
        loses_lead = is_fair and lead > 0 and self.guessing - error < LEAD_KEPT * lead
        return bool(is_sure and (loses_lead or is_clearly_larger(error, other)))
