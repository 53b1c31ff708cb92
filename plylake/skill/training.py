"""Fitting a model: trees on agents or on people, or a calibration over the agents' trees."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from plylake.judges.finding import name_of
from plylake.rules.registry import spec_of
from plylake.skill import calibration, ladder_checks, observations, regression, scales
from plylake.skill.calibration import FEWEST_RATED, FEWEST_UNRATED, Calibration
from plylake.skill.finding import find_model
from plylake.skill.labels import ESTIMATED, teacher_of
from plylake.skill.leakage import check_leakage
from plylake.skill.marts import GameMarts, has_features, with_evidence
from plylake.skill.model import About, SkillModel
from plylake.skill.observations import FOR_FITTING
from plylake.skill.regression import Regressor, by_horizon, features_of, only_features
from plylake.support.errors import PlylakeError
from plylake.support.periods import ALWAYS, Period
from plylake.warehouse.features import FeatureSql

log = logging.getLogger(__name__)

FEWEST_PEOPLE = 50
THINK_TIME = "mean_log_think_time"


def usual_features(marts: GameMarts) -> list[str]:
    """Those that a model of agents gets unless it is told."""
    left_out = spec_of(marts.game).left_out
    return [
        name
        for name, relation in marts.columns.items()
        if name not in left_out and relation.rpartition(".")[2].strip('"') not in left_out
    ]


def _decimals(spread: float) -> int:
    return max(1, 2 - math.floor(math.log10(spread or 1)))


def _about(marts: GameMarts, rows: pl.DataFrame) -> About:
    """Raises if a feature would differ in an estimate from what it is in the marts."""
    source, unit, judge = rows["source", "unit", "judge"].row(0)
    features, scale, on_people = (
        features_of(rows),
        observations.scale_of(marts, rows),
        "label" in rows,
    )
    sql = FeatureSql.of(marts.connection, {name: marts.columns[name] for name in features.columns})
    check_leakage(marts, sql, source)
    logged = features.get_columns() if judge is None else []
    # A file may have no think times, whatever the games trained on had.
    timed = features.select(pl.selectors.by_name(THINK_TIME, require_all=False)).drop_nulls()
    return About(
        game=marts.game,
        ladder=source,
        on_people=on_people,
        labels=rows["label"][0] if on_people else None,
        scale=scale,
        is_elo=observations.are_elo(marts, rows) if on_people else scale == scales.AGENT_ELO,
        judge=judge,
        columns=sql.columns,
        steps=sql.steps,
        unit=unit,
        decimals=1 if scale == scales.AGENT_ELO else _decimals(rows["rating"].to_numpy().std()),
        typical={x.name: np.median(x.to_numpy()) for x in (*logged, *timed) if not x.has_nulls()},
        ranges={x.name: (np.nanmin(x.to_numpy()), np.nanmax(x.to_numpy())) for x in logged},
        last_game=rows["source_order"].to_numpy().max(),
    )


def agents_to_learn(marts: GameMarts, ladder: str, features: Sequence[str] | None) -> pl.DataFrame:
    """Their observations, with only the features that have a value in this ladder."""
    rows = marts.with_features(
        observations.agents_in(marts, ladder), features or usual_features(marts)
    )
    if not (known := observations.known_features(rows)):
        raise PlylakeError(
            f"No feature has a value for the bots in {ladder!r}. Check `telemetry` and "
            "`not_features` in their mapping, and --features if you gave it."
        )
    ladder_checks.check_bots(rows := with_evidence(only_features(rows, known)), ladder)
    return rows


def fit_on_agents(marts: GameMarts, rows: pl.DataFrame) -> SkillModel:
    about = _about(marts, rows)
    results = marts.leads_and_scores(about.ladder, of_agents=True)
    if about.scale == scales.AGENT_ELO:
        about.win_odds = scales.win_odds(*results)
    else:  # a bot's label may be any setting, so a likely spread is not enough
        about.is_elo = bool(scales.by_results(rows["rating"].to_numpy(), *results))
    ladder_checks.warn_of_weaknesses(marts, rows)
    return SkillModel(about, Regressor.fit(rows))


def with_enough_people(rows: pl.DataFrame, fewest: int | None = None) -> pl.DataFrame:
    """The horizons that enough people reach, by default to train trees on."""
    is_enough = pl.col("player").n_unique().over("n_moves") >= (fewest or FEWEST_PEOPLE)
    return rows.filter(FOR_FITTING).filter(is_enough)


def fit_on_people(marts: GameMarts, source: str, rows: pl.DataFrame) -> SkillModel:
    rows = with_enough_people(rows)
    if rows["rating"].n_unique() < 2 or not (folds := observations.usable_folds(rows)):
        raise PlylakeError(
            f"Training on people needs {FEWEST_PEOPLE} with different ratings and judged moves, "
            f"and {source!r} has fewer. `plylake calibrate {marts.game}` needs only ten."
        )
    about = _about(marts, rows := only_features(rows, observations.known_features(rows)))
    if about.labels == ESTIMATED:
        about.win_odds = teacher_of(marts).about.win_odds
    return SkillModel(about, Regressor.fit(rows, folds))


def unseen_days(model: SkillModel, source: str, period: Period = ALWAYS) -> Period:
    """A shipped policy flatters the games that it learnt from, so no calibration may use those."""
    (since, until), (_, last) = period, model.about.period
    if model.about.publisher and source == model.about.ladder and last:
        since = max(since or last, last + timedelta(days=1))
    return since, until


def model_to_calibrate(
    marts: GameMarts, source: str | None, period: Period, judge: str | None, *, zero_shot: bool
) -> SkillModel:
    """The one that would serve but for the site's, unless it has seen all the site's games."""
    assert marts.workspace
    find = partial(find_model, marts.workspace, marts.game, judge or name_of(marts.judge))
    model = find(zero_shot=zero_shot)
    for site in marts.sites(source):
        days = unseen_days(model, site, period)
        if days != period and observations.starts_in(marts, site, days).is_empty():
            log.warning("The shipped model learnt from these games, so the agents' stands in.")
            return find(zero_shot=True)
    return model


def site_to_calibrate(marts: GameMarts, model: SkillModel, source: str | None) -> str | None:
    """The source of the people to calibrate the model on, if the marts have any."""
    if not (sites := marts.sites(source)):
        return None
    if len(sites) > 1:
        raise PlylakeError(f"Choose a site with --source: {', '.join(sites)}.")
    if (judge := name_of(model.about.judge)) != name_of(marts.judge):
        raise PlylakeError(f"The marts are by another judge. Run `plylake build --judge {judge}`.")
    return sites[0]


def people_of_site(
    marts: GameMarts, model: SkillModel, site: str, period: Period, *, rated: bool
) -> pl.DataFrame:
    marts.check_fits(model)
    people = observations.people_in(marts, site, unseen_days(model, site, period), labelled=rated)
    if model.policy is None or people.is_empty():
        return people
    if (people := people.filter(has_features(only_features(people, marts.learnt)))).is_empty():
        raise PlylakeError(
            f"The model's policy learnt from all these games, and would flatter them. Run `plylake "
            f"train {marts.game}`, or calibrate on later games."
        )
    return people


def _scored(model: SkillModel, people: pl.DataFrame | None, fewest: int) -> list[pl.DataFrame]:
    """With their raw scores, at each horizon that enough of them reach."""
    if people is None or (people := people.filter(FOR_FITTING)).is_empty():
        return []
    return by_horizon(with_enough_people(observations.with_raw_scores(model, people), fewest))


def _calibrated(
    model: SkillModel, fitted: Calibration, horizons: list[pl.DataFrame], **changes: Any
) -> SkillModel:
    """The model with these lines, which were fitted on `horizons` if there are any."""
    for line, rows in zip(fitted.lines, horizons, strict=False):
        line.deciles = regression.deciles_of(regression.evened_out(rows))
    changes |= {"base": model.version, "decimals": _decimals(fitted.lines[0].margin), "win_odds": 1}
    return replace(model, about=model.about.model_copy(update=changes), calibration=fitted)


def fit_to_ratings(marts: GameMarts, model: SkillModel, people: pl.DataFrame | None) -> SkillModel:
    if not (horizons := _scored(model, people, FEWEST_RATED)):
        raise PlylakeError(
            f"Calibrating needs {FEWEST_RATED} rated people with judged moves, who are not all "
            "rated alike. Ingest and build more, or give the site's --mean and --spread."
        )
    first, lines = horizons[0], list(map(calibration.by_ratings, horizons))
    source, cuts = first["source"][0], scales.cuts_of(first)
    return _calibrated(
        model,
        Calibration(source=source, is_rated=True, lines=lines, cuts=cuts),
        horizons,
        scale=observations.scale_of(marts, first),
        labels=first["label"][0],
        is_elo=observations.are_elo(marts, first),
        last_game=first["source_order"].max(),
        holds_out=False,
        shift=0,
    )


def fit_to_moments(
    model: SkillModel, people: pl.DataFrame | None, mean: float, spread: float
) -> SkillModel:
    if horizons := _scored(model, people, FEWEST_UNRATED):
        lines = calibration.by_populations(horizons, model.regressor, mean, spread)
    else:
        log.warning(
            f"The marts have fewer than {FEWEST_UNRATED} people of {model.about.game}, so those "
            "that the model learnt from stand in for them, and the intervals are wide. Calibrate "
            "again once some have played."
        )
        lines = [calibration.by_ladder(each, mean, spread) for each in model.regressor.horizons]
    source, cuts = horizons[0]["source"][0] if horizons else None, scales.normal_cuts(mean, spread)
    fitted = Calibration(source=source, is_rated=False, lines=lines, cuts=cuts)
    is_elo = scales.could_be_elo(mean, spread)
    return _calibrated(model, fitted, horizons, scale=scales.SITE_RATING, is_elo=is_elo)
