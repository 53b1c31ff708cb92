"""Merge small batches."""

from dataclasses import dataclass

from plylake.support import progress
from plylake.warehouse.batches import live_batches
from plylake.warehouse.compaction import to_merge
from plylake.warehouse.sources import chosen_sources
from plylake.warehouse.workspace import Home, Workspace
from plylake.warehouse.writers import new_batch


@dataclass(frozen=True)
class Compacted:
    before: int  # batches
    after: int


def compact(*, source: str | None = None, game: str | None = None, home: Home = None) -> Compacted:
    """Merge each source's small batches. Every row stays, and the marts need no new build."""
    workspace, before, fewer = Workspace.open(home), 0, 0
    with progress.task("Compacting") as advance:
        for of_game, name in chosen_sources(workspace, source, game):
            with new_batch(workspace, of_game, name) as writer:
                before += len(batches := live_batches(workspace, of_game, name))
                for group in list(to_merge(batches)):
                    writer.merge(group)
                    fewer += len(group) - 1
                    advance(len(group))
    return Compacted(before, before - fewer)
