"""List the lake's sources, and take one out."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from plylake.support.errors import PlylakeError
from plylake.support.names import nearest
from plylake.warehouse.catalog import fetch
from plylake.warehouse.dbt_runner import rebuild_marts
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


def _game_of(workspace: Workspace, source: str, game: str | None) -> str:
    folders = workspace.lake.glob("game=*/source=*")
    present = {
        (each.parent.name.partition("=")[2], each.name.partition("=")[2]) for each in folders
    }
    present = {each for each in present if game in (None, each[0]) and each[1] != OWN_SOURCE}
    games = sorted(of_game for of_game, name in present if name == source)
    if not games:
        names = (name for _, name in present)
        raise PlylakeError(f"The lake has no source called {source!r}.{nearest(source, names)}")
    if len(games) > 1:
        raise PlylakeError(f"{' and '.join(games)} each have a source {source!r}. Give --game.")
    return games[0]


def remove(source: str, *, game: str | None = None, home: Home = None) -> Removed:
    """Move a source out of the lake, into removed/ in the workspace, and rebuild the marts."""
    workspace = Workspace.open(home)
    game = _game_of(workspace, source, game)
    aside = workspace.removed / f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{game}-{source}"
    own = (
        workspace.lake / f"game={game}" / f"source={source}",
        workspace.mappings(game, source),
        workspace.ladder(game, source),
    )
    with workspace.lock("judge"), workspace.lock(f"source-{game}-{source}"):
        for folder in filter(Path.exists, own):
            # Laid out as in the workspace, so that copying it back restores the source.
            target = aside / folder.relative_to(workspace.root)
            target.parent.mkdir(parents=True, exist_ok=True)
            folder.rename(target)
    drop_results(workspace, game)  # they may rest on its games, its ratings or its agents
    drop_study(workspace, game, source)
    if workspace.database.exists():
        rebuild_marts(workspace)
    return Removed(game, source, aside)
