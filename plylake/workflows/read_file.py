"""Rate the players in a file. Nothing is stored, and dbt is not run."""

import logging
import os
from dataclasses import replace
from pathlib import Path

import polars as pl

from plylake.games import get_game
from plylake.games.records import GameRecords, Reject
from plylake.ingest.corpora import read_games
from plylake.support.errors import PlylakeError
from plylake.warehouse.workspace import Workspace
from plylake.workflows.tables import game_tables

log = logging.getLogger(__name__)

REJECTS_SHOWN = 10


def _everybody_named(records: GameRecords) -> GameRecords:
    place = pl.format("{}:{}", "position", "seat")
    return replace(records, seats=records.seats.with_columns(pl.col("name").fill_null(place)))


def _report(path: Path, rejects: list[Reject], games: int) -> None:
    if not games:
        first = f" Record {rejects[0].position}: {rejects[0].reason}." if rejects else ""
        raise PlylakeError(f"{path} has no game that can be read.{first}")
    for reject in rejects[:REJECTS_SHOWN]:
        log.warning("%s, record %d is left out: %s.", path, reject.position, reject.reason)
    if len(rejects) > REJECTS_SHOWN:
        log.warning("%d more records are left out.", len(rejects) - REJECTS_SHOWN)


def tables_in(
    name: str, path: Path, workspace: Workspace, mapping: str | os.PathLike[str] | None = None
) -> dict[str, pl.DataFrame]:
    game = get_game(name)
    records = _everybody_named(read_games(game, path))
    tables, rejects = game_tables(game, records, source="file", namespace="file", secret=b"")
    _report(path, rejects, len(tables["games"]))
    tables["games"] = tables["games"].with_row_index("source_order")
    return tables
