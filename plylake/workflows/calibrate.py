"""Put a model's estimates on a site's own scale, and save that as the site's model."""

import logging
import math
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import polars as pl

from plylake.models import calibration
from plylake.models.calibration import FEWEST_RATED, FEWEST_UNRATED, Calibration, Line
from plylake.models.saved import SITE_RATING, SkillModel
from plylake.support.errors import PlylakeError
from plylake.support.periods import check_dates
from plylake.warehouse.features import check_marts, feature_columns
from plylake.warehouse.queries import read_all
from plylake.warehouse.workspace import Home, Workspace, checked_name
from plylake.workflows.assets import check_choice, find_model, install, name_of, retire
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
    if (rows := rows.filter(pl.col("n_whole_games").is_null())).is_empty():
        return model, sources[0], []
    budgets = read_by(model, rows, sources[0]).sort("n_moves", maintain_order=True)
    fewest = FEWEST_RATED if rated else FEWEST_UNRATED
    budgets = budgets.filter(pl.col("player").n_unique().over("n_moves") >= fewest)
    return model, sources[0], budgets.partition_by("n_moves")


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
        lines, scale = _unrated_lines(model, budgets, mean, spread), SITE_RATING
    elif budgets:
        lines, scale = list(map(calibration.by_ratings, budgets)), SCALES[budgets[0]["label"][0]]
    else:
        raise PlylakeError(
            f"Calibrating needs {FEWEST_RATED} rated people with judged moves. Ingest and build "
            "more, or give the site's --mean and --spread."
        )
    fitted = Calibration(source=source if budgets else None, is_rated=rated, lines=lines)
    decimals = max(1, 2 - math.floor(math.log10(lines[0].margin or 1)))
    about = model.about.model_copy(update={"scale": scale, "decimals": decimals})
    workspace = Workspace.create(home)
    install(workspace, workspace.site_model(game), replace(model, about=about, calibration=fitted))
    return Calibrated(
        path=workspace.site_model(game),
        source=fitted.source,
        players=lines[0].n_players,
        rated=rated,
        scale=scale,
        margins={line.n_moves: round(line.margin, decimals) for line in lines},
    )


def uncalibrate(game: str, *, home: Home = None) -> None:
    """Go back to the agents' model and scale. The site's model is kept beside it, unused."""
    path = Workspace.open(home).site_model(checked_name(game, "a game"))
    if not path.exists():
        raise PlylakeError(f"{game} is not calibrated or trained on people in this workspace.")
    retire(path)
