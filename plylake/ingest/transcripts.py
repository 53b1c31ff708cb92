"""Plain text with one game a line, in the game's own notation. `#` starts a comment."""

import re
from pathlib import Path

import numpy as np
import polars as pl

from plylake.games.interface import Game
from plylake.games.records import GameRecords, Reject
from plylake.games.replay import Steps
from plylake.ingest.text import read_lines
from plylake.support.errors import PlylakeError

_PGN_TAG = re.compile(r'\[\w+ "')


def read_transcripts(game: Game, path: Path) -> GameRecords:
    positions, games, rejects = [], [], []
    text = read_lines(path)
    for number, line in enumerate(text, 1):
        try:
            # A spreadsheet may have quoted the line.
            actions = game.parse(line.partition("#")[0].strip().strip('"'))
        except ValueError as error:
            rejects.append(Reject(number, str(error)))
            continue
        if actions:
            positions.append(number)
            games.append(actions)
    # In another format, a line here and there may happen to read as an opening.
    if len(rejects) > len(games) or any(_PGN_TAG.match(line) for line in text):
        first = f"line {rejects[0].position}: {rejects[0].reason}"
        raise PlylakeError(f"{path} does not hold one game a line ({first}).")
    lines = pl.DataFrame({"position": np.array(positions, np.int64)})
    seats = lines.join(pl.DataFrame({"seat": range(game.seats)}), how="cross")
    return GameRecords(
        games=lines.with_columns(source_game_id=pl.col("position").cast(pl.String)),
        seats=seats.with_columns(name=pl.lit(None, pl.String), is_agent=False),
        steps=Steps.of_lists(games),
        rejects=rejects,
    )
