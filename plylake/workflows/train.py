"""Fit a game's model on a ladder or on rated people, and save it in the workspace."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from plylake.ladders.rating import METHOD
from plylake.rules.registry import spec_of
from plylake.skill import ladder_checks as checks
from plylake.skill import popularity, versions
from plylake.skill.anchoring import shift_to, was_there
from plylake.skill.contest import Sample, objection_to
from plylake.skill.leakage import rehearse
from plylake.skill.model import About, SkillModel
from plylake.skill.observations import (
    agent_observations,
    choose_ladder,
    leads_and_scores,
    own_model,
    with_something_to_read,
)
from plylake.skill.on_people import usable_folds
from plylake.skill.people import (
    SCALES,
    Period,
    are_elo,
    people_observations,
    people_sources,
    with_moves,
)
from plylake.skill.regression import Reader
from plylake.skill.scales import AGENT_ELO, SUPPLIED_RATING, by_results, win_odds
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.names import nearest
from plylake.support.periods import check_dates
from plylake.warehouse.catalog import Connection
from plylake.warehouse.features import FeatureSql, check_marts, feature_columns, with_features
from plylake.warehouse.queries import read_all
from plylake.warehouse.workspace import Home, Workspace

log = logging.getLogger(__name__)

FEWEST_PEOPLE = 50
THINK_TIME = "mean_log_think_time"


@dataclass(frozen=True)
class Trained:
    path: Path
    ladder: str  # or the people's source
    agents: int  # or people
    observations: int
    features: tuple[str, ...]
    unit: str  # what the model reads: "move" or "game"
    scale: str
    reliability: float | None  # split-half, of labels fitted to results; None for supplied ones
    on_people: bool
    promoted: bool  # if not, it is clearly worse than the model that stays


def usual_columns(game: str, columns: dict[str, str]) -> dict[str, str]:
    """Those that a model of agents gets unless it is told."""
    names = spec_of(game).left_out
    return {
        name: home
        for name, home in columns.items()
        if name not in names and home.rpartition(".")[2].strip('"') not in names
    }


def _chosen(available: dict[str, str], names: Sequence[str] | None) -> dict[str, str]:
    for name in names or ():
        if name not in available:
            raise PlylakeError(f"The marts have no feature {name!r}.{nearest(name, available)}")
    return {name: available[name] for name in names} if names else available


def _learnable(rows: pl.DataFrame, source: str) -> pl.DataFrame:
    """The observations, with only the features that have a value in this ladder."""
    values = rows["features"].struct.unnest()
    used = [column.name for column in values if column.null_count() < len(rows)]
    if not used:
        raise PlylakeError(
            f"No feature has a value for the bots in {source!r}. Check `telemetry` and "
            "`not_features` in their mapping, and --features if you gave it."
        )
    rows = with_something_to_read(rows.with_columns(features=values.select(used).to_struct()))
    if (bots := rows["player"].n_unique()) < checks.FEWEST_BOTS:
        raise PlylakeError(
            f"Only {bots} of the bots in {source!r} have both a rating and features. Training "
            f"needs {checks.FEWEST_BOTS}, and works well from about {checks.ENOUGH_BOTS}."
        )
    if rows["rating"].n_unique() == 1:
        raise PlylakeError(
            f"All the bots in {source!r} have the same rating, so there is nothing to learn. "
            "Check the results or the `rating` in their mapping."
        )
    return rows


def scale_of(rows: pl.DataFrame) -> str:
    if "label" in rows:
        return SCALES[rows["label"][0]]
    return AGENT_ELO if rows["rating_method"][0] == METHOD else SUPPLIED_RATING


def _about(
    marts: Connection, game: str, source: str, columns: Mapping[str, str], rows: pl.DataFrame
) -> About:
    """Raises if a feature would differ in an estimate from what it is in the marts."""
    sql = FeatureSql.of(marts, {name: columns[name] for name in rows["features"].struct.fields})
    rehearse(marts, sql, game, source, rows["unit"][0])
    scale = scale_of(rows)
    judge, spread = rows["judge"][0], float(rows["rating"].to_numpy().std())
    features = rows["features"].struct.unnest()
    logged = features.get_columns() if judge is None else []
    # A file may have no think times, whatever the games trained on had.
    timed = features.select(pl.selectors.by_name(THINK_TIME, require_all=False)).drop_nulls()
    return About(
        game=game,
        ladder=source,
        on_people="label" in rows,
        scale=scale,
        is_elo=are_elo(marts, game, source, rows) if "label" in rows else scale == AGENT_ELO,
        judge=judge,
        columns=sql.columns,
        steps=sql.steps,
        unit=rows["unit"][0],
        decimals=1 if scale == AGENT_ELO else max(1, 2 - math.floor(math.log10(spread))),
        typical={
            each.name: np.median(each.to_numpy())
            for each in (*logged, *timed)
            if not each.has_nulls()
        },
        ranges={
            each.name: (np.nanmin(each.to_numpy()), np.nanmax(each.to_numpy())) for each in logged
        },
        last_game=rows["source_order"].to_numpy().max(),
    )


def agents_to_learn(
    marts: Connection, game: str, source: str, columns: Mapping[str, str]
) -> pl.DataFrame:
    return _learnable(agent_observations(marts, game, source, columns), source)


def fit_on_agents(
    marts: Connection, game: str, source: str, columns: Mapping[str, str], rows: pl.DataFrame
) -> SkillModel:
    about = _about(marts, game, source, columns, rows)
    results = leads_and_scores(marts, game, source, of_agents=True)
    if about.scale == AGENT_ELO:
        about.win_odds = win_odds(*results)
    else:  # a bot's label may be any setting, so a likely spread is not enough
        about.is_elo = bool(by_results(rows["rating"].to_numpy(), *results))
    checks.warn_of_few_bots(rows["player_id"].n_unique())
    checks.warn_of_giveaways(marts, game, source, list(about.columns))
    return SkillModel(about, Reader.fit(rows))


def _trainable(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.filter(pl.col("n_whole_games").is_null())
    return rows.filter(pl.col("player").n_unique().over("n_moves") >= FEWEST_PEOPLE)


def fit_on_people(
    marts: Connection, game: str, source: str, columns: Mapping[str, str], rows: pl.DataFrame
) -> SkillModel:
    rows = _trainable(rows)
    if rows["rating"].n_unique() < 2 or not (folds := usable_folds(rows)):
        raise PlylakeError(
            f"Training on people needs {FEWEST_PEOPLE} with different ratings and judged moves, "
            f"and {source!r} has fewer. `plylake calibrate {game}` needs only ten."
        )
    values = rows["features"].struct.unnest()
    used = [name for name in columns if values[name].count()]
    rows = rows.with_columns(features=values[used].to_struct())
    about, book = _about(marts, game, source, columns, rows), None
    rows, moves = with_moves(marts, game, source, rows)
    if moves is not None:
        book, own = popularity.learn(moves, rows)
        rows = popularity.with_popularity(rows, own)
    return SkillModel(about, Reader.fit(rows, folds), book=book)


Fitted = tuple[SkillModel, pl.DataFrame, float | None]  # with its rows and its labels' reliability


def _shift(marts: Connection, old: SkillModel | None, source: str, rows: pl.DataFrame) -> float:
    """That keeps the ratings of a ladder's agents where they were, when others have joined it."""
    if old is None or (old.source, old.about.scale) != (source, AGENT_ELO):
        return 0.0
    about, rows = old.about, rows.with_columns(was_there=was_there(old, source))
    can_read = (about.judge, about.unit) == (rows["judge"][0], rows["unit"][0]) and (
        about.columns.items() <= feature_columns(marts, about.game).items()
    )
    if rows["was_there"].all() or not can_read:
        return about.shift if scale_of(rows) == AGENT_ELO else 0.0
    return shift_to(old, Sample(with_features(marts, about.columns, rows)))


