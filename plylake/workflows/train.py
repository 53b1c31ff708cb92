"""Fit a game's model on a ladder's observations, and save it in the workspace."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from plylake.games import get_game
from plylake.models.reader import Reader
from plylake.models.saved import About, SkillModel
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.warehouse.features import FeatureSql, feature_columns
from plylake.warehouse.queries import read_all
from plylake.warehouse.results import drop_results
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.observations import agent_observations, choose_ladder
from plylake.workflows.rehearsal import rehearse

SCALE = "agent_elo"


@dataclass(frozen=True)
class Trained:
    path: Path
    ladder: str
    agents: int
    observations: int
    features: tuple[str, ...]


def _chosen(available: dict[str, str], names: Sequence[str] | None) -> dict[str, str]:
    for name in names or ():
        if name not in available:
            nearest = difflib.get_close_matches(name, available, n=1, cutoff=0)
            raise PlylakeError(
                f"The marts have no feature {name!r}. The nearest is {', '.join(nearest)}."
            )
    return {name: available[name] for name in names} if names else available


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
    game, workspace = get_game(game).name, Workspace.open(home)
    with read_all(workspace) as marts, progress.task("Training LightGBM"):
        source = choose_ladder(marts, game, ladder)
        columns = _chosen(feature_columns(marts), features)
        rows = agent_observations(marts, game, source, columns)
        # Another game's features are empty here.
        values = rows["features"].struct.unnest()
        used = [column.name for column in values if column.null_count() < len(rows)]
        if not used:
            raise PlylakeError(f"None of those features has a value in {source!r}.")
        rows = rows.with_columns(features=values.select(pl.struct(used)).to_series())
        sql = FeatureSql.of(marts, {name: columns[name] for name in used})
        rehearse(marts, sql, game, source)
        about = About(
            game=game,
            ladder=source,
            scale=SCALE,
            judge=rows["judge"][0],
            columns=sql.columns,
            steps=sql.steps,
        )
        _install(workspace, SkillModel(about, Reader.fit(rows)))
    return Trained(workspace.model(game), source, rows["player"].n_unique(), len(rows), tuple(used))
