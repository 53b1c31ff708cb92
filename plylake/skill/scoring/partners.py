"""What a partner's strength does to a player's estimate, and to their result."""

import polars as pl

DEVIATIONS = 1.96  # in a 95% interval


def by_tier(rows: pl.DataFrame) -> pl.DataFrame:
    """Means by the player's own tier and by the partner's, for each N.

    `rows` are held-out observations with `estimate`, `score`, `tier` and `partner_tier`. A league
    draws partners at random, so the means need no correcting for each other.
    """
    parts = [
        rows.drop_nulls("partner_tier")
        .group_by("n_moves", tier=column)
        .agg(
            pl.col("estimate", "score").mean(),
            whose=pl.lit(whose),
            n_observations=pl.len(),
            margin=DEVIATIONS * pl.col("estimate").std() / pl.len().sqrt(),
        )
        for whose, column in (("own", "tier"), ("partner", "partner_tier"))
    ]
    return pl.concat(parts).sort("n_moves", "whose", "tier")
