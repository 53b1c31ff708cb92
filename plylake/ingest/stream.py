"""Read files through one mapping, a chunk at a time."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from plylake.ingest.file_reader import FileReader, Plan
from plylake.ingest.files import DataFile
from plylake.ingest.filters import Filters
from plylake.ingest.formats import format_of
from plylake.ingest.mapping.cells import flags
from plylake.ingest.mapping.joins import Lookup
from plylake.ingest.mapping.lists import each_item
from plylake.ingest.mapping.records import outline, to_games, to_players
from plylake.ingest.mapping.rows import Rows
from plylake.ingest.mapping.spec import Mapping, Value
from plylake.ingest.mapping.values import evaluate
from plylake.ingest.pieces import (
    Part,
    Piece,
    left_out,
    outcomes_in,
    rejects_among,
    stop_if_hopeless,
)
from plylake.ingest.readers.base import FAULT, POSITION, Chunk
from plylake.ingest.split_games.broken_lines import games_of_broken_lines
from plylake.ingest.split_games.gathering import Assembling, Gathering, gathering
from plylake.ingest.stated_games import reject_other_games
from plylake.rules.records import GameRecords
from plylake.support.parallel import read_ahead
from plylake.support.workers import Advance

log = logging.getLogger(__name__)

LONGEST_REASON = 200
ROWS_IN_A_POOL = 2000


def _reject(rows: Rows, reject: Value) -> None:
    if not (reasons := evaluate(rows, reject, "reject", "text")).count():
        return
    said = flags(reasons := reasons.str.head(LONGEST_REASON))
    reasons = reasons.set(said.eq_missing(False), None)
    reasons = reasons.set(said.eq_missing(True), "the mapping rejects it")
    rows.reject(reasons.is_not_null().arg_true().to_numpy(), list(reasons.drop_nulls()))


class Stream:
    def __init__(
        self, mapping: Mapping, files: Sequence[DataFile], given: Sequence[DataFile]
    ) -> None:
        """`given` are all the files found, among which a join may find its own."""
        self.mapping = mapping
        self.lookups = [Lookup(mapping, each, given) for each in mapping.join]
        self.plans = [Plan(file, file.name) for file in files if not self.looks_up(file)]
        self._has_content = any(plan.file.path.stat().st_size for plan in self.plans)
        self.may_give_up = True  # on files that are nearly all rejects
        self.has_past = True  # as `Scope` has it
        self._found: set[object] | None = set()
        self._begun: FileReader | None = None  # so that a check does not cost a second reading

    def looks_up(self, file: DataFile) -> bool:
        return any(each.is_looked_up(file) for each in self.lookups)

    def _reader(self, plan: Plan) -> FileReader:
        if (begun := self._begun) and (begun.plan, begun.start) == (plan, plan.start):
            self._begun = None
            return begun
        return FileReader(plan, self.mapping)

    def _is_a_new_log(self, file: DataFile) -> bool:
        """One that has just been opened must not hold up the others."""
        is_empty = self._has_content and not file.path.stat().st_size
        return is_empty and format_of(file, self.mapping.format).resumable

    def check(self) -> None:
        """Refuse a wrong file or a wrong column before any work. Drops files with no records."""
        layouts = set()
        if any(plan.start for plan in self.plans):  # the rows that are passed over have vouched
            self._found = None
        for plan in (each for each in self.plans if not each.is_checked):
            if self._is_a_new_log(plan.file):
                log.warning("%s is empty, and is passed over.", plan.file.name)
            elif first := (reader := self._reader(plan)).first:
                plan.is_checked, self._begun = True, self._begun or reader
                if len(first.rows) and (names := tuple(first.rows.columns)) not in layouts:
                    layouts.add(names)
                    empty = Piece.of(Chunk(first.rows.clear()), reader.scope(self._found))
                    self._apply_row_keys(empty)
                    (to_players if self.mapping.per == "player" else to_games)(empty.rows)
        self.plans = [plan for plan in self.plans if plan.is_checked]

    def _apply_row_keys(self, piece: Piece) -> None:
        mapping = self.mapping
        if mapping.unnest:
            items = each_item(piece.rows, mapping.unnest, "unnest")
            unnested = items.as_records()
            piece.keep(pl.Series(np.bincount(items.record_of_row, minlength=len(piece.rows)) > 0))
            piece.drop_faulty()
            piece.rows = unnested.keep(unnested.frame[FAULT].is_null())
        for lookup in self.lookups:
            piece.rows = lookup.add_to(piece.rows)
        if mapping.where:
            piece.keep(evaluate(piece.rows, mapping.where, "where", "flag"))
        if mapping.reject:
            _reject(piece.rows, mapping.reject)
        reject_other_games(piece.rows)

    def _pools(self, may_pool: bool) -> Iterator[tuple[Plan, list[Piece]]]:
        """Chunks that can be mapped together, with the plan of the last one's file."""
        pool: list[Piece] = []
        home, size, latest = None, 0, None
        for plan in self.plans:
            file, reader, scope = plan.file, self._reader(plan), None
            folder = file.path.parent if file.member is None else (file.path, file.folder_name)
            for chunk, place in reader.chunks():
                scope = scope or replace(reader.scope(self._found), has_past=self.has_past)
                is_pooled = may_pool and scope.format.pooled
                if latest and pool and (folder != home or size >= ROWS_IN_A_POOL or not is_pooled):
                    yield latest, pool
                    pool, size = [], 0
                if is_pooled:
                    pool.append(Piece.of(chunk, scope))
                    home, size, latest = folder, size + len(chunk.rows), plan
                else:
                    yield plan, [Piece.of(chunk, scope, place)]
        if latest and pool:
            yield latest, pool

    def _read(self, advance: Advance, *, may_pool: bool = False) -> Iterator[tuple[Plan, Piece]]:
        for plan, pool in self._pools(may_pool):
            piece = Piece.pooled(pool)
            read = len(piece.rows) + len(piece.left_out)
            if len(piece.rows):
                self._apply_row_keys(piece)
            yield plan, piece
            advance(read)

    def _apply_filters(self, piece: Piece, filters: Filters) -> None:
        if len(piece.rows) and filters.look_at_records:
            rows, is_a_list = piece.rows, self.mapping.per == "player"
            records = to_players(rows) if is_a_list else outline(rows, filters.tags)
            piece.keep(filters.passing(records))
        piece.drop_faulty()
        if filters.is_counting:
            piece.keep(filters.take(piece.rows.frame[FAULT].is_null()))
            if filters.is_full:  # what lies after the last row wanted counts as never read
                last = piece.rows.frame[POSITION][-1]
                piece.left_out = piece.left_out.filter(pl.col(POSITION) <= last)

    def _in_order(self, filters: Filters, advance: Advance) -> Iterator[Piece | Part]:
        taught_by = None
        # A limit stops at a place in one file.
        for plan, piece in self._read(advance, may_pool=not filters.limit):
            self._apply_filters(piece, filters)
            has_sequel = len(piece.rows) > piece.rows_in_a_task
            has_sequel |= piece.place is not None and not piece.place.is_end
            # The first rows are mapped here, to learn what the workers need for the rest.
            if len(piece.rows) and (taught_by is None or (taught_by != plan and has_sequel)):
                yield from piece.mapped().divided()
                taught_by = plan
            else:
                piece.rows.scope.conventions.look_at(piece.rows.frame)
                yield from piece.divided()
            if filters.is_full:
                return

    def _gather(self, waiting: Gathering, advance: Advance) -> list[Part]:
        """Gives what the files have besides rows."""
        others, broken, counts = [], dict[Plan, list[pl.DataFrame]](), Counter[str]()
        mapped = ((x, y, to_games(y.rows) if len(y.rows) else None) for x, y in self._read(advance))
        for plan, piece, records in read_ahead(mapped, 3):
            others.append(Part(None, piece.left_out, piece.place))
            counts += outcomes_in(piece.left_out)
            if records:
                waiting.add(plan.log_id, records)
                faults = records.games[FAULT]
                counts.update(rejected=faults.count(), sound=faults.null_count())
            if self.may_give_up:
                stop_if_hopeless(counts, f" It had reached {plan.label}.")
            if self.mapping.per != "game" and len(rejects := rejects_among(piece.left_out)):
                broken.setdefault(plan, []).append(rejects)
        for plan, lines in broken.items() if waiting.spool.count else ():
            seen = waiting.spool.ids_in(plan.log_id)
            spoilt = games_of_broken_lines(pl.concat(lines), seen, self._reader(plan))
            waiting.add_broken(plan.log_id, plan.label, spoilt)
        return others

    def _gathered(
        self, filters: Filters, advance: Advance, assembler: Assembling | None
    ) -> Iterator[Part]:
        with gathering(self.mapping) as waiting:
            others = self._gather(waiting, advance)
            for part in waiting.parts(assembler):
                yield from others  # first, since they say where each file ends
                others.clear()
                records = part.records
                assert isinstance(records, GameRecords)
                passes = filters.take(filters.passing(records))
                rest = part.left_out.vstack(left_out(records.games.filter(~passes), "filtered"))
                yield from replace(part, records=records.keep(passes), left_out=rest).divided()
            yield from others

    def pieces(
        self, filters: Filters, advance: Advance, assembler: Assembling | None = None
    ) -> Iterator[Piece | Part]:
        if self.mapping.is_gathered:
            yield from self._gathered(filters, advance, assembler)
        else:
            yield from self._in_order(filters, advance)
        for lookup in self.lookups:
            lookup.warn()
