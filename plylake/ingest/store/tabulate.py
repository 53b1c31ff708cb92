"""A worker's share of an ingest: from pieces of a corpus to the lake's tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from plylake.ingest.file_reader import Place
from plylake.ingest.mapping.spec import FILE, Mapping
from plylake.ingest.parts import Part, joined, refused_games
from plylake.ingest.pieces import Piece
from plylake.ingest.readers.base import POSITION
from plylake.ingest.tables import Naming, game_tables, player_tables
from plylake.rules.records import TAG, GameRecords
from plylake.support.workers import Advance
from plylake.warehouse.redaction import Redactor
from plylake.warehouse.schema import Tables

REPEAT = "\0"  # then a number, after an id that an earlier game of the task has

_RECORDS = pl.Schema({FILE: pl.String(), POSITION: pl.Int64(), "id": pl.Int64()})


@dataclass
class Tabled:
    left_out: pl.DataFrame
    places: list[Place]
    batches_ended: int  # of gathered rows
    tables: Tables = field(default_factory=dict)
    # A row for each sound record: its FILE and POSITION, and the `id` of its game or player. A
    # game's have `is_chosen` among the versions offered, and a player's have `as_of`.
    records: pl.DataFrame = field(default_factory=_RECORDS.to_frame)
    players: pl.DataFrame | None = None  # `Naming.players`, as far as this task can tell them apart
    former_ids: dict[int, list[str]] = field(default_factory=dict)  # by game


def _add_games(
    tabled: Tabled, found: GameRecords, mapping: Mapping, naming: Naming, redactor: Redactor
) -> None:
    games, name = found.games, pl.col("source_game_id")
    if games["source_game_id"].n_unique() < len(games):
        numbered = name + REPEAT + pl.int_range(pl.len()).cast(pl.String)
        games = games.with_columns(pl.when(name.is_first_distinct()).then(name).otherwise(numbered))
    games = redactor.columns(games, "match_id", *(x for x in games.columns if x.startswith(TAG)))
    found, tabled.players = naming.identified(replace(found, games=games))
    tabled.tables, faults = game_tables(mapping.rules, found, naming, mapping.hidden)
    tabled.left_out = tabled.left_out.vstack(refused_games(games, faults))
    sound = games.filter(~pl.int_range(pl.len()).is_in(list(faults)))
    sound = sound.with_columns(id=tabled.tables["games"]["game_id"])
    records = sound.select(*_RECORDS, is_chosen=True).explode(FILE, POSITION)
    tabled.records = records.drop_nulls(POSITION)
    if "former_ids" in sound:
        renamed = sound.filter(pl.col("former_ids").list.len() > 0)
        tabled.former_ids = dict(renamed["id", "former_ids"].iter_rows())


def _add_players(tabled: Tabled, found: pl.DataFrame, mapping: Mapping, naming: Naming) -> None:
    who, unstated = ["name", "is_agent"], pl.lit(None, pl.Boolean)
    found = found.with_columns(
        is_agent=pl.col("is_agent").fill_null(False) if mapping.agent else unstated
    )
    tabled.players = players = naming.players(found)
    found = found.join(players[*who, "player_id"], who, nulls_equal=True, maintain_order="left")
    tabled.tables = player_tables(found, mapping.method, mapping.hidden)
    tabled.records = found.select(FILE, POSITION, "as_of", id="player_id")


def tabulate(
    mapping: Mapping, naming: Naming, redactor: Redactor, task: Sequence[Piece | Part], _: Advance
) -> Tabled:
    whole = joined(parts := [each.mapped() for each in task])
    places = [each.place for each in parts if each.place]
    tabled = Tabled(whole.left_out, places, sum(each.ends_batch for each in parts))
    naming = replace(naming, known=naming.register(is_final=False))
    if isinstance(whole.records, GameRecords) and len(whole.records):
        _add_games(tabled, whole.records, mapping, naming, redactor)
    elif isinstance(whole.records, pl.DataFrame) and len(whole.records):
        _add_players(tabled, whole.records, mapping, naming)
    return tabled
