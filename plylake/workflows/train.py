"""Fit a game's model on a ladder's observations, and save it in the workspace."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from plylake.models.reader import Reader
from plylake.models.saved import About, SkillModel
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.names import nearest
from plylake.warehouse.features import FeatureSql, check_marts, feature_columns
from plylake.warehouse.queries import read_all
from plylake.warehouse.results import drop_results
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows import checks
from plylake.workflows.observations import agent_observations, choose_ladder, with_something_to_read
from plylake.workflows.rate import METHOD
from plylake.workflows.rehearsal import rehearse

FITTED_SCALE, SUPPLIED_SCALE = "agent_elo", "supplied_rating"


@dataclass(frozen=True)
class Trained:
    path: Path
    ladder: str
    agents: int
    observations: int
    features: tuple[str, ...]
    unit: str  # what the model reads: "move" or "game"
    scale: str
    reliability: float | None  # split-half, of labels fitted to results; None for supplied ones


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


def _about(game: str, source: str, sql: FeatureSql, rows: pl.DataFrame) -> About:
    fitted, judge = rows["rating_method"][0] == METHOD, rows["judge"][0]
    spread = float(rows["rating"].to_numpy().std())
    logged = rows["features"].struct.unnest().get_columns() if judge is None else []
    return About(
        game=game,
        ladder=source,
        scale=FITTED_SCALE if fitted else SUPPLIED_SCALE,
        judge=judge,
        columns=sql.columns,
        steps=sql.steps,
        unit=rows["unit"][0],
        decimals=1 if fitted else max(1, 2 - math.floor(math.log10(spread))),
        typical={each.name: np.median(each.to_numpy()) for each in logged if not each.has_nulls()},
        ranges={
            each.name: (np.nanmin(each.to_numpy()), np.nanmax(each.to_numpy())) for each in logged
        },
    )


def _install(workspace: Workspace, model: SkillModel) -> None:
    """Make it the workspace's model. The last one is kept, but its scores no longer apply."""
    path = workspace.model(model.about.game)
    before = path.read_bytes() if path.exists() else None
    model.save(path)
    if before != path.read_bytes():
        drop_results(workspace, model.about.game)
        if before is not None:
            path.with_suffix(".previous.zip").write_bytes(before)


def train(
    game: str,
    *,
    ladder: str | None = None,
    features: Sequence[str] | None = None,
    home: Home = None,
) -> Trained:
    """Fit the rating, its interval and the tier on agents alone.

    It uses the largest ladder and every column of the dbt models tagged `features`, unless told.
    """
    workspace = Workspace.open(home)
    with read_all(workspace) as marts, progress.task("Training LightGBM"):
        check_marts(marts)
        source = choose_ladder(workspace, marts, game, ladder)
        columns = _chosen(feature_columns(marts, game), features)
        rows = _learnable(agent_observations(marts, game, source, columns), source)
        used, unit = rows["features"].struct.fields, rows["unit"][0]
        sql = FeatureSql.of(marts, {name: columns[name] for name in used})
        rehearse(marts, sql, game, source, unit)

        bots = rows["player_id"].unique()
        checks.warn_of_few_bots(len(bots))
        checks.warn_of_giveaways(marts, game, source, used)
        reliability = checks.label_reliability(marts, game, source, bots)
        about = _about(game, source, sql, rows)
        _install(workspace, SkillModel(about, Reader.fit(rows)))
    return Trained(
        path=workspace.model(game),
        ladder=source,
        agents=len(bots),
        observations=len(rows),
        features=tuple(used),
        unit=unit,
        scale=about.scale,
        reliability=reliability,
    )
