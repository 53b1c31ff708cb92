"""How far some players' features lie from those that a model was fitted on."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import polars as pl

DECILES = (0.005, *(step / 10 for step in range(1, 10)), 0.995)
THREE_MARKS = (0.005, 0.5, 0.995)  # all that a model from before `deciles` knows

# A distance counts as drift when it is this much more than chance explains.
TOLERATED = 0.1
# Kolmogorov's factor at one in a thousand, since a check looks at some dozens of features.
CHANCE_FACTOR = 1.95


def deciles_of(observations: pl.DataFrame) -> dict[str, list[float]]:
    features = (each.drop_nulls().drop_nans() for each in observations["features"].struct.unnest())
    return {
        each.name: np.quantile(each.to_numpy(), DECILES, method="inverted_cdf").tolist()
        for each in features
        if len(each)
    }


def distance(values: np.ndarray, marks: Sequence[float]) -> float:
    """The Kolmogorov-Smirnov distance, as far as it shows at the quantiles `marks`."""
    levels, ordered = (
        np.array(DECILES if len(marks) == len(DECILES) else THREE_MARKS),
        np.sort(values),
    )
    below = np.searchsorted(ordered, marks, "left") / len(values)
    up_to = np.searchsorted(ordered, marks, "right") / len(values)
    return float(max(0, *(below - levels), *(levels - up_to)))


def compared(
    recent: pl.DataFrame,
    reference: Mapping[str, Sequence[float]],
    n_reference: int,
    never_missing: Collection[str],
) -> pl.DataFrame:
    """A row for each feature, the farthest first. `recent` has a row a player."""
    rows = []
    for name in (each for each in recent.columns if each in reference):
        values, marks = recent[name].drop_nulls().drop_nans().to_numpy(), reference[name]
        missing = 1 - len(values) / len(recent)
        far, count = (distance(values, marks), len(values)) if len(values) else (0.0, len(recent))
        if name in never_missing and missing > far:
            far, count = missing, len(recent)
        limit = TOLERATED + CHANCE_FACTOR * np.sqrt(1 / count + 1 / max(n_reference, 1))
        median = float(np.median(values)) if len(values) else None
        rows.append((name, marks[len(marks) // 2], median, missing, far, limit, far > limit))
    numbers = dict.fromkeys(("trained", "recent", "missing", "distance", "limit"), pl.Float64)
    schema = {"feature": pl.String, **numbers, "drifted": pl.Boolean}
    return pl.DataFrame(rows, schema, orient="row").sort(
        "distance", "feature", descending=[True, False]
    )
