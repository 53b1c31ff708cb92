"""One file's chunks, from its start or from where an earlier run stopped."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise

import polars as pl

from plylake.ingest.files import DataFile
from plylake.ingest.pieces import Place
from plylake.ingest.readers.base import POSITION, Chunk, Format, Options


def _positions(chunk: Chunk) -> list[int]:
    """Enough of them to hold the first and the last."""
    ends = (chunk.rows[POSITION].min(), chunk.rows[POSITION].max()) if len(chunk.rows) else ()
    return [*(int(str(each)) for each in ends), *(each.position for each in chunk.rejects)]


def _from(chunk: Chunk, position: int, first: Chunk) -> Chunk:
    """With the first chunk's columns, which a few new records need not all have."""
    rows = chunk.rows.filter(pl.col(POSITION) >= position)
    return replace(
        chunk,
        rows=pl.concat([first.rows.clear(), rows], how="diagonal_relaxed"),
        rejects=[each for each in chunk.rejects if each.position >= position],
    )


class Reading:
    """A file whose first chunk has been read."""

    def __init__(self, file: DataFile, form: Format, options: Options, start: Place | None) -> None:
        self.file, self.format, self.start = file, form, start
        if start and start.on_lines and start.second_chunk:
            file = replace(file, passed_over=range(start.second_chunk, start.last))
        self._rest = form.read(file, options)
        self.first = next(self._rest, None)

    def chunks(self) -> Iterator[tuple[Chunk, Place]]:
        if self.first is None:
            return
        place = self.start or Place(0)
        for chunk, following in pairwise(chain([self.first], self._rest, [None])):
            assert chunk is not None
            place = replace(
                place,
                last=max([place.last, *_positions(chunk)]),
                second_chunk=place.second_chunk
                or min(_positions(following) if following else [0], default=0),
                on_lines=place.on_lines and chunk.on_lines,
                is_end=following is None,
            )
            if self.start:
                chunk = _from(chunk, self.start.last, self.first)
            if not self.start or place.is_end or _positions(chunk):
                yield chunk, place
