"""Columns from another file, looked up by a key. The other file is held in memory."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from plylake.ingest.files import DataFile
from plylake.ingest.formats import format_of
from plylake.ingest.mapping.conventions import Conventions
from plylake.ingest.mapping.rows import Rows, Scope
from plylake.ingest.mapping.spec import Join, Mapping, Value
from plylake.ingest.mapping.values import identity
from plylake.ingest.readers.base import POSITION, column_key
from plylake.ingest.text import excerpt
from plylake.support.errors import PlylakeError

log = logging.getLogger(__name__)

_KEY = "\0key"  # no file can have a column of this name
_Table = tuple[pl.DataFrame, Conventions]


def _key(rows: Rows, columns: Sequence[str]) -> pl.Series:
    key = identity(rows, [Value(column=each) for each in columns], "join.on")
    return key.alias(_KEY)


@dataclass
class Lookup:
    """One `join` of a mapping."""

    mapping: Mapping
    join: Join
    given: Sequence[DataFile]  # the files that the user named
    _tables: dict[tuple[DataFile, ...], _Table] = field(default_factory=dict)
    _unmatched: int = 0

    def is_looked_up(self, file: DataFile) -> bool:
        return any(file.matches(pattern.rpartition("/")[2]) for pattern in self.join.files)

    def files_for(self, file: DataFile) -> tuple[DataFile, ...]:
        beside = [each for pattern in self.join.files for each in file.beside(pattern)]
        return tuple(dict.fromkeys(beside or filter(self.is_looked_up, self.given)))

    def _load(self, files: Sequence[DataFile]) -> _Table:
        frames = []
        wanted = self.mapping.wanted | {column_key(each) for each in self.join.on.values()}
        for file in files:
            form, scope = format_of(file, self.join.format), None
            for chunk in form.read(file, self.join.options(wanted)):
                for reject in chunk.rejects:
                    raise PlylakeError(
                        f"{file.name}, row {reject.position}: {reject.reason}. A joined file must "
                        "be sound, so correct or delete that row."
                    )
                scope = scope or Scope(
                    file, file.name, form, Conventions(self.mapping, file.name, chunk, {})
                )
                key = _key(Rows.of(scope, chunk.rows), list(self.join.on.values()))
                frames.append(chunk.rows.drop(POSITION).with_columns(key).drop_nulls(_KEY))
        if not frames:
            raise PlylakeError(f"{files[0].name} has no records to join.")
        table = pl.concat(frames, how="diagonal_relaxed").unique(maintain_order=True)
        if len(twice := table.filter(pl.col(_KEY).is_duplicated())):
            raise PlylakeError(
                f"`join.on` in the mapping: {files[0].name} has different rows for "
                f"{excerpt(twice[_KEY][0])}. Add columns to `on` until they pick one row."
            )
        assert scope
        return table, scope.conventions

    def add_to(self, rows: Rows) -> Rows:
        if not (files := self.files_for(rows.scope.file)):
            if not self.join.required:
                return rows
            raise PlylakeError(
                f"`join.files` in the mapping: there is no {' or '.join(self.join.files)} beside "
                f"{rows.scope.label}. Put it there, or give its path too."
            )
        if files not in self._tables:
            self._tables = {files: self._load(files)}
        table, conventions = self._tables[files]
        key = _key(rows, list(self.join.on))
        if self.join.required:
            self._unmatched += int((~key.is_in(table[_KEY].implode())).sum())
        found = key.to_frame().join(table, _KEY, "left", maintain_order="left").drop(_KEY)
        if self.join.prefix:
            found = found.rename(lambda name: f"{self.join.prefix}.{name}")
        taken = set(map(column_key, rows.their_names))
        added = [column for column in found if column_key(column.name) not in taken]
        rows.scope.joined.update((column.name, conventions) for column in added)
        return replace(rows, frame=rows.frame.with_columns(added))

    def warn(self) -> None:
        if self._unmatched:
            message = "Rows that match none in %s, and so lack its columns: %s."
            log.warning(message, " or ".join(self.join.files), f"{self._unmatched:,}")
        self._unmatched = 0
