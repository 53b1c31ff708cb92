"""Fit the serving model again on today's marts, and promote it if it is no worse."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from plylake.judges.finding import name_of
from plylake.skill import calibration, versions
from plylake.skill.anchoring import shift_to, was_there
from plylake.skill.contest import Contest, Sample, on_labels, too_few_agents
from plylake.skill.finding import find_model
from plylake.skill.model import SkillModel, version_of
from plylake.skill.observations import choose_ladder, ladders
from plylake.skill.people import check_model_fits, people_observations, people_sources, with_moves
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.warehouse.catalog import Connection
from plylake.warehouse.features import check_marts, feature_columns
from plylake.warehouse.queries import read_all
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.calibrate import by_budget, to_ratings
from plylake.workflows.train import (
    agents_to_learn,
    fit_on_agents,
    fit_on_people,
    scale_of,
    usual_columns,
)

log = logging.getLogger(__name__)

# Whoever's id this divides is held out of every refit, so that no two disagree about who is.
HELD_OUT_ONE_IN = 5
FEWEST_HELD_OUT, ENOUGH_UNSEEN = 5, 10

UNCHANGED = "unchanged"


@dataclass(frozen=True)
class Refitted:
    outcome: str  # promoted, refused or unchanged
    version: str  # of the new model
    previous: str | None  # of the one that was serving
    players: int  # held out
    error: float  # the mean absolute error on them
    previous_error: float | None
    shift: float  # added to the labels, to keep the scale where it was


@dataclass(frozen=True)
class _Job:
    source: str
    rows: pl.DataFrame  # labelled observations, with all the features of both models
    fit: Callable[[pl.DataFrame], SkillModel]
    moves: pl.DataFrame | None = None  # for opening popularity


def _of_agents(
    workspace: Workspace, marts: Connection, game: str, live: SkillModel | None, ladder: str | None
) -> _Job:
    if live and not ladder and live.about.ladder in ladders(marts, game):
        ladder = live.about.ladder
    source = choose_ladder(workspace, marts, game, ladder)
    columns = feature_columns(marts, game)
    if live:
        check_model_fits(marts, live, columns)
    columns = live.about.columns if live else usual_columns(game, columns)
    fit = partial(fit_on_agents, marts, game, source, columns)
    return _Job(source, agents_to_learn(marts, game, source, columns), fit)


def _as_it_would_serve(model: SkillModel, live: SkillModel | None) -> SkillModel:
    """A calibration with no ratings stays as it is, over the new model of agents."""
    if live is None or live.calibration is None or live.is_fitted_to_people:
        return model
    kept = live.about.model_dump(include={"scale", "is_elo", "win_odds", "decimals"})
    about = model.about.model_copy(update=kept | {"base": version_of(model.to_bytes())})
    return replace(model, about=about, calibration=live.calibration)


def _of_people(workspace: Workspace, marts: Connection, live: SkillModel) -> _Job:
    game, source, columns = (
        live.about.game,
        live.source,
        feature_columns(marts, live.about.game),
    )
    people_sources(marts, game, source)
    check_model_fits(marts, live, columns)
    rows = people_observations(marts, game, source, columns).filter(
        pl.col("n_whole_games").is_null()
    )
    if live.about.on_people:
        fit = partial(fit_on_people, marts, game, source, live.about.columns)
        if live.book is None or rows.is_empty():
            return _Job(source, rows, fit)
        placed, moves = with_moves(marts, game, source, rows)
        return _Job(source, placed, lambda rows: fit(rows.drop("move_row")), moves)
    agents = find_model(workspace, game, name_of(live.about.judge))
    check_model_fits(marts, agents, columns)

    def fit_lines(rows: pl.DataFrame) -> SkillModel:
        if not (budgets := by_budget(agents, rows, source, calibration.FEWEST_RATED)):
            raise PlylakeError(f"Too few rated people in {source!r} are left to calibrate on.")
        return to_ratings(marts, agents, source, budgets)

    return _Job(source, rows, fit_lines)


def _split(job: _Job, live: SkillModel | None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows to train on, and those to compare the two models on."""
    rows = job.rows.with_columns(was_there=was_there(live, job.source))
    is_held = pl.col("player_id") % HELD_OUT_ONE_IN == 0
    training, test = rows.filter(~is_held), rows.filter(is_held)
    if "present" in rows:  # opponents' ratings go together, so a held-out player's games leave too
        met = pl.col("present").list.eval(pl.element() % HELD_OUT_ONE_IN == 0).list.any()
        training = training.filter(~met)
    if (held := test["player_id"].n_unique()) < FEWEST_HELD_OUT or training.is_empty():
        raise PlylakeError(
            f"A refit holds one in {HELD_OUT_ONE_IN} of the rated players in {job.source!r} out, "
            f"and needs {FEWEST_HELD_OUT} of those and others to train on. It has {held}."
        )
    if live and not live.about.holds_out and test["was_there"].any():
        if (unseen := test.filter(~pl.col("was_there")))["player_id"].n_unique() >= ENOUGH_UNSEEN:
            return training, unseen
        log.warning(
            "The serving model may have been fitted on the held-out players, which favours it. "
            "`plylake refit --force` promotes one that was not."
        )
    return training, test


