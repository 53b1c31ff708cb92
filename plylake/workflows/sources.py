"""List the lake's sources, and take one out."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from plylake.support.errors import PlylakeError
from plylake.support.names import nearest
from plylake.warehouse import estimates
from plylake.warehouse.batches import live_sources
from plylake.warehouse.catalog import fetch
from plylake.warehouse.commits import alone, reading
from plylake.warehouse.dbt_runner import rebuild_marts
from plylake.warehouse.lake import index_path
from plylake.warehouse.queries import read_lake
from plylake.warehouse.results import drop_results
from plylake.warehouse.schema import OWN_SOURCE
from plylake.warehouse.studies import drop_study
from plylake.warehouse.workspace import Home, Workspace

_SOURCES = """
    with everybody as (
        select distinct game, source, player_id from seats
        union select distinct game, source, player_id from moves
        union select distinct game, source, player_id from ratings
        union select distinct game, source, player_id from telemetry
    ),
    counted as (
        select game, source, count(*) as games, sum(n_moves) as moves,
            min(played_at) as earliest, max(played_at) as latest
        from games group by game, source
        union all by name
        select game, source, count(player_id) as players from everybody group by game, source
        union all by name
        select game, source, count(*) as ratings from ratings group by game, source
        union all by name
        select game, source, count(*) as rejects from rejects group by game, source
    )
    select game, source,
        coalesce(sum(columns('^(games|moves|players|ratings|rejects)$')), 0)::bigint as "\\0",
        min(earliest)::date as earliest, max(latest)::date as latest
    from counted group by game, source order by game, source
"""


@dataclass(frozen=True)
class Removed:
    game: str
    source: str
    path: Path  # where its files are now


def sources(*, home: Home = None) -> pl.DataFrame:
    """A row for each corpus and ladder in the lake, with what it holds."""
    with read_lake(Workspace.open(home)) as lake:
        return fetch(lake, _SOURCES)


def fitting(
    among: Iterable[tuple[str, str]], source: str | None, game: str | None
) -> list[tuple[str, str]]:
    """The game and name of each source that fits. Raises for a name that is unknown."""
    present = sorted(among)
    for at, (what, name) in enumerate((("game", game), ("source", source))):
        if name is not None:
            if name not in (names := [each[at] for each in present]):
                raise PlylakeError(f"The lake has no {what} called {name!r}.{nearest(name, names)}")
            present = [each for each in present if each[at] == name]
    return present


def chosen_sources(
    workspace: Workspace, source: str | None, game: str | None
) -> list[tuple[str, str]]:
    with reading(workspace):
        live = live_sources(workspace)
    return fitting((each for each in live if each[1] != OWN_SOURCE), source, game)


def corpora_of(workspace: Workspace, game: str, source: str | None) -> list[str]:
    """The game's sources that are not plylake's own ladders."""
    names = (name for _, name in chosen_sources(workspace, source, game))
    return [name for name in names if not workspace.ladder(game, name).exists()]


def game_of(workspace: Workspace, source: str, game: str | None) -> str:
    games = [of_game for of_game, _ in chosen_sources(workspace, source, game)]
    if len(games) > 1:
        raise PlylakeError(f"{' and '.join(games)} each have a source {source!r}. Give --game.")
    return games[0]


def remove(source: str, *, game: str | None = None, home: Home = None) -> Removed:
    """Move a source out of the lake, into removed/ in the workspace, and update the marts."""
    workspace = Workspace.open(home)
    game = game_of(workspace, source, game)
    aside = workspace.removed / f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{game}-{source}"
    own = (
        workspace.mappings(game, source),
        workspace.ladder(game, source),
        workspace.source(game, source),  # last, so that an interrupted removal can be repeated
    )
    with workspace.lock(f"source-{game}-{source}"), workspace.lock("judge"), alone(workspace):
        index_path(workspace, game, source).unlink(missing_ok=True)
        for folder in filter(Path.exists, own):
            # Laid out as in the workspace, so that copying it back restores the source.
            target = aside / folder.relative_to(workspace.root)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(folder, target)
    drop_results(workspace, game)  # they may rest on its games, its ratings or its agents
    estimates.drop(workspace, (pl.col("game") == game) & (pl.col("source") == source))
    drop_study(workspace, game, source)
    if workspace.database.exists():
        rebuild_marts(workspace)
    return Removed(game, source, aside)
