"""A worker's task: pieces of rows are mapped to parts, and those become the lake's tables.

Each record read is in one part, either mapped or left out.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from plylake.ingest import limits
from plylake.ingest.file_reader import Place
from plylake.ingest.mapping.records import to_games, to_players
from plylake.ingest.mapping.rows import Rows, Scope
from plylake.ingest.mapping.spec import FILE, Mapping
from plylake.ingest.readers.base import FAULT, POSITION, Chunk
from plylake.ingest.readers.chunks import CHUNK_CHARACTERS, CHUNK_RECORDS
from plylake.ingest.tables import Naming, game_tables, player_tables
from plylake.rules.records import TAG, TELEMETRY, GameRecords
from plylake.support.errors import PlylakeError
from plylake.support.workers import Advance
from plylake.warehouse.redaction import Redactor
from plylake.warehouse.schema import Tables

GAMES_IN_A_TASK = 12_000  # with their moves
PIECES_IN_A_TASK = 50  # each costs a few milliseconds however small it is
ROWS_IN_A_PART = 300_000  # of games, seats and moves together

OUTCOME = "outcome"  # `filtered`, `rejected` or `duplicates`, as `Ingested` counts them
LEFT_OUT = pl.Schema({FILE: pl.String, POSITION: pl.Int64, FAULT: pl.String, OUTCOME: pl.String})

REPEAT = "\0"  # then a number, after an id that an earlier game of the task has

_NONE_LEFT_OUT = LEFT_OUT.to_frame()
_NO_REJECTS = pl.DataFrame(schema={"file": pl.String, "position": pl.Int64, "reason": pl.String})
_RECORDS = pl.Schema({FILE: pl.String(), POSITION: pl.Int64(), "id": pl.Int64()})


def left_out(rows: pl.DataFrame, outcome: str) -> pl.DataFrame:
    """A row for each record. A game has its records' FILE and POSITION as lists."""
    rows = rows.select(FILE, POSITION, FAULT if FAULT in rows else pl.lit(None).alias(FAULT))
    if rows[POSITION].dtype == pl.List:
        rows = rows.explode(FILE, POSITION).drop_nulls(POSITION)
    return rows.with_columns(pl.lit(outcome).alias(OUTCOME)).cast(LEFT_OUT)


def faulty(rows: pl.DataFrame) -> pl.DataFrame:
    if not rows[FAULT].count():
        return _NONE_LEFT_OUT.clone()
    return left_out(rows.filter(pl.col(FAULT).is_not_null()), "rejected")


def refused_games(games: pl.DataFrame, faults: dict[int, str]) -> pl.DataFrame:
    """`faults` go by the games' rows."""
    reasons = pl.Series(FAULT, list(faults.values()), pl.String)
    return left_out(games[FILE, POSITION].gather(list(faults)).with_columns(reasons), "rejected")


def rejects_among(records: pl.DataFrame) -> pl.DataFrame:
    """Of records that were left out, as the table `rejects` has them."""
    if records.is_empty():
        return _NO_REJECTS.clone()
    rejects = records.filter(outcome="rejected").sort(FILE, POSITION, maintain_order=True)
    return rejects.select(file=FILE, position=POSITION, reason=FAULT)


def outcomes_in(records: pl.DataFrame) -> Counter[str]:
    return Counter(dict(records[OUTCOME].value_counts().iter_rows()))


def stop_if_hopeless(counts: Counter[str], advice: str = "") -> None:
    """`counts` has every record that has been read, by its outcome."""
    if limits.is_mostly_rejects(counts["rejected"], counts.total()):
        raise PlylakeError(
            f"{counts['rejected']:,} of the first {counts.total():,} records are rejected, so "
            f"reading stops.{advice} Check the file and the mapping. `ingest --max-rejects 100%` "
            "reads on."
        )


@dataclass(frozen=True)
class Part:
    records: GameRecords | pl.DataFrame | None  # games or players
    left_out: pl.DataFrame
    place: Place | None = None  # if it ends a chunk of a file
    ends_batch: bool = False  # of gathered rows

    @property
    def weight(self) -> float:
        """Its share of a worker's task."""
        frames = [self.records, self.left_out]
        if isinstance(self.records, GameRecords):
            frames += [self.records.seats, self.records.moves]
        return sum(len(each) for each in frames if each is not None) / ROWS_IN_A_PART

    def mapped(self) -> "Part":
        return self

    def divided(self) -> list["Part"]:
        """Parts of a usual size. The last has all but the games."""
        records = self.records
        if not isinstance(records, GameRecords) or (count := round(self.weight)) < 2:
            return [self]
        number = pl.int_range(len(records), eager=True) * count // max(len(records), 1)
        *others, last = [records.keep(number == x) for x in number.unique().sort()] or [records]
        parts = [Part(each, self.left_out.clear()) for each in others]
        return [*parts, replace(self, records=last)]


