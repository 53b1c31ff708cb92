"""Which of a source's games are replayed, and by which model, so that no score is in-sample."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

import polars as pl

from plylake.rules.registry import spec_of
from plylake.skill import observations, training
from plylake.skill.careers import careers_in
from plylake.skill.estimator import model_if_any
from plylake.skill.finding import find_model
from plylake.skill.labels import KIND_OF, LATER_RESULTS
from plylake.skill.marts import game_marts, with_evidence
from plylake.skill.model import SkillModel
from plylake.skill.regression import Regressor
from plylake.skill.running.reading import INPUTS, seats_in, with_readings
from plylake.skill.running.scale import Scale
from plylake.skill.running.seats import in_order
from plylake.skill.scoring.forecasts import FEWEST_GAMES, score_forecasts, with_results
from plylake.support.errors import PlylakeError
from plylake.support.periods import Period
from plylake.warehouse.catalog import LakeFiles
from plylake.warehouse.commits import reading
from plylake.warehouse.results import Part
from plylake.warehouse.workspace import Workspace

log = logging.getLogger(__name__)

MOST_SEATS = 250_000  # the latest. The libraries take minutes over more
LEAST_UNSEEN = 0.25  # of the games. If a model has not seen so many, those are replayed


def _within(period: Period) -> pl.Expr:
    day, (since, until) = pl.col("played_at").dt.date(), period
    return (
        (day >= since if since else pl.lit(True)) & (day <= until if until else True)
    ).fill_null(False)


def _latest(seats: pl.DataFrame) -> pl.DataFrame:
    return seats.join(seats[:-MOST_SEATS], "game_id", "anti", maintain_order="left")


def _refitted(workspace: Workspace, model: SkillModel, seats: pl.DataFrame) -> SkillModel | None:
    """With trees that have seen only the games before the later half of these."""
    about, games = model.about, seats.unique("game_id", maintain_order=True)
    middle = games.row(len(games) // 2, named=True)
    until = middle["played_at"] and middle["played_at"].date() - timedelta(1)
    if model.book or (about.labels == LATER_RESULTS and not until):  # the labels would be of those
        return None
    with game_marts(workspace, about.game) as marts:
        kind, limits = KIND_OF.get(about.labels or ""), (observations.MOST_PLAYERS, 1)
        rows = observations.people_to_learn(
            marts, about.ladder, (about.period[0], until), kind, *limits
        )
        rows = rows.filter(
            ~pl.col("last_game_id").is_in(games["game_id"][len(games) // 2 :].implode())
        )
        if not about.columns.keys() <= marts.columns.keys():
            return None
        rows = training.with_enough_people(with_evidence(marts.with_features(rows, about.columns)))
    if rows["rating"].n_unique() < 2 or not (folds := observations.usable_folds(rows)):
        return None
    return replace(model, regressor=Regressor.fit(model.completed(rows), folds), calibration=None)


def _fair(
    workspace: Workspace, model: SkillModel | None, source: str, seats: pl.DataFrame
) -> tuple[SkillModel | None, pl.DataFrame, bool]:
    """The model, the seats to replay, and whether it has seen the earlier half of them."""
    if not (model and model.has_learnt_from_people and model.about.ladder == source):
        return model, _latest(seats), False
    about = model.about
    is_seen = _within((None, about.period[1]))
    if about.on_people and about.last_game is not None and not about.period[1]:
        is_seen = pl.col("source_order") <= about.last_game
    unseen = seats.filter(~is_seen)
    if unseen["game_id"].n_unique() >= max(
        FEWEST_GAMES, LEAST_UNSEEN * seats["game_id"].n_unique()
    ):
        return model, _latest(unseen), False
    if about.publisher:
        return find_model(workspace, about.game, zero_shot=True), _latest(seats), False
    if refitted := _refitted(workspace, model, seats := _latest(seats)):
        return refitted, seats, True
    log.warning(
        f"The model has seen the games in {source}, and cannot be fitted to their earlier half "
        "alone, so they are forecast from results only. `plylake train --until` sets some aside."
    )
    return None, seats, False


def replay_source(
    workspace: Workspace, game: str, source: str, asked: Period, ratings: pl.DataFrame | None
) -> Iterator[Part]:
    """Nothing, unless enough people's games have results. `ratings` are the true ones, if known."""
    with reading(workspace):
        seats = in_order(with_results(seats_in(LakeFiles(workspace, game, source))))
    usual = spec_of(game).scored_periods.get(source)
    if any(asked) or (usual and seats.select(_within(usual).any()).item()):
        seats = seats.filter(_within(asked if any(asked) or not usual else usual))
    if seats["game_id"].n_unique() < FEWEST_GAMES or seats["is_agent"].all():
        return
    model, seats, is_seen = _fair(workspace, model_if_any(workspace, game), source, seats)
    if model:
        try:
            with careers_in(workspace, model, source) as careers:
                seats = with_readings(careers, seats, seats["game_id"].unique(), INPUTS.to_frame())
        except PlylakeError as error:
            log.warning(f"The games in {source} are forecast from results only. {error}")
    scale = Scale.of(model) if seats["reading"].count() else None
    for name, rows in score_forecasts(seats, scale, ratings, is_seen=is_seen):
        n_moves = pl.col("n_moves") if "n_moves" in rows else None
        yield name, rows.with_columns(source=pl.lit(source), unit=pl.lit("game"), n_moves=n_moves)
