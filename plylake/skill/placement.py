"""What a matchmaker needs of an estimate: results taken in, a start in each system, and a flag."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from plylake.skill import reasons
from plylake.skill.calibration import DEVIATIONS_IN_A_MARGIN
from plylake.skill.estimator import Estimates
from plylake.skill.model import SkillModel
from plylake.skill.rating_systems import Belief
from plylake.skill.results import Updated, with_results
from plylake.skill.scales import SITE_RATING, moments_of
from plylake.support import notices

log = notices.logger(__name__)

LOWEST_RATE, USUAL_RATE, HIGHEST_RATE = 0.001, 0.05, 0.5
STATED_DEVIATION = 75.0  # of an opponent whose rating the file gives
SPREADS_ON_A_SCALE = 3  # a file whose ratings lie further from the site's mean has another scale
HIGHEST_RANK = 100  # or percentage
FEWEST_ALIKE = 10  # if so many players all have one rating, it is the one that accounts start with

DEVIATION = (pl.col("high") - pl.col("low")) / 2 / DEVIATIONS_IN_A_MARGIN


@dataclass(frozen=True)
class Placement:
    player: str
    games: int  # that the observed moves came from
    moves: int
    results: int  # games whose results were taken in
    rating: float
    deviation: float
    low: float  # with `high`, a 90% interval
    high: float
    scale: str
    elo: dict[str, float]  # rating, k
    glicko2: dict[str, float]  # rating, rd, volatility
    openskill: dict[str, float]  # mu, sigma
    trueskill: dict[str, float]  # mu, sigma
    smurf: bool
    weak_share: float  # of the weaker half of players, the most whose moves look as strong as these
    outside: tuple[str, ...]
    reasons: tuple[str, ...]


def _are_sites(model: SkillModel, seats: pl.DataFrame) -> bool:
    """Whether the ratings that a file states are on the model's scale."""
    if model.about.scale != SITE_RATING or (rated := seats.drop_nulls("rating")).is_empty():
        return False
    (mean, spread), stated = moments_of(model.cuts), rated["rating"].to_numpy()
    if np.ptp(stated) == 0 and rated["player_id"].n_unique() >= FEWEST_ALIKE:
        return False
    if stated.max() <= HIGHEST_RANK < mean - spread:
        return False
    # A site that the model was fitted to may well send a file of its very best players.
    spreads = SPREADS_ON_A_SCALE * (2 if model.is_fitted_to_people else 1)
    return bool(abs(np.median(stated) - mean) <= spreads * spread)


def _with_results(estimates: Estimates, players: pl.DataFrame) -> Updated | None:
    """`players` have `player_id`, `rating` and `deviation`. None if no game has a result."""
    model, seats = estimates.model, estimates.seats()
    if "payoff" not in seats:
        seats = seats.with_columns(payoff=pl.lit(None, pl.Float64))
    has_result = pl.col("score").is_not_null() | pl.col("payoff").is_not_null()
    if (seats := seats.filter(has_result.any().over("game_id"))).is_empty():
        return None
    if model.about.scale == SITE_RATING:  # which counts wins, where the agents' may count points
        won = ((pl.col("score") - 0.5).sign() + 1) / 2
        is_duel = pl.col("team").n_unique().over("game_id") == 2
        is_whole = (pl.col("score").min() + pl.col("score").max()).over("game_id").is_close(1)
        seats = seats.with_columns(score=pl.when(is_duel, is_whole).then(won).otherwise("score"))
    stated = pl.col("rating") if _are_sites(model, seats) else pl.lit(None, pl.Float64)
    seats = seats.with_columns(stated=stated).drop("rating")
    seats = seats.join(players.with_row_index("number"), "player_id", "left", maintain_order="left")
    # Somebody who has no estimate could be anybody, and with no name is another in every seat.
    stranger = pl.coalesce("player_id", pl.int_range(pl.len())).rank("dense") + len(players)
    mean, spread = moments_of(model.cuts)
    seats = seats.with_columns(
        counts=pl.col("counts").fill_null(False) & pl.col("number").is_not_null(),
        player_id=pl.coalesce("number", stranger).cast(pl.Int64),
        rating=pl.coalesce("stated", "rating", mean),
        deviation=pl.when(pl.col("stated").is_null())
        .then(pl.col("deviation").fill_null(spread))
        .otherwise(STATED_DEVIATION),
    )
    due = seats.filter("counts", has_result)
    rating, deviation = (players[name].to_numpy() for name in ("rating", "deviation"))
    against_self = pl.col("team").n_unique().over("game_id", "player_id") > 1
    seats = seats.filter(~against_self.any().over("game_id"))
    least = float(model.deviation(np.inf))
    updated = with_results(rating, deviation, least, seats)
    if unused := len(due) - updated.games.sum():
        log.warning(
            f"{unused} of the players' {len(due)} results are not taken in, since their games have "
            "no other side with a result to compare with."
        )
    return updated


