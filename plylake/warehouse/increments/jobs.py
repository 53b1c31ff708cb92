"""A model's work, cut into slices that are plain SQL, so that any connection can compute one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from plylake.warehouse.catalog import RELATIONS, Connection, LakeFiles, lake_rows, select_as
from plylake.warehouse.increments import ledger
from plylake.warehouse.increments.edits import Edit
from plylake.warehouse.increments.inputs import Input
from plylake.warehouse.increments.scopes import SCOPES, Changes, Scope
from plylake.warehouse.increments.slices import Slicer
from plylake.warehouse.marts.builds import Mart, Parts


@dataclass(frozen=True)
class Slice:
    setup: Sequence[str]  # statements that make its temporary tables and views
    new: str  # a query for its rows
    old: str | None  # and for those that it had, if the table has any


@contextmanager
def _as_written(marts: Connection) -> Iterator[None]:
    """The setting is the whole database's, so it reaches any model that runs meanwhile."""
    marts.execute("set disabled_optimizers = 'join_order, build_side_probe_side'")
    try:
        yield
    finally:
        marts.execute("reset disabled_optimizers")


@dataclass(frozen=True)
class Job:
    """Where `mart` has rows already, only those that differ are written."""

    mart: Mart
    changes: Changes
    scope: str
    sql: str  # on stand-ins
    inputs: Sequence[Input]
    views: Mapping[str, str]
    reads_more: bool  # than its inputs
    joins_as_written: bool
    size: int
    parts: Parts
    files: LakeFiles

    @property
    def is_empty(self) -> bool:
        return not self.changes.logs and self.changes.whole == "false"

    def _files_of(self, marts: Connection, given: Input, column: str) -> list[Path]:
        """Those of the lake's that any slice may need."""
        table, game, _ = RELATIONS[str(given.in_lake)]
        by_ledger = given.in_ledger and column == "game_id"
        batches = ledger.batches_with(marts, self.files, "_game_slices") if by_ledger else None
        return self.files.of(table, game, batches)

    def _stand_ins(self, marts: Connection, scope: Scope) -> Iterator[str]:
        """They show the SQL only what the slice may read."""
        for given in self.inputs:
            column = scope.column_of(given)
            if given.in_lake and column:
                files = partial(self._files_of, marts, given, column)
                select = scope.among(given.name, files, partial(lake_rows, given.in_lake), column)
            elif column and given.stored:
                select = scope.rows_in(given.stored, column)
            else:
                select = f"from {given.name} where {scope.test(column)}"
            yield f"create or replace temp view {given.stand_in} with (defer_binding) as {select}"
        for name, sql in self.views.items():
            yield f"create temp view if not exists {name} with (defer_binding) as {sql}"

    def slices(self, marts: Connection, slicer: Slicer) -> Iterator[Slice]:
        mart, parts = self.mart, self.parts
        target = parts.select(mart) if mart.parts else select_as(mart.columns)
        scope = SCOPES[self.scope](marts, parts, slicer, self.inputs, f"({target})", self.size)
        for tables in () if self.is_empty else scope.slices(self.changes):
            keys = (f"create or replace temp table {name} as {tables[name]}" for name in tables)
            yield Slice(
                [*keys, *self._stand_ins(marts, scope)],
                scope.of_slice(self.sql),
                scope.placed_rows(mart, scope.key) if mart.parts else None,
            )

    def compute(self, marts: Connection, edit: Edit, own: Slice, *, is_alone: bool) -> None:
        for statement in own.setup:
            marts.execute(statement)
        with _as_written(marts) if self.joins_as_written and is_alone else nullcontext():
            edit.replace(own.old, own.new) if own.old else edit.add_slice(own.new)
