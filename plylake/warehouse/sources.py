"""The lake's sources: what they hold, which are meant, and moving one out."""

from collections.abc import Iterable
from pathlib import Path

from plylake.support import storage
from plylake.support.errors import Overtaken, PlylakeError
from plylake.support.names import nearest
from plylake.warehouse import receipts
from plylake.warehouse.batches import live_sources
from plylake.warehouse.commits import reading
from plylake.warehouse.key_index import index_path
from plylake.warehouse.log import Kind
from plylake.warehouse.schema import OWN_SOURCE
from plylake.warehouse.turns import persistent, taking_a_turn
from plylake.warehouse.workspace import Workspace

Source = tuple[str, str]  # its game and its name

CONTENTS = """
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


def fitting(among: Iterable[Source], source: str | None, game: str | None) -> list[Source]:
    """The game and name of each source that fits. Raises for a name that is unknown."""
    present = sorted(among)
    for at, (what, name) in enumerate((("game", game), ("source", source))):
        if name is not None:
            if name not in (names := [each[at] for each in present]):
                raise PlylakeError(f"The lake has no {what} called {name!r}.{nearest(name, names)}")
            present = [each for each in present if each[at] == name]
    return present


def chosen_sources(workspace: Workspace, source: str | None, game: str | None) -> list[Source]:
    with reading(workspace):
        live = live_sources(workspace)
    return fitting((each for each in live if each[1] != OWN_SOURCE), source, game)


def corpora_of(workspace: Workspace, game: str, source: str | None) -> list[str]:
    """The game's sources that are not plylake's own ladders."""
    names = (name for _, name in chosen_sources(workspace, source, game))
    return [name for name in names if not workspace.is_ladder(game, name)]


def game_of(workspace: Workspace, source: str, game: str | None) -> str:
    games = [of_game for of_game, _ in chosen_sources(workspace, source, game)]
    if len(games) > 1:
        raise PlylakeError(f"{' and '.join(games)} each have a source {source!r}. Give --game.")
    return games[0]


@persistent
def set_aside(workspace: Workspace, game: str, source: str) -> Path:
    aside = workspace.aside(f"{game}-{source}")
    with (
        workspace.lock(f"source-{game}-{source}"),
        workspace.lock("judge"),
        taking_a_turn(workspace, game, source, -1) as turn,
    ):
        index_path(workspace, game, source).unlink(missing_ok=True)
        storage.copy_folder(turn.folder, aside.source(game, source))
        own = (Path(each, game, source) for each in ("mappings", "ladders"))
        for folder in (moved := [each for each in own if (workspace.root / each).exists()]):
            storage.copy_folder(workspace.root / folder, aside.root / folder)
            storage.delete_folder(workspace.root / folder)
        # Last, so that an interrupted removal can be repeated.
        batches = [*turn.folder.glob("*"), *receipts.unmatched(workspace, turn.folder)]
        try:
            turn.commit(Kind.REMOVAL, [], batches, also_spoilt_by=[Kind.ROWS], spares_readers=False)
        except Overtaken:
            for folder in moved:
                storage.copy_folder(aside.root / folder, workspace.root / folder)
            storage.delete_folder(aside.root)
            raise
    return aside.root
