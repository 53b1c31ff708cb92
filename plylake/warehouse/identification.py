"""Telling which players some names mean, before they are erased."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain

import polars as pl

from plylake.support.errors import PlylakeError
from plylake.warehouse.bans import erased_players
from plylake.warehouse.batches import (
    among,
    files_in,
    live_batches,
    live_files,
    read_columns,
    removed_sources,
)
from plylake.warehouse.commits import reading
from plylake.warehouse.erasure import People
from plylake.warehouse.redaction import Redactor
from plylake.warehouse.register import Directory
from plylake.warehouse.schema import OF_A_PLAYER
from plylake.warehouse.sources import Source, fitting
from plylake.warehouse.workspace import Workspace


def _known(workspace: Workspace, candidates: Collection[int]) -> set[int]:
    """Those who are in the lake, in removed/, or already erased."""
    with reading(workspace):
        batches = [*live_batches(workspace), *chain(*removed_sources(workspace))]
        shares = read_columns(files_in(batches, "shares"), "shares", ["name_ids"])
        known = {*erased_players(workspace), *shares["name_ids"].explode().unique()}
        is_one = among(pl.col("player_id"), candidates)
        for table in OF_A_PLAYER:
            rows = read_columns(files_in(batches, table), table, ["player_id"], is_one)
            known.update(rows["player_id"].unique())
    return known


def _is_quoted(workspace: Workspace, name: str, sources: set[Source]) -> bool:
    """Somebody whose every record was rejected has no id in the lake."""
    with reading(workspace):
        files = [path for each in sources for path in live_files(workspace, "rejects", *each)]
        reasons = read_columns(files, "rejects", ["reason"])["reason"].str.to_lowercase()
    return bool(reasons.str.contains(f'"{name.lower()}"', literal=True).any())


def identify(
    workspace: Workspace,
    namespaces: Mapping[str, set[Source]],
    names: Sequence[str],
    source: str | None,
    game: str | None,
) -> People:
    """`namespaces` are all of the workspace's, each with the sources that use it."""
    directory = Directory(workspace)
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
    theirs = [
        x for x, users in namespaces.items() if any(users & each for each in players.values())
    ]
    return People(players, names, Redactor(workspace.secret(), theirs, directory.name_ids(players)))
