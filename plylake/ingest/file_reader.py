"""One file's chunks, from its start or from where an earlier run stopped."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise

import polars as pl

from plylake.ingest.files import DataFile
from plylake.ingest.formats import format_of
from plylake.ingest.mapping.conventions import Conventions, Learnt
from plylake.ingest.mapping.rows import Scope
from plylake.ingest.mapping.spec import Mapping
from plylake.ingest.readers.base import POSITION, Chunk


@dataclass(frozen=True)
class Place:
    """How far a file has been read. Reading on begins with `last`, which may be half written."""

    label: str  # the file's
    last: int = 0  # a position
    second_chunk: int = 0  # its first position. The first has the header, and is always read
    on_lines: bool = True
    is_end: bool = False
    learnt: Learnt = field(default_factory=dict)


@dataclass(eq=False)
class Plan:
    """How a file is to be read, given what the lake knows of it."""

    file: DataFile
    label: str  # its name in messages and rejects
    log_id: int = 0
    names: tuple[str, str] | None = None  # its `_file` and `_folder`, if it has had others
    start: Place | None = None
    is_behind: bool = False  # its last record may be half of one that another file has whole
    is_checked: bool = False


def _positions(chunk: Chunk | None) -> list[int]:
    """Enough of them to hold the first and the last."""
    if chunk is None:
        return []
    ends = chunk.rows[POSITION].gather([0, -1]) if len(chunk.rows) else ()
    return [*ends, *(each.position for each in chunk.rejects)]


def _between(chunk: Chunk, first: int, last: int) -> Chunk:
    rows = chunk.rows.filter(pl.col(POSITION).is_between(first, last))
    rejects = [each for each in chunk.rejects if first <= each.position <= last]
    return replace(chunk, rows=rows, rejects=rejects)


def _without_last(chunk: Chunk, last: int) -> Chunk:
    rest = _between(chunk, 0, last - 1)
    fewer = len(chunk.rows) + len(chunk.rejects) - len(rest.rows) - len(rest.rejects)
    return replace(rest, filtered=chunk.filtered + fewer)


class FileReader:
    """A file whose first chunk has been read."""

    def __init__(self, plan: Plan, mapping: Mapping) -> None:
        self.plan, self.start, self._mapping = plan, plan.start, mapping
        self.format, file = format_of(plan.file, mapping.format), plan.file
        if self.start and self.start.on_lines and self.start.second_chunk:
            file = replace(file, passed_over=range(self.start.second_chunk, self.start.last))
        self._rest = self.format.read(file, mapping.options(mapping.wanted))
        self.first = next(self._rest, None)

    def scope(self, found: set[object] | None = None) -> Scope:
        assert self.first is not None
        plan, learnt = self.plan, self.start.learnt if self.start else {}
        conventions = Conventions(self._mapping, plan.file.name, self.first, learnt)
        return Scope(plan.file, plan.label, self.format, conventions, plan.names, found)

    def chunks(self) -> Iterator[tuple[Chunk, Place]]:
        if self.first is None:
            return
        place = self.start or Place(self.plan.label)
        for chunk, following in pairwise(chain([self.first], self._rest, [None])):
            assert chunk is not None
            place = replace(
                place,
                last=max([place.last, *_positions(chunk)]),
                second_chunk=place.second_chunk or min(_positions(following), default=0),
                on_lines=place.on_lines and chunk.on_lines,
                is_end=following is None,
            )
            if self.start:
                chunk = _between(chunk, self.start.last, place.last)
                # A few new records need not have all the first chunk's columns.
                rows = pl.concat([self.first.rows.clear(), chunk.rows], how="diagonal_relaxed")
                chunk = replace(chunk, rows=rows)
            if place.is_end and self.plan.is_behind:
                chunk = _without_last(chunk, place.last)
            if not self.start or place.is_end or _positions(chunk):
                yield chunk, place
