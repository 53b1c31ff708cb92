"""Generated leagues whose true skills are known, as the seats that a running rating takes."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

from plylake.skill.running.history import replayed
from plylake.skill.running.scale import Scale
from plylake.skill.running.seats import SEATS, in_order
from plylake.skill.running.standings import beliefs_of

POINTS = 400 / np.log(10)  # for a logit
SPREAD = 300
READ = Scale(name="read", spread=SPREAD, style=0.3)


def skills(count, seed=0):
    return np.random.default_rng(seed).normal(1500, SPREAD, count)


def league(truth, games, sizes=(1, 1), *, seed=0, bonus=0, luck=None, lineups=None, **columns):
    """Sides of these sizes finish in the order of their mean skill plus Gumbel noise, as in Elo.

    `bonus` is each side's, in logits. With `luck`, a seat is read as its skill plus a lasting style
    and noise of so many spreads. Players' ids are their places in `truth`.
    """
    rng, seats, sides = np.random.default_rng(seed), sum(sizes), len(sizes)
    if lineups is None:
        lineups = np.array([rng.choice(len(truth), seats, replace=False) for _ in range(games)])
    team, skill = np.arange(sides).repeat(sizes), truth[lineups]
    means = np.column_stack([skill[:, team == each].mean(axis=1) for each in range(sides)])
    places = (means / POINTS + bonus + rng.gumbel(size=means.shape)).argsort().argsort()
    rows = pl.DataFrame(
        {
            "source_order": np.arange(games).repeat(seats),
            "seat": np.tile(np.arange(seats), games),
            "team": np.tile(team, games),
            "player_id": lineups.ravel(),
            "score": places[:, team].ravel() / (sides - 1),
        }
    ).with_columns(game_id="source_order", is_agent=False, **columns)
    if luck:
        style = np.random.default_rng(99).normal(0, READ.style * SPREAD, len(truth))
        reading = skill + style[lineups] + rng.normal(0, luck * SPREAD, skill.shape)
        rows = rows.with_columns(reading=reading.ravel(), luck=(luck * SPREAD) ** 2)
        rows = rows.with_columns(reader=pl.lit("one"), moves=1)
    return pl.concat([SEATS.to_frame(), rows], how="diagonal_relaxed").cast(SEATS)


def joined(*leagues, mixed=False):
    """One after another, or shuffled together."""
    parts = [x.with_columns(pl.col("game_id") + 10**7 * n) for n, x in enumerate(leagues)]
    key = pl.col("game_id").hash(0) if mixed else pl.col("game_id")
    rows = pl.concat(parts).with_columns(source_order=key.rank("dense").cast(pl.Int64))
    return in_order(rows)


def dated(seats, hours=1):
    return seats.with_columns(
        played_at=pl.lit(datetime(2020, 1, 1)) + pl.col("source_order") * timedelta(hours=hours)
    )


def rate(seats):
    return replayed(READ if seats["reading"].count() else Scale(), seats)


def ratings(pool, count, mode=None):
    asked = pl.DataFrame({"player_id": range(count)}).with_columns(mode=pl.lit(mode, pl.String))
    return tuple(each.to_numpy() for each in beliefs_of(pool, asked, None)["rating", "deviation"])


def worst_tenth(rows, fewest=500):
    """The largest gap between forecasts and scores, among tenths with so many games."""
    tenths = rows.group_by((pl.col("win_probability") * 10).floor().alias("tenth")).agg(
        gap=(pl.col("outcome") - pl.col("win_probability")).mean().abs(),
        games=pl.col("game_id").n_unique(),
    )
    return tenths.filter(pl.col("games") >= fewest)["gap"].max()
