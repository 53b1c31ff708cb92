"""A worker's share of an ingest: from pieces of a corpus to the lake's tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from plylake.ingest.files import DataFile
from plylake.ingest.mapping.rows import FILE
from plylake.ingest.mapping.spec import Mapping
from plylake.ingest.parts import joined, rejects_of_games
from plylake.ingest.pieces import Piece, Place
from plylake.ingest.readers.base import POSITION
from plylake.ingest.tables import Naming, game_tables, player_tables
from plylake.rules.records import TAG, GameRecords
from plylake.support.workers import Advance
from plylake.warehouse.redaction import Redactor
from plylake.warehouse.schema import Tables

REPEAT = "\0"  # then a number, after an id that an earlier game of the task has

_NO_RECORDS = {"piece": pl.Int64(), FILE: pl.String(), POSITION: pl.Int64(), "id": pl.Int64()}


@dataclass(frozen=True)
class Receipt:
    """What a piece held besides its records and its rejects."""

    file: DataFile | None
    place: Place | None
    filtered: int
    duplicates: int
    is_gathered: bool


@dataclass(frozen=True)
class Tabled:
    tables: Tables = field(default_factory=dict)
    # A row for each sound record: its `piece`, FILE and POSITION, and the `id` of its game or
    # player. A game's have `is_chosen` among the versions offered, and a player's have `as_of`.
    records: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=_NO_RECORDS))
    rejects: pl.DataFrame = field(default_factory=pl.DataFrame)  # also with `piece`
    players: pl.DataFrame | None = None  # `Naming.players`, as far as this task can tell them apart
    former_ids: dict[int, list[str]] = field(default_factory=dict)  # by game
    receipts: list[Receipt] = field(default_factory=list)  # by piece


def _of_games(
    found: GameRecords, pieces: pl.Series, mapping: Mapping, naming: Naming, redactor: Redactor
) -> Tabled:
    games, name = found.games, pl.col("source_game_id")
    if games["source_game_id"].n_unique() < len(games):
        numbered = name + REPEAT + pl.int_range(pl.len()).cast(pl.String)
        games = games.with_columns(pl.when(name.is_first_distinct()).then(name).otherwise(numbered))
    games = redactor.columns(games, "match_id", *(x for x in games.columns if x.startswith(TAG)))
    found, players = naming.identified(replace(found, games=games))
    tables, faults = game_tables(mapping.rules, found, naming, mapping.hidden)
    origins = games.select(name, FILE, POSITION, pieces, pl.col("^former_ids$"))
    rejects = rejects_of_games(origins, faults, "piece")
    ids = tables["games"].select(name, id="game_id")
    records, former = origins.join(ids, "source_game_id", maintain_order="left"), {}
    if "former_ids" in records:
        former = dict(
            records.filter(pl.col("former_ids").list.len() > 0)["id", "former_ids"].iter_rows()
        )
    records = records.select(*_NO_RECORDS, is_chosen=True).explode(FILE, POSITION)
    return Tabled(tables, records.drop_nulls(POSITION), rejects, players, former)


def _of_players(found: pl.DataFrame, pieces: pl.Series, mapping: Mapping, naming: Naming) -> Tabled:
    who, unstated = ["name", "is_agent"], pl.lit(None, pl.Boolean)
    found = found.with_columns(
        is_agent=pl.col("is_agent").fill_null(False) if mapping.agent else unstated
    )
    players = naming.players(found)
    found = found.join(players[*who, "player_id"], who, nulls_equal=True, maintain_order="left")
    tables = player_tables(found, mapping.method, mapping.hidden)
    records = found.select(FILE, POSITION, "as_of", pieces, id="player_id")
    return Tabled(tables, records, players=players)


def tabulate(naming: Naming, redactor: Redactor, pieces: Sequence[Piece], _: Advance) -> Tabled:
    parts, places = zip(*(piece.done() for piece in pieces), strict=True)
    mapping, found, tabled = parts[0].mapping, joined(parts).records, Tabled()
    naming = replace(naming, known=naming.register(is_final=False))
    lengths = [0 if part.records is None else len(part.records) for part in parts]
    piece_of_row = pl.Series("piece", np.repeat(np.arange(len(parts)), lengths))
    if isinstance(found, GameRecords) and len(found):
        tabled = _of_games(found, piece_of_row, mapping, naming, redactor)
    elif isinstance(found, pl.DataFrame) and len(found):
        tabled = _of_players(found, piece_of_row, mapping, naming)
    receipts = [
        Receipt(piece.file, place, part.filtered, part.duplicates, part.is_gathered)
        for piece, part, place in zip(pieces, parts, places, strict=True)
    ]
    rejects = [part.rejects.with_columns(piece=pl.lit(n, pl.Int64)) for n, part in enumerate(parts)]
    refused = pl.concat([*rejects, tabled.rejects], how="diagonal")
    refused = refused.sort("file", "position", maintain_order=True)
    return replace(tabled, rejects=refused, receipts=receipts)
