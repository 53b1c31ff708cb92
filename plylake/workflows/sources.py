"""List the lake's sources, and take one out."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from plylake.warehouse import estimates
from plylake.warehouse.catalog import fetch
from plylake.warehouse.dbt_runner import rebuild_marts
from plylake.warehouse.marts.builds import has_marts
from plylake.warehouse.queries import read_lake
from plylake.warehouse.results import drop_results
from plylake.warehouse.sources import CONTENTS, game_of, set_aside
from plylake.warehouse.studies import drop_study
from plylake.warehouse.workspace import Home, Workspace


@dataclass(frozen=True)
class Removed:
    game: str
    source: str
    path: Path  # where its files are now


def sources(*, home: Home = None) -> pl.DataFrame:
    """A row for each corpus and ladder in the lake, with what it holds."""
    with read_lake(Workspace.open(home)) as lake:
        return fetch(lake, CONTENTS)


def remove(source: str, *, game: str | None = None, home: Home = None) -> Removed:
    """Move a source out of the lake, into removed/ in the workspace, and update the marts."""
    workspace = Workspace.open(home)
    game = game_of(workspace, source, game)
    aside = set_aside(workspace, game, source)
    drop_results(workspace, game)  # they may rest on its games, its ratings or its agents
    estimates.drop(workspace, (pl.col("game") == game) & (pl.col("source") == source))
    drop_study(workspace, game, source)
    if has_marts(workspace):
        rebuild_marts(workspace)
    return Removed(game, source, aside)
