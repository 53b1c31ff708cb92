"""Merge small batches, each of which costs every query a file to open."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from plylake.support import progress
from plylake.warehouse.batches import live_batches, rows_in, tables_in
from plylake.warehouse.lake import ROWS_IN_A_BATCH, new_batch
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.sources import chosen_sources

CRUMB_BYTES, MOST_CRUMBS = 2**20, 32
PATIENCE = 2  # seconds


@dataclass(frozen=True)
class Compacted:
    before: int  # batches
    after: int


def _groups(batches: Iterable[Path]) -> Iterator[list[Path]]:
    """Full batches stay: a correction or an erasure has to copy the whole of one."""
    group: list[Path] = []
    total = 0
    for batch in batches:
        if (rows := sum(map(rows_in, tables_in(batch).values()))) < ROWS_IN_A_BATCH:
            group, total = [*group, batch], total + rows
        if total >= ROWS_IN_A_BATCH:
            yield group
            group, total = [], 0
    if len(group) > 1:
        yield group


def compact(*, source: str | None = None, game: str | None = None, home: Home = None) -> Compacted:
    """Merge each source's small batches. Every row stays, and the marts need no new build."""
    workspace, before, fewer = Workspace.open(home), 0, 0
    with progress.task("Compacting") as advance:
        for of_game, name in chosen_sources(workspace, source, game):
            with new_batch(workspace, of_game, name) as writer:
                before += len(batches := live_batches(workspace, of_game, name))
                for group in list(_groups(batches)):
                    writer.merge(group)
                    fewer += len(group) - 1
                    advance(len(group))
    return Compacted(before, before - fewer)


def merge_crumbs(workspace: Workspace, game: str, source: str) -> None:
    """Merge the smallest batches if they are many, or raise TimeoutError if the lake is in use."""
    if len(live_batches(workspace, game, source)) < MOST_CRUMBS:
        return
    with new_batch(workspace, game, source, patience=PATIENCE) as writer:
        crumbs = [
            batch
            for batch in live_batches(workspace, game, source)
            if sum(path.stat().st_size for path in batch.iterdir()) < CRUMB_BYTES
        ]
        if len(crumbs) >= MOST_CRUMBS:
            writer.merge(crumbs[: 4 * MOST_CRUMBS], PATIENCE)
