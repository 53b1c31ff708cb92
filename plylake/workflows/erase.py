"""Erase people from the lake and the marts, for good."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from plylake.ingest.namespaces import Source, all_namespaces
from plylake.support.errors import PlylakeError
from plylake.warehouse import erasure
from plylake.warehouse.bans import erased_players
from plylake.warehouse.batches import live_files, live_sources, read_columns
from plylake.warehouse.catalog import LakeFiles
from plylake.warehouse.commits import reading
from plylake.warehouse.dbt_runner import rebuild_marts
from plylake.warehouse.lake import appending
from plylake.warehouse.queries import read_files
from plylake.warehouse.redaction import Redactor
from plylake.warehouse.register import Directory
from plylake.warehouse.schema import OWN_SOURCE
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.sources import fitting

_NAMING = ("seats", "moves", "telemetry", "ratings", "players")


@dataclass(frozen=True)
class Erased:
    games: int  # that they played in
    rows: int  # of theirs outside games, such as ratings


def _known(workspace: Workspace, candidates: Sequence[int]) -> set[int]:
    """Those who are in the lake, in removed/, or already erased."""
    with read_files(workspace) as connection:
        known = set(erased_players(workspace).intersection(candidates))
        for root in (workspace.root, *workspace.removed.glob("*/")):
            files = LakeFiles(Workspace(root))
            kept = read_columns(live_files(Workspace(root), "shares"), "shares", ["name_ids"])
            known.update(set(kept["name_ids"].explode().unique()).intersection(candidates))
            for table in _NAMING:
                query = f"""select distinct player_id from ({files.select(connection, table)})
                    where player_id in (select unnest(?::bigint[]))"""
                known.update(each for (each,) in connection.execute(query, [candidates]).fetchall())
        return known


def _is_quoted(workspace: Workspace, name: str, sources: set[Source]) -> bool:
    """Somebody whose every record was rejected has no id in the lake."""
    with reading(workspace):
        files = [path for each in sources for path in live_files(workspace, "rejects", *each)]
        reasons = read_columns(files, "rejects", ["reason"])["reason"].str.to_lowercase()
    return bool(reasons.str.contains(f'"{name.lower()}"', literal=True).any())


def _identified(
    workspace: Workspace, names: Sequence[str], source: str | None, game: str | None
) -> dict[int, set[Source]]:
    """Each player's id, and the sources that share their namespace."""
    namespaces, directory = all_namespaces(workspace), Directory(workspace)
    meant = fitting({each for users in namespaces.values() for each in users}, source, game)
    readings = {
        name: {
            directory.player_ids(namespace, name, source=source)[0]: users
            for namespace, users in namespaces.items()
            if users.intersection(meant)
        }
        for name in names
    }
    known = _known(workspace, [player for each in readings.values() for player in each])
    players: dict[int, set[Source]] = {}
    for name, reading_of_name in readings.items():
        found = {player: users for player, users in reading_of_name.items() if player in known}
        found = found or {
            x: y for x, y in reading_of_name.items() if _is_quoted(workspace, name, y)
        }
        if not found:
            raise PlylakeError(f"{source or 'The lake'} has nobody called {name!r}.")
        if len(places := {min(users.intersection(meant)) for users in found.values()}) > 1:
            where = " and ".join(sorted(f"{each} ({of_game})" for of_game, each in places))
            raise PlylakeError(
                f"{where} each have a player called {name!r}, who need not be the same person. "
                f"Give {'--game' if source else '--source'}."
            )
        players |= found
    return players


def _count(workspace: Workspace, people: erasure.People) -> Erased:
    with reading(workspace):
        keys = people.keys_in(list(LakeFiles(workspace).batches))
    return Erased(len(keys.pop("games")), sum(map(len, keys.values())))


def _ban(workspace: Workspace, players: dict[int, set[Source]]) -> None:
    now = datetime.now(UTC).replace(tzinfo=None)
    with workspace.lock("judge"):
        for player in sorted(players.keys() - erased_players(workspace)):
            with appending(workspace, min(players[player])[0], OWN_SOURCE) as writer:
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
    sources = set().union(*players.values())
    namespaces = [x for x, users in all_namespaces(workspace).items() if users & sources]
    redactor = Redactor(workspace.secret(), namespaces, Directory(workspace).name_ids(players))
    people = erasure.People(players.keys(), names, sources, redactor)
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
    try:
        if workspace.database.exists():
            rebuild_marts(workspace, full=True)  # rows deleted from the old file would linger in it
    except PlylakeError as error:
        raise PlylakeError(
            f"They have left the lake, but are in the marts until `erase` succeeds. {error}"
        ) from error
    return erased
