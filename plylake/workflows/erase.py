"""Erase people from the lake and the marts, for good."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from plylake.ingest.corpora import load_corpus
from plylake.support.errors import PlylakeError
from plylake.warehouse import erasure, ids
from plylake.warehouse.bans import erased_players
from plylake.warehouse.batches import live_sources
from plylake.warehouse.catalog import LakeFiles
from plylake.warehouse.commits import reading
from plylake.warehouse.dbt_runner import rebuild_marts
from plylake.warehouse.lake import appending
from plylake.warehouse.queries import read_files
from plylake.warehouse.schema import OWN_SOURCE
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.sources import chosen_sources

_NAMING = ("seats", "moves", "telemetry", "ratings", "players")


@dataclass(frozen=True)
class Erased:
    games: int  # that they played in
    rows: int  # of theirs outside games, such as ratings


def _namespaces(
    workspace: Workspace, source: str | None, game: str | None
) -> dict[str, tuple[str, str]]:
    """Each with a game and source that uses it. Sources that were removed count too."""
    chosen_sources(workspace, source, game)  # checks the names
    pattern = f"mappings/{game or '*'}/{source or '*'}/*.yml"
    paths = sorted([*workspace.root.glob(pattern), *workspace.removed.glob(f"*/{pattern}")])
    return {
        mapping.namespace or mapping.game: (mapping.game, mapping.source)
        for path in paths
        for mapping in load_corpus(path).mappings
    }


def _known(workspace: Workspace, candidates: Sequence[int]) -> set[int]:
    """Those who are in the lake, in removed/, or already erased."""
    with read_files(workspace) as connection:
        known = set(erased_players(workspace).intersection(candidates))
        for root in (workspace.root, *workspace.removed.glob("*/")):
            files = LakeFiles(Workspace(root))
            for table in _NAMING:
                query = f"""select distinct player_id from ({files.select(connection, table)})
                    where player_id in (select unnest(?::bigint[]))"""
                known.update(each for (each,) in connection.execute(query, [candidates]).fetchall())
        return known


def _identified(
    workspace: Workspace, names: Sequence[str], source: str | None, game: str | None
) -> dict[int, str]:
    """Each player's id, and a game of theirs."""
    namespaces, secret = _namespaces(workspace, source, game), workspace.secret()
    readings = {
        name: {ids.player_id(secret, each, name): user for each, user in namespaces.items()}
        for name in names
    }
    known = _known(workspace, [player for each in readings.values() for player in each])
    players: dict[int, str] = {}
    for name, reading_of_name in readings.items():
        found = {player: user for player, user in reading_of_name.items() if player in known}
        if not found:
            raise PlylakeError(f"{source or 'The lake'} has nobody called {name!r}.")
        if len(found) > 1 and source is None:
            where = " and ".join(sorted(f"{each} ({of_game})" for of_game, each in found.values()))
            raise PlylakeError(
                f"{where} each have a player called {name!r}, who need not be the same person. "
                "Give --source."
            )
        players |= {player: of_game for player, (of_game, _) in found.items()}
    return players


def _count(workspace: Workspace, people: erasure.People) -> Erased:
    with reading(workspace):
        keys = people.keys_in(list(LakeFiles(workspace).batches))
    return Erased(len(keys.pop("games")), sum(map(len, keys.values())))


def _ban(workspace: Workspace, players: dict[int, str]) -> None:
    now = datetime.now(UTC).replace(tzinfo=None)
    with workspace.lock("judge"):
        for player in sorted(players.keys() - erased_players(workspace)):
            with appending(workspace, players[player], OWN_SOURCE) as writer:
                writer.write("erasures", pl.DataFrame({"player_id": [player], "erased_at": [now]}))


def erase(
    *names: str,
    source: str | None = None,
    game: str | None = None,
    dry_run: bool = False,
    home: Home = None,
) -> Erased:
    """Delete these players' games and rows, and keep them out of later ingests.

    `source` and `game` say who is meant. They are erased from every source that shares the
    namespace. It cannot be undone.
    """
    if not names or not all(name.strip() for name in names):
        raise PlylakeError("Name at least one player, as their source spells it.")
    workspace = Workspace.open(home)
    players = _identified(workspace, names, source, game)
    people = erasure.People(players.keys(), names)
    erased = _count(workspace, people)
    if dry_run:
        return erased
    _ban(workspace, players)  # first, so that no ingest that starts from now on stores them
    for of_game, name in sorted({*erasure.writing_sources(workspace), *live_sources(workspace)}):
        if name != OWN_SOURCE:
            erasure.erase_from_source(workspace, of_game, name, people)
    with workspace.lock("judge"):
        erasure.erase_from_removed(workspace, people)
    erasure.erase_from_results(workspace, people)
    if workspace.database.exists():
        rebuild_marts(workspace, full=True)  # rows deleted from the old file would linger in it
    return erased
