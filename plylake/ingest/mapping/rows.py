"""Some rows of one file, with their columns found by name and their faults."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from plylake.ingest.files import DataFile
from plylake.ingest.mapping import nested
from plylake.ingest.mapping.conventions import Conventions
from plylake.ingest.mapping.spec import FILE, FOLDER, Mapping
from plylake.ingest.readers.base import FAULT, POSITION, Format, column_key
from plylake.support.errors import PlylakeError

_ORIGIN = "\0origin"  # the file's name in full. No file can have a column of this name
INDEX, OUTER_INDEX, KEY = "_index", "_outer_index", "_key"


class Cells(NamedTuple):
    raw: pl.Series
    column: str | None  # None for what the mapping made, which follows no file's conventions


@dataclass(frozen=True)
class Scope:
    """What all the rows of one file share."""

    file: DataFile
    label: str  # its name in messages and rejects
    format: Format
    conventions: Conventions
    names: tuple[str, str] | None = None  # its FILE and FOLDER, if they are not the present ones
    # The nested paths that some record has had. None once the first rows have vouched for them.
    found: set[Any] | None = field(default_factory=set)
    joined: dict[str, Conventions] = field(default_factory=dict)  # for other files' columns
    has_past: bool = True  # False if the source held nothing, and so no game under a former id

    def copy(self) -> Self:
        """For a worker, which reads no file and shares nothing."""
        return replace(
            self,
            format=replace(self.format, read=lambda *_: iter(())),
            conventions=self.conventions.copy(),
            joined={column: each.copy() for column, each in self.joined.items()},
            found=None,
        )


@dataclass
class Rows:
    """Records, or the items of lists in them. An item also sees its record's columns."""

    scope: Scope
    frame: pl.DataFrame
    written: Sequence[str] = ()  # the columns that make up a record as the file has it
    late: Sequence[str] = ()  # the columns that `Format.finish` has still to make
    parent: "Rows | None" = None
    owners: np.ndarray | None = None  # each item's row in `parent`
    _parsed: dict[str, list[Any]] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, scope: Scope, frame: pl.DataFrame) -> Self:
        added = (POSITION, *scope.format.derived_columns)
        written = [name for name in frame.columns if name not in added]
        name, folder = scope.names or (scope.file.plain_name, scope.file.folder_name)
        texts = {FAULT: None, FILE: name, _ORIGIN: scope.label, FOLDER: folder}
        ours = {column: pl.lit(text, pl.String) for column, text in texts.items()}
        return cls(scope, frame.with_columns(**ours), written, scope.format.late_columns)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def mapping(self) -> Mapping:
        return self.scope.conventions.mapping

    @property
    def names(self) -> list[str]:
        inherited = self.parent.names if self.parent is not None else []
        names = dict.fromkeys((*self.frame.columns, *self.late, *inherited))
        names.pop(FAULT, None)
        names.pop(_ORIGIN, None)
        return list(names)

    @property
    def their_names(self) -> list[str]:
        """Without those that plylake adds."""
        ours = (POSITION, FILE, FOLDER, INDEX, OUTER_INDEX, KEY)
        return [name for name in self.names if name not in ours]

    def find(self, name: str, *, punctuation: bool = False) -> str | None:
        """The column of this name, whatever its case, spaces and, unless told, punctuation."""
        if name in self.names:
            return name
        key = _spelling if punctuation else column_key
        alike = [each for each in self.their_names if key(each) == key(name)]
        if len(alike) > 1:
            raise PlylakeError(
                f"{self.scope.label} has both {alike[0]!r} and {alike[1]!r}, and {name!r} "
                "could be either. Spell it as the file does."
            )
        return alike[0] if alike else None

    def coded(self, name: str) -> pl.Series:
        """As the reader gave it, where words may be an Enum."""
        if name in self.late:
            self._finish()
        if name in self.frame.columns or self.parent is None:
            return self.frame[name].alias("cell")  # Polars reads some names as patterns
        return self.parent.coded(name).gather(self.record_of_row)

    def column(self, name: str) -> pl.Series:
        if (cells := self.coded(name)).dtype == pl.List(pl.Enum):
            return cells.cast(pl.List(pl.String))
        return cells.cast(pl.String) if cells.dtype == pl.Enum else cells

    def parsed(self, name: str) -> list[Any]:
        """A column's cells as lists and objects."""
        if name not in self.frame.columns and self.parent is not None:
            values = self.parent.parsed(name)
            return [values[owner] for owner in self.record_of_row]
        if name not in self._parsed:
            values = nested.parsed(self.column(name))
            broken = [row for row, value in enumerate(values) if value is nested.BROKEN]
            self.reject(broken, [f"{name} is not sound JSON"] * len(broken))
            self._parsed[name] = [None if each is nested.BROKEN else each for each in values]
        return self._parsed[name]

    @property
    def record_of_row(self) -> np.ndarray:
        return np.arange(len(self)) if self.owners is None else self.owners

    @property
    def origins(self) -> pl.DataFrame:
        """Where each record is, and why it is refused if it is."""
        return pl.DataFrame([self.frame[_ORIGIN].alias(FILE), *self.frame[POSITION, FAULT]])

    def conventions(self, column: str | None) -> Conventions:
        return self.scope.joined.get(column or "", self.scope.conventions)

    def _finish(self) -> None:
        late, self.late = self.late, ()
        assert self.scope.format.finish
        done = self.scope.format.finish(self.frame.drop(FAULT))
        faults = self.frame[FAULT].fill_null(done[FAULT])
        self.frame = self.frame.with_columns(*done[list(late)], faults)

    def reject(self, rows: Sequence[int] | np.ndarray, reasons: Sequence[str]) -> None:
        """A record keeps the first reason that it is given."""
        if self.parent is not None:
            self.parent.reject(self.record_of_row[np.asarray(rows, np.int64)], reasons)
        elif len(rows):
            first = dict(zip(map(int, reversed(rows)), reversed(reasons), strict=True))
            new = pl.Series([first.get(row) for row in range(len(self))], dtype=pl.String)
            self.frame = self.frame.with_columns(self.frame[FAULT].fill_null(new))

    def keep(self, wanted: pl.Series) -> Self:
        return self if wanted.all() else replace(self, frame=self.frame.filter(wanted))

    def items(self, owners: np.ndarray, columns: dict[str, pl.Series]) -> "Rows":
        return Rows(self.scope, pl.DataFrame(columns), parent=self, owners=owners)

    def as_records(self) -> "Rows":
        """Items as records in their own right."""
        assert self.parent is not None
        frame = self.parent.frame[self.record_of_row].with_columns(*self.frame)
        written = [*self.parent.written, INDEX]
        return replace(self.parent, frame=frame, written=written)


@lru_cache(maxsize=2**12)
def _spelling(name: str) -> str:
    return re.sub(r"[\s_]", "", name.casefold())
