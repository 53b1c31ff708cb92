"""Where players stand now: a rating in each mode, and what went into it."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from plylake.skill.calibration import DEVIATIONS_IN_A_MARGIN
from plylake.skill.running.pool import Pool
from plylake.skill.scales import tiers_of


def latest_time(rows: pl.DataFrame) -> datetime | None:
    """Of those that have come, so that one wrong clock does not decide it."""
    times, now = rows["played_at"], datetime.now(UTC).replace(tzinfo=None)
    latest = times.filter(times < now + timedelta(1)).max()
    return latest if isinstance(latest, datetime) else None


def beliefs_of(pool: Pool, asked: pl.DataFrame, when: datetime | None) -> pl.DataFrame:
    """`rating` and `deviation` for each `player_id` and `mode`, be either new or not."""
    if asked.is_empty():
        return asked.with_columns(rating=0.0, deviation=0.0)
    seats = asked.select("player_id", "mode", game_id=pl.int_range(pl.len()), team=0)
    found, scale = pool.imagine(seats, when)[0], pool.scale
    rating, deviation = scale.rating(found["before"]), scale.deviation(found["variance_before"])
    return asked.with_columns(rating=rating, deviation=deviation)


def standings_of(
    pool: Pool, rows: pl.DataFrame, when: datetime | None, mode: str | None = None
) -> pl.DataFrame:
    """Of each player in these rated rows, in `mode` or else in that of their latest game."""
    has_result = pl.col("outcome").is_not_null() & (pl.col("counts") if "counts" in rows else True)
    players = (
        rows.drop_nulls("player_id")
        .group_by("player_id", maintain_order=True)
        .agg(
            pl.col("is_agent").any(),
            mode=pl.lit(mode) if mode else pl.last("mode"),
            games=pl.col("reading").count(),
            moves=pl.sum("moves"),
            results=has_result.sum(),
            scored=(pl.col("outcome") * pl.col("quit").is_null()).filter(has_result).sum(),
            expected=pl.col("win_probability").filter(has_result).sum(),
        )
    )
    players, margin = beliefs_of(pool, players, when), DEVIATIONS_IN_A_MARGIN * pl.col("deviation")
    return players.with_columns(
        low=pl.col("rating") - margin,
        high=pl.col("rating") + margin,
        tier=np.asarray(tiers_of(pool.scale.cuts, players["rating"].to_numpy()), np.int64),
    )
