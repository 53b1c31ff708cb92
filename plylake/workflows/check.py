"""Verify the lake's files, counts and keys."""

from dataclasses import dataclass

from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.parallel import ordered_map
from plylake.warehouse.audit import damage_in, faults_in, stray_files
from plylake.warehouse.bans import Bans
from plylake.warehouse.batches import live_batches, live_sources, part_of, rows_in, tables_in
from plylake.warehouse.catalog import LakeFiles
from plylake.warehouse.queries import read_files
from plylake.warehouse.schema import OWN_SOURCE
from plylake.warehouse.workspace import Home, Workspace


@dataclass(frozen=True)
class Checked:
    batches: int
    rows: int  # in the batches that are whole
    problems: list[str]


def check(*, home: Home = None) -> Checked:
    """Read the whole lake, and say what is wrong with it. Nothing is changed."""
    workspace = Workspace.open(home)
    with read_files(workspace) as connection, progress.task("Checking the lake") as advance:
        problems, batches = list(stray_files(workspace)), live_batches(workspace)
        try:
            workspace.secret()
        except PlylakeError as error:
            problems.append(str(error))
        damage = dict(zip(batches, ordered_map(damage_in, batches), strict=True))
        problems += filter(None, damage.values())
        broken = {batch.parent for batch in batches if damage[batch]}
        can_tell_bans = OWN_SOURCE not in map(part_of, broken)
        for game, source in live_sources(workspace):
            if workspace.source(game, source) not in broken:
                bans = Bans.of(workspace, game, source) if can_tell_bans else Bans()
                faults = faults_in(connection, LakeFiles(workspace, game, source), bans)
                problems += (f"{game}/{source} has {fault}." for fault in faults)
            advance(1)
        files = (path for each in batches if not damage[each] for path in tables_in(each).values())
        return Checked(len(batches), sum(map(rows_in, files)), problems)