def _on_agents(
    workspace: Workspace,
    marts: Connection,
    game: str,
    ladder: str | None,
    features: Sequence[str] | None,
    *,
    afresh: bool,
) -> Fitted:
    source = choose_ladder(workspace, marts, game, ladder)
    columns = _chosen(feature_columns(marts, game), features)
    if not features:
        columns = usual_columns(game, columns)
    rows = agents_to_learn(marts, game, source, columns)
    shift = 0.0 if afresh else _shift(marts, own_model(workspace, game), source, rows)
    rows = rows.with_columns(pl.col("rating") + shift)
    model = fit_on_agents(marts, game, source, columns, rows)
    model.about.shift = shift
    reliability = checks.label_reliability(marts, game, source, rows["player_id"].unique())
    return model, rows, reliability


def _on_people(
    marts: Connection, game: str, source: str, features: Sequence[str] | None, period: Period
) -> Fitted:
    people_sources(marts, game, source)
    columns = _chosen(feature_columns(marts, game), features)
    rows = _trainable(people_observations(marts, game, source, columns, period))
    return fit_on_people(marts, game, source, columns, rows), rows, None


def train(
    game: str,
    *,
    ladder: str | None = None,
    people: str | None = None,
    since: date | None = None,
    until: date | None = None,
    features: Sequence[str] | None = None,
    force: bool = False,
    home: Home = None,
) -> Trained:
    """Fit the rating, its interval and the tiers on agents alone, or on the source `people`.

    Unless told, it uses the ladder that it used before, else the largest, and every column of the
    dbt models tagged `features`. People also bring their opening popularity, and the dates choose
    among their games. A model that is clearly worse than the present one needs `force` to serve.
    """
    check_dates(since, until)
    if people is not None and ladder is not None:
        raise PlylakeError("Choose --ladder or --people, not both.")
    if people is None and (since or until):
        raise PlylakeError("A ladder's games have no dates. --since and --until need --people.")
    workspace = Workspace.open(home)
    with (
        versions.changing(workspace, game),
        read_all(workspace) as marts,
        progress.task("Training LightGBM"),
    ):
        check_marts(marts)
        if people is None:
            model, rows, reliability = _on_agents(
                workspace, marts, game, ladder, features, afresh=force
            )
        else:
            model, rows, reliability = _on_people(marts, game, people, features, (since, until))
        objection = None if force else objection_to(workspace, marts, model, rows)
        path = versions.install_unless(objection, workspace, model, versions.TRAINED)
    if path == workspace.model(game) and workspace.site_model(game).exists():
        log.warning(
            "Estimates still come from the site's model. To use this one, run `plylake calibrate "
            "%s` again, or with --clear.",
            game,
        )
    return Trained(
        path=path,
        ladder=model.about.ladder,
        agents=rows["player_id"].n_unique(),
        observations=len(rows),
        features=(*model.about.columns, *(popularity.FEATURES if model.book else ())),
        unit=model.about.unit,
        scale=model.about.scale,
        reliability=reliability,
        on_people=model.about.on_people,
        promoted=objection is None,
    )