def joined(parts: Sequence[Part]) -> Part:
    games = [each.records for each in parts if isinstance(each.records, GameRecords)]
    players = [each.records for each in parts if isinstance(each.records, pl.DataFrame)]
    if len(parts) == 1:
        return Part(parts[0].records, parts[0].left_out)
    records = GameRecords.joined(games) if games else pl.concat(players) if players else None
    return Part(records, pl.concat([LEFT_OUT.to_frame(), *(each.left_out for each in parts)]))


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
        count = max(1, round(len(self.rows) / self.rows_in_a_task))
        size = max(1, math.ceil(len(self.rows) / count))
        frames = list(self.rows.frame.iter_slices(size)) or [self.rows.frame]
        *others, last = (
            replace(self.rows, scope=self.rows.scope.copy(), frame=each) for each in frames
        )
        return [*(type(self)(x, self.left_out.clear()) for x in others), replace(self, rows=last)]

    def keep(self, passes: pl.Series) -> None:
        """A row with a fault stays, since its fault may be why it does not pass."""
        passes = passes.fill_null(False) | self.rows.frame[FAULT].is_not_null()
        filtered = left_out(self.rows.origins.filter(~passes), "filtered")
        self.left_out = self.left_out.vstack(filtered)
        self.rows = self.rows.keep(passes)

    def drop_faulty(self) -> None:
        self.left_out = self.left_out.vstack(faulty(self.rows.origins))
        self.rows = self.rows.keep(self.rows.frame[FAULT].is_null())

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
    waiting, weight = list[Piece | Part](), 0.0
    for piece in pieces:
        if (own := piece.weight) >= 0.25 and weight:  # joining it to others would copy it
            yield waiting
            waiting, weight = [], 0.0
        waiting.append(piece)
        if (weight := weight + own) >= 0.5 or own >= 0.25:
            yield waiting
            waiting, weight = [], 0.0
    if waiting:
        yield waiting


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
        games = games.drop("game_id", strict=False)
    games = redactor.columns(games, "match_id", *(x for x in games.columns if x.startswith(TAG)))
    found, tabled.players = naming.identified(replace(found, games=games))
    tabled.tables, faults = game_tables(mapping.rules, found, naming, mapping.hidden, may_code=True)
    sound = games
    if faults:
        tabled.left_out = tabled.left_out.vstack(refused_games(games, faults))
        sound = games.filter(~pl.int_range(pl.len()).is_in(list(faults)))
    sound = sound.with_columns(id=tabled.tables["games"]["game_id"])
    records = sound.select(*_RECORDS, is_chosen=True).explode(FILE, POSITION)
    tabled.records = records.drop_nulls(POSITION)
    if "former_ids" in sound:
        renamed = sound.filter(pl.col("former_ids").list.len() > 0)
        tabled.former_ids = dict(renamed["id", "former_ids"].iter_rows())


def _add_players(tabled: Tabled, found: pl.DataFrame, mapping: Mapping, naming: Naming) -> None:
    unstated = pl.lit(None, pl.Boolean)
    found = found.with_columns(
        is_agent=pl.col("is_agent").fill_null(False) if mapping.agent else unstated
    )
    tabled.players, places = naming.players(found)
    found = found.with_columns(tabled.players["player_id"].gather(places))
    tabled.tables = player_tables(found, mapping.method, mapping.hidden)
    tabled.records = found.select(FILE, POSITION, "as_of", id="player_id")


def tabulate(
    mapping: Mapping, naming: Naming, redactor: Redactor, task: list[Piece | Part], _: Advance
) -> Tabled:
    """It empties the task, so that the file's text is freed once it is mapped."""
    whole = joined(parts := [task.pop(0).mapped() for _ in range(len(task))])
    places = [each.place for each in parts if each.place]
    tabled = Tabled(whole.left_out, places, sum(each.ends_batch for each in parts))
    naming = replace(naming, known=naming.register(is_final=False))
    if isinstance(whole.records, GameRecords) and len(whole.records):
        _add_games(tabled, whole.records, mapping, naming, redactor)
    elif isinstance(whole.records, pl.DataFrame) and len(whole.records):
        _add_players(tabled, whole.records, mapping, naming)
    return tabled
