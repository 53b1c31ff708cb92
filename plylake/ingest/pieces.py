"""The units in which a corpus is handed to workers, and where in its file each one ends."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import polars as pl

from plylake.ingest.files import DataFile
from plylake.ingest.mapping.conventions import Learnt
from plylake.ingest.mapping.fingerprint import fingerprints
from plylake.ingest.mapping.rows import FILE, Rows
from plylake.ingest.mapping.spec import Mapping
from plylake.ingest.mapping.to_games import to_games
from plylake.ingest.mapping.to_players import to_players
from plylake.ingest.mapping.values import evaluate, identity
from plylake.ingest.parts import ROWS_IN_A_PART, Part, rejects_in
from plylake.ingest.readers.base import FAULT, POSITION
from plylake.ingest.readers.chunks import CHUNK_CHARACTERS, CHUNK_RECORDS
from plylake.ingest.sieve import Sieve
from plylake.rules.records import TELEMETRY, GameRecords

GAMES_IN_A_TASK = 6000  # with their moves
PIECES_IN_A_TASK = 50  # each costs a few milliseconds however small it is


@dataclass(frozen=True)
class Place:
    """How far a file has been read. Reading on begins with `last`, which may be half written."""

    last: int  # a position
    second_chunk: int = 0  # its first position. The first has the header, and is always read
    on_lines: bool = True
    is_end: bool = False
    learnt: Learnt = field(default_factory=dict)


def rows_in_a_task(mapping: Mapping) -> int:
    return GAMES_IN_A_TASK if mapping.moves else CHUNK_RECORDS


def mapped(rows: Rows, mapping: Mapping) -> GameRecords | pl.DataFrame:
    if mapping.per == "player":
        return to_players(rows, mapping)
    records = to_games(rows, mapping)
    if not (mapping.former_ids and mapping.id):
        return records
    own, former = records.games["source_game_id"], []
    has_id = identity(rows, mapping.id, "id").is_not_null()  # or else it has its fingerprint
    for value in mapping.former_ids:
        ids = evaluate(rows, value, "former_ids", "text")
        if (unnamed := ids.is_null() & has_id).any():
            ids = ids.scatter(unnamed.arg_true(), fingerprints(rows.keep(unnamed)))
        former.append(pl.when(ids != own).then(ids))
    listed = pl.concat_list(former).list.drop_nulls()
    return replace(records, games=records.games.with_columns(former_ids=listed))


def part_of(sieve: Sieve, mapping: Mapping) -> Part:
    if not len(sieve.rows):
        return sieve.leavings(mapping)
    records, left = mapped(sieve.rows, mapping), sieve.leavings(mapping)
    rows = records.games if isinstance(records, GameRecords) else records
    left = replace(left, rejects=pl.concat([left.rejects, rejects_in(rows)]))
    sound = rows[FAULT].is_null()
    if isinstance(records, GameRecords):
        games = rows.drop(FAULT).with_columns(pl.concat_list(each) for each in (FILE, POSITION))
        return replace(left, records=replace(records, games=games).keep(sound))
    figures = pl.selectors.by_name("rating") | pl.selectors.starts_with(TELEMETRY)
    players = rows.filter(sound, pl.any_horizontal(figures.is_not_null()))
    without = int(sound.sum()) - len(players)
    return replace(left, records=players, filtered=left.filtered + without)


@dataclass(frozen=True)
class Piece:
    mapping: Mapping
    content: Sieve | Part  # still to be mapped, or mapped
    file: DataFile | None = None  # if all its records are from one
    place: Place | None = None  # if it ends a chunk

    @property
    def weight(self) -> float:
        """Its share of a task."""
        if isinstance(self.content, Part):
            return self.content.size / ROWS_IN_A_PART
        rows = self.content.rows.frame
        by_count = (len(rows) + len(self.content.rejects)) / rows_in_a_task(self.mapping)
        return max(by_count, rows.estimated_size() / CHUNK_CHARACTERS, 1 / PIECES_IN_A_TASK)

    def done(self) -> tuple[Part, Place | None]:
        if isinstance(self.content, Part):
            return self.content, self.place
        part, learnt = (
            part_of(self.content, self.mapping),
            self.content.rows.scope.conventions.learnt,
        )
        return part, self.place and replace(self.place, learnt=learnt)


def tasks(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    """Small pieces go together, so that a thousand small files cost little more than one."""
    waiting, weight = [], 0.0
    for piece in pieces:
        waiting.append(piece)
        if (weight := weight + piece.weight) >= 0.5:
            yield waiting
            waiting, weight = [], 0.0
    if waiting:
        yield waiting
