"""Read files through one mapping, a chunk at a time."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from plylake.ingest import limits
from plylake.ingest.chunking import Reading
from plylake.ingest.files import DataFile
from plylake.ingest.filters import Filters
from plylake.ingest.formats import format_of
from plylake.ingest.mapping import expressions
from plylake.ingest.mapping.cells import flags
from plylake.ingest.mapping.conventions import Conventions
from plylake.ingest.mapping.gather import Gathering, Keeper, gathering
from plylake.ingest.mapping.joins import Lookup
from plylake.ingest.mapping.lists import each_item
from plylake.ingest.mapping.rows import FILE, Rows, Scope
from plylake.ingest.mapping.spec import Mapping
from plylake.ingest.mapping.to_games import outline
from plylake.ingest.mapping.to_players import to_players
from plylake.ingest.mapping.values import evaluate
from plylake.ingest.parts import Part
from plylake.ingest.pieces import Piece, Place, mapped, part_of, rows_in_a_task
from plylake.ingest.readers.base import FAULT, POSITION, Chunk, column_key
from plylake.ingest.sieve import Sieve
from plylake.ingest.unread import suspects
from plylake.rules.records import GameRecords
from plylake.support.errors import PlylakeError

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


@dataclass(frozen=True)
class _Shown(DataFile):
    """A file under the names that rejects and the mapping know it by."""

    label: str = ""
    names: tuple[str, str] = ("", "")

    name = property(lambda self: self.label)
    plain_name = property(lambda self: self.names[0])
    folder_name = property(lambda self: self.names[1])


def labels_of(files: Sequence[DataFile]) -> dict[DataFile, str]:
    """Each file's name, after as many of its folders as tell it from the others."""
    labels = {file: file.name for file in files}
    for depth in range(max((len(file.path.resolve().parents) for file in files), default=0)):
        counts = Counter(labels.values())
        for file in (each for each in files if counts[labels[each]] > 1):
            for folder in file.path.resolve().parents[depth : depth + 1]:
                labels[file] = f"{DataFile(folder).name}/{labels[file]}"
    return labels


@dataclass(frozen=True)
class Directions:
    """What the lake's knowledge of a file changes in how it is read."""

    label: str
    log_id: int = 0
    names: tuple[str, str] | None = None  # its `_file` and `_folder`, if it has had others
    is_behind: bool = False  # its last record may be half of one that another file has whole


