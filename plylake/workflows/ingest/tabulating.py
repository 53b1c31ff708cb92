"""A worker's share of an ingest: from pieces of a corpus to the lake's tables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from plylake.games.records import GameRecords
from plylake.ingest.files import DataFile
from plylake.ingest.mapping.rows import FILE
from plylake.ingest.parts import joined, rejects_of_games
from plylake.ingest.pieces import Piece, Place
from plylake.ingest.readers.base import POSITION
from plylake.support.workers import Advance
from plylake.workflows.tables import Naming, game_tables, player_tables

_NO_RECORDS = {"piece": pl.Int64(), FILE: pl.String(), POSITION: pl.Int64(), "id": pl.Int64()}


@dataclass(frozen=True)
class Receipt:
    """What a piece held besides its records and its rejects."""

    file: DataFile | None
    place: Place | None
    filtered: int
    duplicates: int


@dataclass(frozen=True)
class Tabled:
    tables: dict[str, pl.DataFrame]
    # A row for each sound record: its `piece`, FILE and POSITION, and the `id` of its game or
    # player. A game's have its `row` among the games offered, and a player's have `as_of`.
    records: pl.DataFrame
    rejects: pl.DataFrame  # also with `piece`
    receipts: list[Receipt]  # by piece
    ids_shared: int


def _ids_shared(records: GameRecords) -> int:
    """How many games have an earlier one's id, and other players or another number of moves."""
    games = records.games.select("source_game_id", row=pl.int_range(pl.len()))
    games = games.filter(pl.col("source_game_id").is_duplicated())
    if games.is_empty():
        return 0
    for number, rows in enumerate((records.seats, records.moves)):
        if rows is not None:
            sign = pl.col("name").str.to_lowercase().hash().sum() if "name" in rows else pl.len()
            signs = rows.join(games, "row", "semi").group_by("row").agg(sign.alias(str(number)))
            games = games.join(signs, "row", "left")
    return games.drop("row").n_unique() - games["source_game_id"].n_unique()


def tabulate(naming: Naming, last_wins: bool, pieces: Sequence[Piece], _: Advance) -> Tabled:
    parts, places = zip(*(piece.done() for piece in pieces), strict=True)
    mapping, found = parts[0].mapping, joined(parts).records
    lengths = [0 if part.records is None else len(part.records) for part in parts]
    piece_of_row = pl.Series("piece", np.repeat(np.arange(len(parts)), lengths))
    rejects = [part.rejects.with_columns(piece=pl.lit(n, pl.Int64)) for n, part in enumerate(parts)]
    tables: dict[str, pl.DataFrame] = {}
    records, shared = pl.DataFrame(schema=_NO_RECORDS), 0
    if isinstance(found, GameRecords) and len(found):
        tables, faults = game_tables(
            mapping.rules, found, naming, mapping.hidden, last_wins=last_wins
        )
        games = found.games.select("source_game_id", FILE, POSITION, piece_of_row).with_row_index(
            "row"
        )
        rejects.append(rejects_of_games(games, faults, "piece"))
        ids = tables["games"].select("source_game_id", id="game_id")
        records = games.filter(~pl.col("row").is_in(list(faults)))
        records = records.join(ids, "source_game_id", maintain_order="left").explode(FILE, POSITION)
        shared = 0 if last_wins else _ids_shared(found)
    elif isinstance(found, pl.DataFrame) and len(found):
        tables = player_tables(found, naming, mapping.method, mapping.hidden)
        records = found.select(
            FILE, POSITION, "as_of", piece_of_row, id=naming.player_ids(found["name"])
        )
    receipts = [
        Receipt(piece.file, place, part.filtered, part.duplicates)
        for piece, part, place in zip(pieces, parts, places, strict=True)
    ]
    refused = pl.concat(rejects).sort("file", "position", maintain_order=True)
    return Tabled(tables, records, refused, receipts, shared)
