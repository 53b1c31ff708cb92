"""Inputs of any size for benchmarks/scale.py."""

import re
import string
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from plylake.games.othello.rules import OTHELLO
from plylake.ingest.files import DataFile
from plylake.ingest.tables import Naming, game_tables
from plylake.rules.playout import random_games
from plylake.rules.records import GameRecords
from plylake.support.files import sync
from plylake.support.workers import spread
from plylake.warehouse.workspace import Workspace
from plylake.warehouse.writers import new_batch

SOURCE = "generated"
GAMES_AT_ONCE = 5000


def repeat_pgn(source: Path, target: Path, times: int) -> None:
    """Lichess's games, again and again under new addresses."""
    with DataFile(source).open() as stream:
        text = stream.read()
    with target.open("wb") as file:
        for copy in range(times):
            file.write(
                re.sub(
                    rb"(?<=lichess\.org/)\w(?=\w{7}\b)", string.ascii_letters[copy].encode(), text
                )
            )
    sync(target)  # or the first ingest would wait for it


def add_random_othello(home: Path, first: int, count: int, players: int) -> None:
    """Games `first` and on, a second apart, each between any two of so many people."""
    workspace = Workspace.create(home)
    naming = Naming(SOURCE, SOURCE, workspace.secret())

    def tables_from(start: int, _: object) -> dict[str, pl.DataFrame]:
        numbers = pl.int_range(start, min(start + GAMES_AT_ONCE, first + count), eager=True)
        rng, size = np.random.default_rng(start), len(numbers)
        black = rng.integers(players, size=size)
        who = np.column_stack([black, (black + rng.integers(1, players, size)) % players]).ravel()
        games = pl.select(
            source_game_id=numbers.cast(pl.String),
            played_at=datetime(2026, 1, 1) + pl.lit(numbers) * pl.lit(timedelta(seconds=1)),
        )
        seats = pl.DataFrame(
            {"row": np.arange(2 * size) // 2, "name": who, "rating": 1000.0 + who % 1000}
        ).cast({"name": pl.String})
        records = GameRecords(games, seats, steps=random_games(OTHELLO, size, seed=start))
        return game_tables(OTHELLO, records, naming)[0]

    with new_batch(workspace, OTHELLO.name, SOURCE) as writer:
        starts = range(first, first + count, GAMES_AT_ONCE)
        for tables in spread(tables_from, starts, lambda _: None):
            writer.add({name: rows for name, rows in tables.items() if name != "players"})
            writer.commit_if_due()