class Stream:
    def __init__(
        self, mapping: Mapping, files: Sequence[DataFile], given: Sequence[DataFile]
    ) -> None:
        """`given` are all the files found, among which a join may find its own."""
        self.mapping, self._wanted = mapping, _wanted(mapping)
        self._lookups = [Lookup(mapping, each, self._wanted, given) for each in mapping.join]
        self.files = [file for file in files if not self.looks_up(file)]
        self._has_content = any(file.path.stat().st_size for file in self.files)
        self.starts: dict[DataFile, Place] = {}  # of the files that are read on from a place
        self.directions: dict[DataFile, Directions] = {}
        self.may_give_up = True  # on files that are nearly all rejects
        self.keeper: Keeper | None = None
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)  # of gathered rows, by label
        self._found: set[object] = set()
        self._checked: set[DataFile] = set()
        self._begun: Reading | None = None  # so that a check does not cost a second reading
        self.taken = 0  # games or players that have passed the filters
        self.skipped = 0

    def looks_up(self, file: DataFile) -> bool:
        return any(each.is_looked_up(file) for each in self._lookups)

    def joined_to(self, file: DataFile) -> list[DataFile]:
        return [each for lookup in self._lookups for each in lookup.files_for(file)]

    def _reading(self, file: DataFile) -> Reading:
        begun, start = self._begun, self.starts.get(file)
        if begun and (begun.file, begun.start) == (file, start):
            self._begun = None
            return begun
        form = format_of(file, self.mapping.format)
        return Reading(file, form, self.mapping.options(self._wanted), start)

    def _scope(self, reading: Reading) -> Scope:
        assert reading.first is not None
        conventions = Conventions(self.mapping, reading.file.name, reading.first)
        conventions.recall(reading.start.learnt if reading.start else {})
        found = None if self.starts else self._found
        file = reading.file
        if told := self.directions.get(file):
            names = told.names or (file.plain_name, file.folder_name)
            file = _Shown(file.path, file.member, label=told.label, names=names)
        return Scope(file, reading.format, conventions, found=found)

    def _chunks(self, reading: Reading) -> Iterator[tuple[Chunk, Place]]:
        told = self.directions.get(reading.file)
        for chunk, place in reading.chunks():
            if told and told.is_behind and place.is_end:
                rows = chunk.rows.filter(pl.col(POSITION) < place.last)
                rejects = [each for each in chunk.rejects if each.position < place.last]
                fewer = len(chunk.rows) + len(chunk.rejects) - len(rows) - len(rejects)
                chunk = replace(chunk, rows=rows, rejects=rejects, filtered=chunk.filtered + fewer)
            yield chunk, place

    def _pass_over_new_logs(self) -> None:
        """One that has just been opened must not hold up the others."""
        empty = [file for file in self.files if not file.path.stat().st_size]
        for file in empty if self._has_content else ():
            if format_of(file, self.mapping.format).resumable:
                log.warning("%s is empty, and is passed over.", file.name)
                self.files = [each for each in self.files if each != file]

    def check(self) -> None:
        """Refuse a wrong file or a wrong column before any work. Drops files with no records."""
        layouts = set()
        self._pass_over_new_logs()
        for file in [each for each in self.files if each not in self._checked]:
            if (first := (reading := self._reading(file)).first) is None:
                continue
            self._checked.add(file)
            self._begun = self._begun or reading
            if len(first.rows) and (names := tuple(first.rows.columns)) not in layouts:
                layouts.add(names)
                sieve = Sieve.of(Chunk(first.rows.clear()), self._scope(reading))
                mapped(self._sifted(sieve).rows, self.mapping)
        self.files = [file for file in self.files if file in self._checked]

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

    def _pools(self, may_pool: bool) -> Iterator[tuple[int, list[Sieve], Place | None]]:
        """Chunks that can be mapped together, with the number of the last one's file."""
        pool: list[Sieve] = []
        home, size, number = None, 0, 0
        for file_no, file in enumerate(self.files):
            folder = file.path.parent if file.member is None else (file.path, file.folder_name)
            reading, scope = self._reading(file), None
            for chunk, place in self._chunks(reading):
                scope = scope or self._scope(reading)
                if pool and (folder != home or size >= ROWS_IN_A_POOL):
                    yield number, pool, None
                    pool, size = [], 0
                pool.append(Sieve.of(chunk, scope))
                home, size, number = folder, size + len(chunk.rows), file_no
                if not (may_pool and scope.format.pooled):
                    yield number, pool, place
                    pool, size = [], 0
        if pool:
            yield number, pool, None

    def _sieves(
        self, advance: Advance, *, may_pool: bool = False
    ) -> Iterator[tuple[int, Sieve, Place | None]]:
        for file_no, pool, place in self._pools(may_pool):
            sieve = Sieve.pooled(pool)
            read = len(sieve.rows) + len(sieve.rejects)
            yield file_no, self._sifted(sieve) if len(sieve.rows) else sieve, place
            advance(read)

    def _passing(self, rows: Rows, filters: Filters) -> pl.Series:
        if self.mapping.per == "player":
            return filters.players_passing(to_players(rows, self.mapping))
        return filters.games_passing(outline(rows, self.mapping))

    def _after_skipping(self, passes: pl.Series, filters: Filters) -> pl.Series:
        kept = passes & (passes.cum_sum() > min(filters.skip - self.skipped, len(passes)))
        self.skipped += int((passes & ~kept).sum())
        return kept

    def _choose(self, sieve: Sieve, filters: Filters) -> None:
        if len(sieve.rows) and filters.look_at_records:
            sieve.keep(self._passing(sieve.rows, filters))
        sieve.drop_faulty()
        if self.skipped < filters.skip:
            sieve.keep(self._after_skipping(sieve.rows.frame[FAULT].is_null(), filters))
        if filters.limit:
            sieve.stop_after(filters.limit - self.taken)
        self.taken += len(sieve.rows)

    def _in_order(self, filters: Filters, advance: Advance) -> Iterator[Piece]:
        mapping, size, taught_by = self.mapping, rows_in_a_task(self.mapping), None
        # A limit stops at a place in one file.
        for file_no, sieve, place in self._sieves(advance, may_pool=not filters.limit):
            self._choose(sieve, filters)
            conventions, contents = sieve.rows.scope.conventions, list[Sieve | Part]()
            has_sequel = len(sieve.rows) > size or (place and not place.is_end)
            # The first rows are mapped here, to learn what the workers need for the rest.
            if len(sieve.rows) and (taught_by is None or (taught_by != file_no and has_sequel)):
                contents += part_of(sieve, mapping).divided()
                taught_by = file_no
            else:
                conventions.look_at(sieve.rows.frame)
                contents += sieve.divided(size)
            file = self.files[file_no]
            yield from (Piece(mapping, each, file) for each in contents[:-1])
            place = place and replace(place, learnt=conventions.copy().learnt)
            yield Piece(mapping, contents[-1], file, place)
            if self.taken == filters.limit:
                return

    def _gather(self, waiting: Gathering, advance: Advance) -> list[Piece]:
        """Gives what the files have besides rows."""
        leavings, unread, read, rejected = [], defaultdict(list), 0, 0
        for file_no, sieve, place in self._sieves(advance):
            file, left = self.files[file_no], sieve.leavings(self.mapping)
            leavings.append(Piece(self.mapping, left, file, place))
            told = self.directions.get(file, Directions(file.name, file_no))
            self.counts[told.label].update(read=len(sieve.rows) + len(left.rejects) + left.filtered)
            if len(sieve.rows):
                records = mapped(sieve.rows, self.mapping)
                assert isinstance(records, GameRecords)
                waiting.add(told.log_id, records)
                rejected += records.games[FAULT].count()
            rejected += len(left.rejects)
            read += len(sieve.rows) + len(left.rejects) + left.filtered
            if self.may_give_up and limits.is_mostly_rejects(rejected, read):
                raise PlylakeError(
                    f"{rejected:,} of the first {read:,} records are rejected, so reading stops "
                    f"in {told.label}. Check it and the mapping. `--max-rejects 100%` reads on."
                )
            if len(left.rejects) and self.mapping.per != "game":
                unread[file, told].append(left.rejects)
        for (file, told), rejects in unread.items():
            reading = self._reading(file)
            assert reading.first
            scope = self._scope(reading)
            find = partial(suspects, pl.concat(rejects), first=reading.first, scope=scope)
            waiting.add_unread(told.log_id, told.label, find)
        return leavings

    def _gathered(self, filters: Filters, advance: Advance) -> Iterator[Piece]:
        with gathering(self.mapping) as waiting:
            leavings = self._gather(waiting, advance)
            for part in waiting.parts(self.keeper):
                yield from leavings  # first, since they say where each file ends
                leavings.clear()
                records = part.records
                assert isinstance(records, GameRecords)
                passes = self._after_skipping(filters.games_passing(records), filters)
                if filters.limit:
                    passes &= passes.cum_sum() <= filters.limit - self.taken
                self.taken += int(passes.sum())
                labels = records.games[FILE].filter(~passes).explode().drop_nulls()
                for label, count in labels.value_counts().iter_rows():
                    self.counts[label].update(sorted_out=count)
                part = replace(part, records=records.keep(passes), filtered=len(labels))
                yield from (Piece(self.mapping, each) for each in part.divided())
            yield from leavings

    def pieces(self, filters: Filters, advance: Advance) -> Iterator[Piece]:
        yield from (self._gathered if self.mapping.is_gathered else self._in_order)(
            filters, advance
        )
        for lookup in self._lookups:
            lookup.warn()
