"""Put a model's estimates on a site's own scale, and save that as the site's model."""

import logging
import math
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from plylake.judges.finding import check_choice, name_of
from plylake.skill import calibration, versions
from plylake.skill.calibration import FEWEST_RATED, FEWEST_UNRATED, Calibration
from plylake.skill.contest import objection_to
from plylake.skill.drift import deciles_of
from plylake.skill.finding import find_model
from plylake.skill.model import SkillModel
from plylake.skill.people import (
    SCALES,
    Period,
    are_elo,
    check_model_fits,
    marts_judge,
    people_observations,
    people_sources,
    read_by,
)
from plylake.skill.scales import SITE_RATING, could_be_elo, cuts_of, normal_cuts
from plylake.skill.scoring.ranking import Draws
from plylake.support.errors import PlylakeError
from plylake.support.periods import check_dates
from plylake.warehouse.catalog import Connection
from plylake.warehouse.features import check_marts, feature_columns
from plylake.warehouse.queries import read_all
from plylake.warehouse.workspace import Home, Workspace, checked_name

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Calibrated:
    path: Path
    source: str | None  # of the people that were used; None if the ladder stood in for them
    players: int
    rated: bool  # whether their ratings were used
    scale: str
    margins: dict[int, float]  # half the width of the 90% interval, by moves or games seen
    promoted: bool  # if not, it is clearly worse than the model that stays


def _people(
    marts: Connection, model: SkillModel, source: str | None, period: Period, *, rated: bool
) -> tuple[str | None, list[pl.DataFrame]]:
    """The source, and its readings at each N that enough people have."""
    game = model.about.game
    sources, columns = people_sources(marts, game, source), feature_columns(marts, game)
    if len(sources) > 1:
        raise PlylakeError(f"Choose a site with --source: {', '.join(sources)}.")
    if not sources:
        return None, []
    if (judge := name_of(model.about.judge)) != name_of(marts_judge(marts, game)):
        raise PlylakeError(f"The marts are by another judge. Run `plylake build --judge {judge}`.")
    check_model_fits(marts, model, columns)
    rows = people_observations(marts, game, sources[0], columns, period, labelled=rated)
    fewest = FEWEST_RATED if rated else FEWEST_UNRATED
    return sources[0], by_budget(model, rows, sources[0], fewest)


def by_budget(
    model: SkillModel, rows: pl.DataFrame, source: str, fewest: int
) -> list[pl.DataFrame]:
    if (rows := rows.filter(pl.col("n_whole_games").is_null())).is_empty():
        return []
    budgets = read_by(model, rows, source).sort("n_moves", maintain_order=True)
    budgets = budgets.filter(pl.col("player").n_unique().over("n_moves") >= fewest)
    return budgets.partition_by("n_moves")


def _with(
    model: SkillModel, fitted: Calibration, budgets: list[pl.DataFrame], **changes: Any
) -> SkillModel:
    """The model with these lines, which were fitted on `budgets` if there are any."""
    for line, rows in zip(fitted.lines, budgets, strict=False):
        draws = Draws(rows["player"].to_numpy(), rows["reading"].to_numpy()).rows[:2].ravel()
        line.deciles = deciles_of(rows[draws])
    decimals = max(1, 2 - math.floor(math.log10(fitted.lines[0].margin or 1)))
    changes |= {"base": model.version, "decimals": decimals, "win_odds": 1}
    about = model.about.model_copy(update=changes)
    return replace(model, about=about, calibration=fitted)


def to_ratings(
    marts: Connection, model: SkillModel, source: str, budgets: list[pl.DataFrame]
) -> SkillModel:
    people, lines = budgets[0], list(map(calibration.by_ratings, budgets))
    return _with(
        model,
        Calibration(source=source, is_rated=True, lines=lines, cuts=cuts_of(people)),
        budgets,
        scale=SCALES[people["label"][0]],
        is_elo=are_elo(marts, model.about.game, source, people),
        last_game=people["source_order"].max(),
        holds_out=False,
        shift=0,
    )


def to_moments(
    model: SkillModel, source: str | None, budgets: list[pl.DataFrame], mean: float, spread: float
) -> SkillModel:
    if budgets:
        lines = calibration.by_populations(budgets, model.reader, mean, spread)
    else:
        log.warning(
            "The marts have fewer than %d people of %s, so the agents stand in for them, and the "
            "intervals are wide. Calibrate again once some have played.",
            FEWEST_UNRATED,
            model.about.game,
        )
        source, lines = None, [calibration.by_ladder(x, mean, spread) for x in model.reader.budgets]
    fitted = Calibration(source=source, is_rated=False, lines=lines, cuts=normal_cuts(mean, spread))
    return _with(model, fitted, budgets, scale=SITE_RATING, is_elo=could_be_elo(mean, spread))


def calibrate(
    game: str,
    *,
    source: str | None = None,
    mean: float | None = None,
    spread: float | None = None,
    since: date | None = None,
    until: date | None = None,
    judge: str | None = None,
    force: bool = False,
    home: Home = None,
) -> Calibrated:
    """Fit the agents' model to a site's scale, for `estimate` and `place` to use from now on.

    With the `mean` and `spread` (standard deviation) of the site's ratings, it needs no rated
    player. Otherwise it needs ten or more in `source`, which may be left out if there is one only.
    A model that is clearly worse than the site's present one needs `force` to serve.
    """
    check_choice(game, judge)
    check_dates(since, until)
    if (mean is None) != (spread is None):
        raise PlylakeError("Give both --mean and --spread, or neither to use rated players.")
    if mean is not None and spread is not None and not (abs(mean) < 1e9 and 0 < spread < 1e9):
        raise PlylakeError("The mean must be a number, and the spread a number above 0.")
    workspace, rated = Workspace.locate(home), mean is None
    marts, budgets = None, list[pl.DataFrame]()
    with ExitStack() as stack:
        if rated or source or workspace.database.exists():
            stack.enter_context(versions.changing(Workspace.open(home), game))
            check_marts(marts := stack.enter_context(read_all(workspace)))
            model = find_model(workspace, game, judge or name_of(marts_judge(marts, game)))
            source, budgets = _people(marts, model, source, (since, until), rated=rated)
        else:
            model = find_model(workspace, game, judge)
            stack.enter_context(versions.changing(Workspace.create(home), game))
        if mean is not None and spread is not None:
            model = to_moments(model, source, budgets, mean, spread)
        elif marts and source and budgets:
            model = to_ratings(marts, model, source, budgets)
        else:
            raise PlylakeError(
                f"Calibrating needs {FEWEST_RATED} rated people with judged moves, who are not all "
                "rated alike. Ingest and build more, or give the site's --mean and --spread."
            )
        objection = None if force else objection_to(workspace, marts, model)
        path = versions.install_unless(objection, workspace, model, versions.CALIBRATED)
    lines = model.calibration.lines if model.calibration else []
    return Calibrated(
        path=path,
        source=source if budgets else None,
        players=lines[0].n_players,
        rated=rated,
        scale=model.about.scale,
        margins={line.n_moves: round(line.margin, model.about.decimals) for line in lines},
        promoted=objection is None,
    )


def uncalibrate(game: str, *, home: Home = None) -> None:
    """Go back to the agents' model and scale. The site's model is kept, for `rollback`."""
    workspace = Workspace.open(home)
    if not workspace.site_model(checked_name(game, "a game")).exists():
        raise PlylakeError(f"{game} is not calibrated or trained on people in this workspace.")
    versions.retire_site_model(workspace, game)
