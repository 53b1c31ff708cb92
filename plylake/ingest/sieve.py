"""Taking rows out of a chunk, while keeping count of each."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from plylake.ingest.mapping.rows import Rows, Scope
from plylake.ingest.mapping.spec import Mapping
from plylake.ingest.parts import REJECTS, Part, rejects_in
from plylake.ingest.readers.base import FAULT, POSITION, Chunk


@dataclass
class Sieve:
    """A chunk's rows, and the places of those that have been taken out."""

    rows: Rows
    rejects: pl.DataFrame
    unwanted: int  # that the reader left out
    filtered: list[pl.Series] = field(default_factory=list)

    @classmethod
    def of(cls, chunk: Chunk, scope: Scope) -> Self:
        refused = [(scope.file.name, each.position, each.reason) for each in chunk.rejects]
        rejects = pl.DataFrame(refused, REJECTS, orient="row")
        return cls(Rows.of(scope, chunk.rows), rejects, chunk.filtered)

    @classmethod
    def pooled(cls, sieves: Sequence[Self]) -> Self:
        """Untouched sieves of files that lie together, as one."""
        if len(sieves) == 1:
            return sieves[0]
        rows = replace(
            sieves[0].rows,
            frame=pl.concat((each.rows.frame for each in sieves), how="diagonal"),
            written=list(dict.fromkeys(name for each in sieves for name in each.rows.written)),
        )
        rejects = pl.concat(each.rejects for each in sieves)
        return cls(rows, rejects, sum(each.unwanted for each in sieves))

    def leavings(self, mapping: Mapping) -> Part:
        return Part(mapping, None, self.rejects, self.unwanted + sum(map(len, self.filtered)))

    def divided(self, size: int) -> list[Self]:
        """For workers, with at most so many rows each. The last has those that were taken out."""
        frames = list(self.rows.frame.iter_slices(size)) or [self.rows.frame]
        *others, last = (
            replace(self.rows, scope=self.rows.scope.copy(), frame=each, _parsed={})
            for each in frames
        )
        nothing = self.rejects.clear()
        return [*(type(self)(each, nothing, 0) for each in others), replace(self, rows=last)]

    def keep(self, passes: pl.Series) -> None:
        """A row with a fault stays, since its fault may be why it does not pass."""
        passes = passes.fill_null(False) | self.rows.frame[FAULT].is_not_null()
        self.filtered.append(self.rows.frame[POSITION].filter(~passes))
        self.rows = self.rows.keep(passes)

    def drop_faulty(self) -> None:
        self.rejects = pl.concat([self.rejects, rejects_in(self.rows.origins)])
        self.rows = self.rows.keep(self.rows.frame[FAULT].is_null())

    def stop_after(self, count: int) -> None:
        """What lies after the last row wanted counts as never read."""
        if len(self.rows) >= count:
            last = self.rows.frame[POSITION][count - 1]
            self.keep(pl.int_range(len(self.rows), eager=True) < count)
            self.filtered = [each.filter(each <= last) for each in self.filtered]
            self.rejects = self.rejects.filter(pl.col("position") <= last)
