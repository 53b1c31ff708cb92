"""Rows that are still to be mapped, in the units in which they are handed to workers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from plylake.ingest.file_reader import Place
from plylake.ingest.mapping.rows import Rows, Scope
from plylake.ingest.mapping.spec import FILE
from plylake.ingest.mapping.to_games import to_games
from plylake.ingest.mapping.to_players import to_players
from plylake.ingest.parts import LEFT_OUT, Part, faulty, left_out
from plylake.ingest.readers.base import FAULT, POSITION, Chunk
from plylake.ingest.readers.chunks import CHUNK_CHARACTERS, CHUNK_RECORDS
from plylake.rules.records import TELEMETRY

GAMES_IN_A_TASK = 6000  # with their moves
PIECES_IN_A_TASK = 50  # each costs a few milliseconds however small it is


@dataclass
class Piece:
    """A chunk's rows, and the records that have been taken out of it."""

    rows: Rows
    left_out: pl.DataFrame
    place: Place | None = None  # if it ends a chunk of a file

    @classmethod
    def of(cls, chunk: Chunk, scope: Scope, place: Place | None = None) -> Self:
        others = [(scope.label, x.position, x.reason, "rejected") for x in chunk.rejects]
        others += [(scope.label, 0, "", "filtered")] * chunk.filtered  # a reader only counts these
        return cls(Rows.of(scope, chunk.rows), pl.DataFrame(others, LEFT_OUT, orient="row"), place)

    @classmethod
    def pooled(cls, pieces: Sequence[Self]) -> Self:
        """Untouched pieces of files that lie together, as one."""
        if len(pieces) == 1:
            return pieces[0]
        rows = replace(
            pieces[0].rows,
            frame=pl.concat((each.rows.frame for each in pieces), how="diagonal"),
            written=list(dict.fromkeys(name for each in pieces for name in each.rows.written)),
        )
        return cls(rows, pl.concat(each.left_out for each in pieces))

    @property
    def rows_in_a_task(self) -> int:
        return GAMES_IN_A_TASK if self.rows.mapping.moves else CHUNK_RECORDS

    @property
    def weight(self) -> float:
        """Its share of a worker's task."""
        by_size = self.rows.frame.estimated_size() / CHUNK_CHARACTERS
        by_count = (len(self.rows) + len(self.left_out)) / self.rows_in_a_task
        return max(by_size, by_count, 1 / PIECES_IN_A_TASK)

    def divided(self) -> list[Self]:
        """For workers, who share nothing. The last has all but the rows."""
        frames = list(self.rows.frame.iter_slices(self.rows_in_a_task)) or [self.rows.frame]
        *others, last = (
            replace(self.rows, scope=self.rows.scope.copy(), frame=each) for each in frames
        )
        return [*(type(self)(x, self.left_out.clear()) for x in others), replace(self, rows=last)]

    def keep(self, passes: pl.Series) -> None:
        """A row with a fault stays, since its fault may be why it does not pass."""
        passes = passes.fill_null(False) | self.rows.frame[FAULT].is_not_null()
        self.left_out = self.left_out.vstack(
            left_out(self.rows.origins.filter(~passes), "filtered")
        )
        self.rows = self.rows.keep(passes)

    def drop_faulty(self) -> None:
        self.left_out = self.left_out.vstack(faulty(self.rows.origins))
        self.rows = self.rows.keep(self.rows.frame[FAULT].is_null())

    def stop_after(self, count: int) -> None:
        """What lies after the last row wanted counts as never read."""
        if len(self.rows) >= count:
            last = self.rows.frame[POSITION][count - 1]
            self.keep(pl.int_range(len(self.rows), eager=True) < count)
            self.left_out = self.left_out.filter(pl.col(POSITION) <= last)

    def _games(self) -> Part:
        records = to_games(self.rows)
        games = records.games.drop(FAULT).with_columns(map(pl.concat_list, (FILE, POSITION)))
        sound = replace(records, games=games).keep(records.games[FAULT].is_null())
        return Part(sound, faulty(records.games))

    def _players(self) -> Part:
        players = to_players(self.rows)
        figures = pl.selectors.by_name("rating") | pl.selectors.starts_with(TELEMETRY)
        is_blank = pl.all_horizontal(figures.is_null())
        sound = players.filter(pl.col(FAULT).is_null())
        blank = left_out(sound.filter(is_blank), "filtered")
        return Part(sound.filter(~is_blank), faulty(players).vstack(blank))

    def mapped(self) -> Part:
        part = Part(None, self.left_out.clear())
        if len(self.rows):
            part = self._players() if self.rows.mapping.per == "player" else self._games()
        place = self.place and replace(self.place, learnt=self.rows.scope.conventions.copy().learnt)
        return Part(part.records, self.left_out.vstack(part.left_out), place)


def tasks(pieces: Iterable[Piece | Part]) -> Iterator[list[Piece | Part]]:
    """Small pieces go together, so that a thousand small files cost little more than one."""
    waiting, weight = [], 0.0
    for piece in pieces:
        waiting.append(piece)
        if (weight := weight + piece.weight) >= 0.5:
            yield waiting
            waiting, weight = [], 0.0
    if waiting:
        yield waiting