def _check_flag(model: SkillModel, smurf_rate: float, horizons: pl.Series) -> None:
    game, known = model.about.game, min(model.fit_for(n).n_players for n in horizons)
    if not model.has_seen_people:
        log.warning(
            "Nobody is flagged as a smurf, since the model does not know how your weaker players "
            f"play. Ingest and build some of their games, then run `plylake calibrate {game}`."
        )
    elif known / 2 + 1 < 1 / smurf_rate:
        log.warning(
            f"The flag was set on as few as {known} people, too few to flag anybody at a rate of "
            f"{smurf_rate:g}. More people reach a smaller --moves."
        )


def _reasons(estimates: Estimates, updated: Updated | None) -> list[list[str]]:
    game, told = estimates.model.about.game, reasons.of_features(estimates.model, estimates.players)
    judged = estimates.moves.partition_by("player_id", as_dict=True) if len(estimates.moves) else {}
    for number, row in enumerate(estimates.players.iter_rows(named=True)):
        if (its_moves := judged.get((row["player_id"],))) is not None:
            told[number] += reasons.of_moves(game, its_moves, row["moves"])
        if updated and updated.games[number]:
            scores = updated.scored[number], updated.expected[number]
            change = updated.rating[number] - row["rating"]
            told[number].append(reasons.of_results(updated.games[number], *scores, change))
    return told


def placements_of(estimates: Estimates, *, results: bool, smurf_rate: float) -> list[Placement]:
    model, rows = estimates.model, estimates.players
    _check_flag(model, smurf_rate, rows["n_moves"].unique())
    start = rows.select("player_id", "rating", deviation=DEVIATION)
    updated = _with_results(estimates, start) if results else None
    columns = (updated.rating, updated.deviation) if updated else start[:, 1:].get_columns()
    placements, told = [], _reasons(estimates, updated)
    for number, row in enumerate(rows.iter_rows(named=True)):
        belief = Belief(*(float(each[number]) for each in columns))
        margin = DEVIATIONS_IN_A_MARGIN * belief.deviation
        prior = belief.stretched(model.about.win_odds)
        placements.append(
            Placement(
                player=row["name"],
                games=row["games"],
                moves=row["moves"],
                results=int(updated.games[number]) if updated else 0,
                rating=round(belief.rating, 1),
                deviation=round(belief.deviation, 1),
                low=round(belief.rating - margin, 1),
                high=round(belief.rating + margin, 1),
                scale=model.about.scale,
                elo=prior.for_elo(),
                glicko2=prior.for_glicko2(),
                openskill=prior.for_openskill(),
                trueskill=prior.for_trueskill(),
                smurf=row["weak_share"] <= smurf_rate,
                weak_share=row["weak_share"],
                outside=tuple(row["outside"]),
                reasons=tuple(told[number]),
            )
        )
    return placements
