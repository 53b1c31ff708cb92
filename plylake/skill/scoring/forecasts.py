"""How well running ratings forecast a source's games, beside Elo, Glicko-2 and OpenSkill.

Every system starts with nobody rated, and forecasts each game from the earlier ones.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from plylake.skill.running.history import replayed
from plylake.skill.running.scale import Scale
from plylake.skill.running.seats import READINGS
from plylake.skill.scoring.launch import score_launch
from plylake.skill.scoring.ranking import log_losses
from plylake.skill.scoring.systems import SYSTEMS, Game, replay, tuned
from plylake.support import progress
from plylake.warehouse.results import Part

OWN, OWN_BY_RESULTS = "plylake", "plylake_results"
FEWEST_GAMES = 50
MOST_SEATS_TO_TUNE = 40_000

_FEWEST, _MOST = pl.col("fewest"), pl.col("most")  # earlier games, among a game's players
BANDS = {
    "all": pl.lit(True),
    "all 1-10": (_FEWEST >= 1) & (_MOST <= 10),
    "0": _FEWEST == 0,
    "1-2": _FEWEST.is_between(1, 2),
    "3-9": _FEWEST.is_between(3, 9),
    "10-29": _FEWEST.is_between(10, 29),
    "30+": _FEWEST >= 30,
}


def with_results(seats: pl.DataFrame) -> pl.DataFrame:
    """The games in which every side has a result, and nobody meets themselves."""
    result = pl.coalesce("score", "payoff").count().over("game_id", "team") > 0
    on_two_sides = pl.col("team").n_unique().over("game_id", "player_id") > 1
    seats = seats.with_columns(is_sound=result & (pl.col("player_id").is_null() | ~on_two_sides))
    is_match = pl.col("is_sound").all() & (pl.col("team").n_unique() > 1)
    return seats.filter(is_match.over("game_id")).drop("is_sound")


def _sides(rows: pl.DataFrame) -> pl.DataFrame:
    """Of rated rows. Each game has a `weight` of 1 in all."""
    stranger = pl.int_range(pl.len())
    rows = rows.with_columns(key=pl.coalesce("player_id", stranger)).with_columns(
        earlier=pl.int_range(pl.len()).over("key"),
        day=(pl.col("played_at") - pl.min("played_at")).dt.total_seconds().fill_null(0) / 86_400,
    )
    sides = rows.group_by("game_no", "team", maintain_order=True).agg(
        "key", pl.first("day", "outcome"), fewest=pl.min("earlier"), most=pl.max("earlier")
    )
    return sides.with_columns(
        pl.min("fewest").over("game_no"),
        pl.max("most").over("game_no"),
        pl.col("outcome").fill_null(0.5),
        size=pl.col("key").list.len(),
        weight=1 / pl.len().over("game_no"),
        chance=pl.mean("outcome").over("game_no"),  # what a side would get by lot
        is_later=pl.col("game_no") > pl.max("game_no") // 2,
    )


def _games(sides: pl.DataFrame) -> list[Game]:
    games = sides.group_by("game_no", maintain_order=True).agg(pl.first("day"), "key", "outcome")
    return list(map(Game._make, games.drop("game_no").iter_rows()))


def _scores(sides: pl.DataFrame, halves: list[str]) -> Iterator[dict[str, Any]]:
    """`sides` have a `forecast`. A draw, and an even forecast, are half right."""
    sides = sides.with_columns(
        loss=log_losses(*(x.to_numpy() for x in sides["forecast", "outcome"]))
    )
    agrees = (
        (pl.col("forecast") - pl.col("chance")).round(9) * (pl.col("outcome") - pl.col("chance"))
    ).sign()
    for half in halves:
        for band, is_in in BANDS.items():
            if len(own := sides.filter(is_in, pl.col("is_later") | (half == "both"))):
                total = pl.sum("weight")
                yield {"half": half, "player_games": band} | own.select(
                    n_games=pl.col("game_no").n_unique(),
                    log_loss=pl.col("loss").dot("weight") / total,
                    accuracy=((agrees + 1) / 2).dot("weight") / total,
                ).row(0, named=True)


def _calibration(sides: pl.DataFrame) -> pl.DataFrame:
    tenths = sides.group_by(tenth=(pl.col("forecast") * 10).cast(pl.Int64).clip(0, 9) + 1)
    means = {"forecast": pl.mean("forecast"), "score": pl.mean("outcome")}
    return tenths.agg(n_games=pl.col("game_no").n_unique(), **means).sort("tenth")


def _by_library(
    method: str, sides: pl.DataFrame, games: list[Game]
) -> tuple[Mapping[str, float], np.ndarray, np.ndarray]:
    """Its settings, tuned on the earlier half, then each side's forecast and each seat's rating."""
    is_within = (pl.col("size").cum_sum() <= MOST_SEATS_TO_TUNE).all().over("game_no")
    earlier = sides.filter(~pl.col("is_later") & is_within)
    scores, weights = (each.to_numpy() for each in earlier["outcome", "weight"])
    first, kind = games[: earlier["game_no"].n_unique()], SYSTEMS[method]
    settings = tuned(kind, first, lambda found: weights @ log_losses(found, scores) / len(first))
    return settings, *replay(kind(**settings), games)


def score_forecasts(
    seats: pl.DataFrame, scale: Scale | None, ratings: pl.DataFrame | None, *, is_seen: bool = False
) -> Iterator[Part]:
    """`seats` are `with_results` and in order. They have readings on `scale`, if there is one.

    `ratings` are the true ones. If the model `is_seen` the earlier half, only the later is scored.
    """
    unread = seats.with_columns(pl.lit(None, kind).alias(name) for name, kind in READINGS.items())
    plain = Scale(name=scale.name) if scale else Scale()  # the name says what counts as a win
    own = {OWN: replayed(scale, seats)} if scale else {}
    own[OWN_BY_RESULTS] = replayed(plain, unread)
    rows = own[OWN_BY_RESULTS][1]
    sides = _sides(rows)
    games, firsts = _games(sides), np.r_[0, sides["size"].cum_sum()[:-1]]
    runs = {
        name: (pool.settings, each["win_probability"].to_numpy()[firsts], each["rating"].to_numpy())
        for name, (pool, each) in own.items()
    }
    with progress.task("Tuning Elo, Glicko-2 and OpenSkill", len(SYSTEMS)) as advance:
        for method in SYSTEMS:
            runs[method] = _by_library(method, sides, games)
            advance(1)
    for method, (settings, forecasts, _) in runs.items():
        forecast, named = sides.with_columns(forecast=forecasts), {"method": pl.lit(method)}
        scores = pl.DataFrame(_scores(forecast, ["later"] if is_seen else ["both", "later"]))
        text = json.dumps({name: float(f"{value:.3g}") for name, value in settings.items()})
        yield "forecasts", scores.with_columns(**named, settings=pl.lit(text))
        tenths = _calibration(forecast.filter(pl.col("is_later") | (not is_seen)))
        yield "calibration", tenths.with_columns(**named)
    if ratings is None or scale is None or is_seen:
        return

    def of_seats(forecasts: np.ndarray, running: np.ndarray) -> pl.DataFrame:
        forecast = forecasts.repeat(sides["size"].to_numpy())
        return rows["player_id", "outcome"].with_columns(forecast=forecast, rating=running)

    _, read = replayed(scale, seats.with_columns(counts=False))
    launches = {name: of_seats(*each[1:]) for name, each in runs.items()}
    others = {"reading": read.rename({"win_probability": "forecast"}), "both": launches.pop(OWN)}
    if found := list(score_launch(list(launches.values()), others, ratings)):
        yield "launch", pl.DataFrame(found, infer_schema_length=None)
