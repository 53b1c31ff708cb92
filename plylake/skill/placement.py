"""What a matchmaker needs of an estimate: results taken in, a start in each system, and a flag."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from plylake.skill import reasons
from plylake.skill.calibration import DEVIATIONS_IN_A_MARGIN
from plylake.skill.estimator import STEPS, Estimates
from plylake.skill.model import SkillModel
from plylake.skill.rating_systems import Belief
from plylake.skill.regression import Observed
from plylake.skill.running.history import replayed
from plylake.skill.running.scale import Scale
from plylake.skill.running.seats import KEYS, in_order, readings_of, seats_of
from plylake.skill.running.standings import standings_of
from plylake.skill.scales import SITE_RATING, moments_of
from plylake.support import notices
from plylake.warehouse.schema import Tables
from plylake.warehouse.workspace import Workspace

log = notices.logger(__name__)

LOWEST_RATE, USUAL_RATE, HIGHEST_RATE = 0.001, 0.05, 0.5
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
    mode: str | None = None  # that of their latest game, which the rating is for


def _are_sites(model: SkillModel, seats: pl.DataFrame) -> bool:
    """Whether the ratings that a file states are on the model's scale."""
    if model.about.scale != SITE_RATING or (known := seats.drop_nulls("stated")).is_empty():
        return False
    (mean, spread), stated = moments_of(model.cuts), known["stated"].to_numpy()
    if np.ptp(stated) == 0 and known["player_id"].n_unique() >= FEWEST_ALIKE:
        return False
    if stated.max() <= HIGHEST_RANK < mean - spread:
        return False
    # A site that the model was fitted to may well send a file of its very best players.
    spreads = SPREADS_ON_A_SCALE * (2 if model.is_fitted_to_people else 1)
    return bool(abs(np.median(stated) - mean) <= spreads * spread)


def _has_result() -> pl.Expr:
    return pl.col("score").is_not_null() | pl.col("payoff").is_not_null()


def _standings(scale: Scale, seats: pl.DataFrame) -> pl.DataFrame:
    """Of those who have a result that `counts`, after these games alone."""
    standings = standings_of(*replayed(scale, in_order(seats)), None).filter(pl.col("results") > 0)
    due = seats.drop_nulls("player_id").filter("counts", _has_result())
    if (unused := len(due) - standings["results"].sum()) > 0:
        log.warning(
            f"{unused} of the players' {len(due)} results are not taken in, since their games have "
            "no other side with a result to compare with."
        )
    return standings


def _with_results(workspace: Workspace, estimates: Estimates) -> dict[int, dict[str, Any]]:
    """Standings by `player_id`, from only the steps that the estimates observed."""
    model, tables, steps = estimates.model, estimates.tables, estimates.steps
    if not (seats := seats_of(tables)).select(_has_result().any()).item():
        return {}
    name = STEPS[model.about.unit]
    observed = steps.with_columns(pl.when("wanted").then("player_id"))[tables[name].columns]
    seats = seats.update(readings_of(workspace, model, tables | {name: observed}), KEYS)
    whole = steps.filter("own").group_by(KEYS).agg(counts=pl.col("wanted").all())
    is_placed = pl.col("player_id").is_in(estimates.players["player_id"].implode())
    seats = seats.join(whole.cast(seats[KEYS].schema), KEYS, "left").with_columns(
        counts=(pl.col("counts") & is_placed).fill_null(False),
        anchor=pl.when(_are_sites(model, seats)).then("stated"),
    )
    standings = _standings(Scale.of(model), seats).drop("games", "moves")
    return {row["player_id"]: row for row in standings.to_dicts()}


def check_flag(model: SkillModel, smurf_rate: float, horizons: Iterable[int]) -> None:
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


def told_of(estimates: Estimates, smurf_rate: float) -> list[dict[str, Any]]:
    """Each player's estimate, with its `deviation` and `reasons`."""
    model, players, moves = estimates.model, estimates.players, estimates.moves
    check_flag(model, smurf_rate, players["n_moves"].unique())
    rows, judged = players.drop("features").to_dicts(), {}
    if len(moves):
        told = moves["player_id", *(name for name in reasons.OF_MOVES if name in moves)]
        judged = told.partition_by("player_id", as_dict=True)
    own = (
        x.to_dicts() if (x := judged.get((row["player_id"],))) is not None else [] for row in rows
    )
    return with_reasons(model, Observed.of(players), rows, own)


def with_reasons(
    model: SkillModel,
    observed: Observed,
    rows: list[dict[str, Any]],
    moves: Iterable[Sequence[Mapping[str, Any]]],
) -> list[dict[str, Any]]:
    for row, told, own in zip(rows, reasons.of_features(model, observed), moves, strict=True):
        row["reasons"] = (
            [*told, *reasons.of_moves(model.about.game, own, row["moves"])] if own else told
        )
        row["deviation"] = (row["high"] - row["low"]) / 2 / DEVIATIONS_IN_A_MARGIN
    return rows


def placement_of(row: Mapping[str, Any], scale: Scale, smurf_rate: float) -> Placement:
    """`row` has a `name`, and what `told_of` gives, a standing, or the one over the other."""
    belief, told = Belief(row["rating"], row["deviation"]), row.get("reasons", [])
    if results := row.get("results", 0):
        told = [*told, reasons.of_results(results, row["scored"], row["expected"])]
    margin, prior = DEVIATIONS_IN_A_MARGIN * belief.deviation, belief.stretched(scale.win_odds)
    return Placement(
        player=row["name"],
        games=row["games"],
        moves=row["moves"],
        results=results,
        rating=round(belief.rating, scale.decimals),
        deviation=round(belief.deviation, scale.decimals),
        low=round(belief.rating - margin, scale.decimals),
        high=round(belief.rating + margin, scale.decimals),
        scale=scale.name,
        elo=prior.for_elo(),
        glicko2=prior.for_glicko2(),
        openskill=prior.for_openskill(),
        trueskill=prior.for_trueskill(),
        smurf=row.get("weak_share", 1.0) <= smurf_rate,
        weak_share=row.get("weak_share", 1.0),
        outside=tuple(row.get("outside", ())),
        reasons=tuple(told),
        mode=row.get("mode"),
    )


def rows_of(
    workspace: Workspace, estimates: Estimates, *, results: bool, smurf_rate: float
) -> list[dict[str, Any]]:
    """For `placement_of`. Whoever has a result gets their running rating over these games."""
    standings = _with_results(workspace, estimates) if results else {}
    return [row | standings.get(row["player_id"], {}) for row in told_of(estimates, smurf_rate)]


def rows_by_results(tables: Tables, first_games: int | None) -> list[dict[str, Any]]:
    """For `placement_of`, in a game that has no model."""
    played = pl.int_range(pl.len()).over("player_id")
    seats = in_order(seats_of(tables)).with_columns(counts=played < (first_games or np.inf))
    names = tables["players"]["player_id", "name"].unique("player_id", keep="first")
    return _standings(Scale(), seats).join(names, "player_id", maintain_order="left").to_dicts()
