"""Read files through one mapping, a chunk at a time."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from plylake.games.records import TELEMETRY, GameRecords
from plylake.ingest.files import DataFile
from plylake.ingest.filters import Filters
from plylake.ingest.formats import format_of
from plylake.ingest.mapping import expressions
from plylake.ingest.mapping.cells import flags
from plylake.ingest.mapping.conventions import Conventions
from plylake.ingest.mapping.gather import gathered
from plylake.ingest.mapping.joins import Lookup
from plylake.ingest.mapping.lists import each_item
from plylake.ingest.mapping.rows import FILE, Rows, Scope
from plylake.ingest.mapping.spec import Mapping
from plylake.ingest.mapping.to_games import outline, to_games
from plylake.ingest.mapping.to_players import to_players
from plylake.ingest.mapping.values import evaluate
from plylake.ingest.parts import Part, merged, rejects_in
from plylake.ingest.readers.base import FAULT, POSITION, Chunk, column_key
from plylake.ingest.sieve import Sieve
from plylake.support.parallel import read_ahead

log = logging.getLogger(__name__)

LONGEST_REASON = 200
ROWS_IN_A_POOL = 2000

Advance = Callable[[int], None]


def _wanted(mapping: Mapping) -> frozenset[str]:
    """The names that a header should have."""
    names = []
    for _, text in mapping.references():
        names.append(text)
        with suppress(ValueError):  # not SQL, so a name
            names += [str(path[0]) for path in expressions.parse(text).paths]
    return frozenset(map(column_key, names))


class Stream:
    def __init__(
        self, mapping: Mapping, files: Sequence[DataFile], given: Sequence[DataFile]
    ) -> None:
        """`given` are all the files found, among which a join may find its own."""
        self.mapping, self._wanted = mapping, _wanted(mapping)
        self._lookups = [Lookup(mapping, each, self._wanted, given) for each in mapping.join]
        self.files = [file for file in files if not self.looks_up(file)]
        self._found: set[object] = set()
        self.taken = 0  # games or players that have passed the filters
        self.skipped = 0

    def looks_up(self, file: DataFile) -> bool:
        return any(each.is_looked_up(file) for each in self._lookups)

    def _chunks(self, file: DataFile) -> Iterator[tuple[Chunk, Scope]]:
        form, scope = format_of(file, self.mapping.format), None
        for chunk in form.read(file, self.mapping.options(self._wanted)):
            if scope is None:
                conventions = Conventions(self.mapping, file.name, chunk)
                scope = Scope(file, form, conventions, found=self._found)
            yield chunk, scope

    def check(self) -> None:
        """Refuse a wrong file or a wrong column before any work. Drops files with no records."""
        with_records, checked = [], set()
        for file in self.files:
            for chunk, scope in self._chunks(file):
                with_records.append(file)
                if len(chunk.rows) and (names := tuple(chunk.rows.columns)) not in checked:
                    checked.add(names)
                    self._map(self._sifted(Sieve.of(Chunk(chunk.rows.clear()), scope)).rows)
                break
        self.files = with_records

    def _sifted(self, sieve: Sieve) -> Sieve:
        mapping = self.mapping
        if mapping.unnest:
            items = each_item(sieve.rows, mapping.unnest, "unnest")
            unnested = items.as_records()
            sieve.keep(pl.Series(np.bincount(items.record_of_row, minlength=len(sieve.rows)) > 0))
            sieve.drop_faulty()
            sieve.rows = unnested.keep(unnested.frame[FAULT].is_null())
        for lookup in self._lookups:
            sieve.rows = lookup.add_to(sieve.rows)
        if mapping.where:
            sieve.keep(evaluate(sieve.rows, mapping.where, "where", "flag"))
        if mapping.reject:
            reasons = evaluate(sieve.rows, mapping.reject, "reject", "text").str.head(
                LONGEST_REASON
            )
            said = flags(reasons)
            reasons = reasons.set(said.eq_missing(False), None)
            reasons = reasons.set(said.eq_missing(True), "the mapping rejects it")
            sieve.rows.reject(
                reasons.is_not_null().arg_true().to_numpy(), list(reasons.drop_nulls())
            )
        return sieve

    def _map(self, rows: Rows) -> GameRecords | pl.DataFrame:
        return (to_players if self.mapping.per == "player" else to_games)(rows, self.mapping)

    def _pools(self, may_pool: bool) -> Iterator[tuple[int, list[Sieve]]]:
        """Chunks that can be mapped together, with the number of the last one's file."""
        pool: list[Sieve] = []
        place, size, number = None, 0, 0
        for file_no, file in enumerate(self.files):
            folder = file.path.parent if file.member is None else (file.path, file.folder_name)
            for chunk, scope in self._chunks(file):
                if pool and (folder != place or size >= ROWS_IN_A_POOL):
                    yield number, pool
                    pool, size = [], 0
                pool.append(Sieve.of(chunk, scope))
                place, size, number = folder, size + len(chunk.rows), file_no
                if not (may_pool and scope.format.pooled):
                    yield number, pool
                    pool, size = [], 0
        if pool:
            yield number, pool

    def _sieves(self, advance: Advance, *, may_pool: bool = False) -> Iterator[tuple[int, Sieve]]:
        for file_no, pool in self._pools(may_pool):
            sieve = Sieve.pooled(pool)
            read = len(sieve.rows) + len(sieve.rejects)
            yield file_no, self._sifted(sieve) if len(sieve.rows) else sieve
            advance(read)

    def _passing(self, rows: Rows, filters: Filters) -> pl.Series:
        if self.mapping.per == "player":
            return filters.players_passing(to_players(rows, self.mapping))
        return filters.games_passing(outline(rows, self.mapping))

    def _part(self, sieve: Sieve) -> Part:
        if not len(sieve.rows):
            return sieve.leavings(self.mapping)
        records, left = self._map(sieve.rows), sieve.leavings(self.mapping)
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

    def _after_skipping(self, passes: pl.Series, filters: Filters) -> pl.Series:
        kept = passes & (passes.cum_sum() > min(filters.skip - self.skipped, len(passes)))
        self.skipped += int((passes & ~kept).sum())
        return kept

    def _in_order(self, filters: Filters, advance: Advance) -> Iterator[Part]:
        # A limit stops at a place in one file.
        for _, sieve in self._sieves(advance, may_pool=not filters.limit):
            if len(sieve.rows) and filters.look_at_records:
                sieve.keep(self._passing(sieve.rows, filters))
            sieve.drop_faulty()
            if self.skipped < filters.skip:
                sieve.keep(self._after_skipping(sieve.rows.frame[FAULT].is_null(), filters))
            if filters.limit:
                sieve.stop_after(filters.limit - self.taken)
            self.taken += len(sieve.rows)
            yield self._part(sieve)
            if self.taken == filters.limit:
                return

    def _gathered(self, filters: Filters, advance: Advance) -> Iterator[Part]:
        leavings = []

        def mapped() -> Iterator[tuple[int, GameRecords]]:
            for file_no, sieve in self._sieves(advance):
                leavings.append(sieve.leavings(self.mapping))
                if len(sieve.rows):
                    yield file_no, to_games(sieve.rows, self.mapping)

        for part in gathered(self.mapping, mapped()):
            records = part.records
            assert isinstance(records, GameRecords)
            passes = self._after_skipping(filters.games_passing(records), filters)
            if filters.limit:
                passes &= passes.cum_sum() <= filters.limit - self.taken
            self.taken += int(passes.sum())
            filtered = int(records.games[POSITION].filter(~passes).list.len().sum())
            yield replace(part, records=records.keep(passes), filtered=filtered)
        yield from leavings
        unread = sum(len(each.rejects) for each in leavings)
        if unread and self.mapping.per != "game":
            log.warning(
                "A game may lack a row that could not be split into fields (%d such).", unread
            )

    def parts(self, filters: Filters, advance: Advance) -> Iterator[Part]:
        if self.mapping.is_gathered:
            yield from merged(self._gathered(filters, advance))
        else:
            yield from merged(read_ahead(self._in_order(filters, advance)))
        for lookup in self._lookups:
            lookup.warn()