def _check_scale(live: SkillModel, rows: pl.DataFrame) -> None:
    is_relative = live.calibration and not live.calibration.is_rated
    if not is_relative and (scale := scale_of(rows)) != live.about.scale:
        raise PlylakeError(
            f"The labels are now on the scale {scale}, and the model on {live.about.scale}. "
            "Run `plylake train` or `plylake calibrate` to change the scale."
        )


def _trial(
    workspace: Workspace, game: str, live: SkillModel | None, ladder: str | None
) -> tuple[SkillModel, int, float, float | None, str | None]:
    """The new model; how many were held out, and each model's error on them; any objection."""
    with read_all(workspace) as marts, progress.task("Refitting"):
        check_marts(marts)
        if not (live and live.is_fitted_to_people):
            job = _of_agents(workspace, marts, game, live, ladder)
        elif ladder:
            raise PlylakeError("The serving model is fitted to people, so --ladder plays no part.")
        else:
            job = _of_people(workspace, marts, live)
        training, test = _split(job, live)
        if live:
            _check_scale(live, training)
        shift = shift_to(live, Sample(training, job.moves)) if live else 0.0
        training, test = (each.with_columns(pl.col("rating") + shift) for each in (training, test))
        model = job.fit(training)
        changes = {"holds_out": True, "shift": shift, "last_game": job.rows["source_order"].max()}
        model, objection = replace(model, about=model.about.model_copy(update=changes)), None
        if live and live.source != job.source:
            objection = Contest(marts, on_labels(live), model).on_the_old_players()
        objection = objection or (too_few_agents(on_labels(live), model) if live else None)
    held = Sample(test, job.moves)
    errors = held.error(model), held.error(live) if live else None
    return model, test["player_id"].n_unique(), *errors, objection


def refit(
    game: str, *, ladder: str | None = None, force: bool = False, home: Home = None
) -> Refitted:
    """Make the serving model again, in the way that it was made, without a fifth of the players.

    It is promoted if its error on those players is no larger, or with `force` in any case.
    """
    workspace = Workspace.open(home)
    with versions.changing(workspace, game):
        previous = versions.serving_version(workspace, game)
        live = find_model(workspace, game, for_site=True) if previous else None
        fitted, players, error, to_beat, objection = _trial(workspace, game, live, ladder)
        model = _as_it_would_serve(fitted, live)
        version, history = version_of(model.to_bytes()), versions.history_of(workspace, game)
        was_undone = any(x.event == versions.ROLLED_BACK and x.previous == version for x in history)
        scores = (players, error) if to_beat is None else (players, error, to_beat)
        if version == previous:
            outcome = UNCHANGED
        elif force or (not (was_undone or objection) and (to_beat is None or error <= to_beat)):
            if fitted is not model:  # for a later calibration to start from
                versions.install(workspace, fitted, versions.UNDERNEATH)
            versions.install(workspace, model, outcome := versions.PROMOTED, *scores)
        else:
            if was_undone:
                log.warning("This very model, %s, was rolled back before.", version)
            elif objection:
                log.warning("The new model does not replace the present one: %s.", objection)
            versions.note(workspace, game, outcome := versions.REFUSED, version, previous, *scores)
    return Refitted(outcome, version, previous, players, error, to_beat, model.about.shift)
