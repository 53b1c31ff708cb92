"""Put a model's estimates on a site's own scale, and save that as the site's model."""

import logging
import math
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from plylake.models import calibration
from plylake.models.calibration import FEWEST_RATED, FEWEST_UNRATED, Calibration, Line
from plylake.models.drift import deciles_of
from plylake.models.ranking import Draws
from plylake.models.saved import SITE_RATING, SkillModel
from plylake.support.errors import PlylakeError
from plylake.support.periods import check_dates
from plylake.warehouse.features import check_marts, feature_columns
from plylake.warehouse.queries import read_all
from plylake.warehouse.workspace import Home, Workspace, checked_name
from plylake.workflows import versions
from plylake.workflows.assets import check_choice, find_model, name_of
from plylake.workflows.people import (
    SCALES,
    Period,
    check_model_fits,
    marts_judge,
    people_observations,
    people_sources,
    read_by,
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Calibrated:
    path: Path
    source: str | None  # of the people that were used; None if the ladder stood in for them
    players: int
    rated: bool  # whether their ratings were used
    scale: str
    margins: dict[int, float]  # half the width of the 90% interval, by moves or games seen


def _people(
    workspace: Workspace,
    game: str,
    source: str | None,
    period: Period,
    judge: str | None,
    *,
    rated: bool,
) -> tuple[SkillModel, str | None, list[pl.DataFrame]]:
    """The model, and the source's readings at each N that enough people have."""
    if not (rated or source or workspace.database.exists()):
        return find_model(workspace, game, judge), None, []
    with read_all(Workspace.open(workspace.root)) as marts:
        check_marts(marts)
        model = find_model(workspace, game, judge or name_of(marts_judge(marts, game)))
        sources, columns = people_sources(marts, game, source), feature_columns(marts, game)
        if len(sources) > 1:
            raise PlylakeError(f"Choose a site with --source: {', '.join(sources)}.")
        if not sources:
            return model, None, []
        if judge not in (None, name_of(marts_judge(marts, game))):
            raise PlylakeError(
                f"The marts are by another judge. Run `plylake build --judge {judge}`."
            )
        check_model_fits(marts, model, columns)
        rows = people_observations(marts, game, sources[0], columns, period, labelled=rated)
    fewest = FEWEST_RATED if rated else FEWEST_UNRATED
    return model, sources[0], by_budget(model, rows, sources[0], fewest)


def by_budget(
    model: SkillModel, rows: pl.DataFrame, source: str, fewest: int
) -> list[pl.DataFrame]:
    if (rows := rows.filter(pl.col("n_whole_games").is_null())).is_empty():
        return []
    budgets = read_by(model, rows, source).sort("n_moves", maintain_order=True)
    budgets = budgets.filter(pl.col("player").n_unique().over("n_moves") >= fewest)
    return budgets.partition_by("n_moves")


def calibrated(
    model: SkillModel, source: str | None, budgets: list[pl.DataFrame], lines: list[Line]
) -> SkillModel:
    """The model with these lines, which were fitted on `budgets` if there are any."""
    is_rated = bool(budgets) and "label" in budgets[0]
    for place, rows in enumerate(budgets):
        draws = Draws(rows["player"].to_numpy(), rows["reading"].to_numpy()).rows[:2].ravel()
        lines[place] = lines[place].model_copy(update={"deciles": deciles_of(rows[draws])})
    changes: dict[str, Any] = {
        "scale": SCALES[budgets[0]["label"][0]] if is_rated else SITE_RATING,
        "base": model.version,
        "decimals": max(1, 2 - math.floor(math.log10(lines[0].margin or 1))),
    }
    if is_rated:
        changes |= {"last_game": budgets[0]["source_order"].max(), "holds_out": False, "shift": 0}
    fitted = Calibration(source=source if budgets else None, is_rated=is_rated, lines=lines)
    return replace(model, about=model.about.model_copy(update=changes), calibration=fitted)


def _unrated_lines(
    model: SkillModel, budgets: list[pl.DataFrame], mean: float, spread: float
) -> list[Line]:
    if budgets:
        return calibration.by_populations(budgets, model.reader, mean, spread)
    log.warning(
        "The marts have fewer than %d people of %s, so the agents stand in for them. People often "
        "fill a narrower range, so calibrate again once some have played.",
        FEWEST_UNRATED,
        model.about.game,
    )
    return [calibration.by_ladder(budget, mean, spread) for budget in model.reader.budgets]


def calibrate(
    game: str,
    *,
    source: str | None = None,
    mean: float | None = None,
    spread: float | None = None,
    since: date | None = None,
    until: date | None = None,
    judge: str | None = None,
    home: Home = None,
) -> Calibrated:
    """Fit the agents' model to a site's scale, for `estimate` and `place` to use from now on.

    With the `mean` and `spread` (standard deviation) of the site's ratings, it needs no rated
    player. Otherwise it needs ten or more in `source`, which may be left out if there is one only.
    """
    check_choice(game, judge)
    check_dates(since, until)
    if (mean is None) != (spread is None):
        raise PlylakeError("Give both --mean and --spread, or neither to use rated players.")
    if mean is not None and spread is not None and not (abs(mean) < 1e9 and 0 < spread < 1e9):
        raise PlylakeError("The mean must be a number, and the spread a number above 0.")
    workspace, rated = Workspace.locate(home), mean is None
    model, source, budgets = _people(workspace, game, source, (since, until), judge, rated=rated)
    model.check_placeable()
    if mean is not None and spread is not None:
        lines = _unrated_lines(model, budgets, mean, spread)
    elif budgets:
        lines = list(map(calibration.by_ratings, budgets))
    else:
        raise PlylakeError(
            f"Calibrating needs {FEWEST_RATED} rated people with judged moves. Ingest and build "
            "more, or give the site's --mean and --spread."
        )
    model, workspace = calibrated(model, source, budgets, lines), Workspace.create(home)
    with versions.changing(workspace, game):
        path = versions.install(workspace, model, versions.CALIBRATED)
    return Calibrated(
        path=path,
        source=source if budgets else None,
        players=lines[0].n_players,
        rated=rated,
        scale=model.about.scale,
        margins={line.n_moves: round(line.margin, model.about.decimals) for line in lines},
    )


def uncalibrate(game: str, *, home: Home = None) -> None:
    """Go back to the agents' model and scale. The site's model is kept, for `rollback`."""
    workspace = Workspace.open(home)
    if not workspace.site_model(checked_name(game, "a game")).exists():
        raise PlylakeError(f"{game} is not calibrated or trained on people in this workspace.")
    versions.retire_site_model(workspace, game)
