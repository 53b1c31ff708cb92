"""Workspaces as each format version wrote them, beside the files that they were made from.

A new version adds a zip to stored/. The old ones never change.
"""

import json
import zipfile

import arena
import pytest
from helpers import ROOT

from plylake import api
from plylake.warehouse.schema import FORMAT_VERSION

TABLES = ("games", "seats", "moves", "facts", "telemetry", "ratings", "players", "rejects")
# In format 2, one game of darts is void and a player of two others is erased.
ROWS = {1: (8, 16, 223, 119, 40, 4, 4, 1), 2: (5, 10, 199, 119, 16, 4, 4, 1)}
FILES = {"arena": "games.jsonl", "federation": "ratings.jsonl", "pub": "throws.jsonl"}


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_workspace_opens_whole_and_takes_more(version, lake):
    with zipfile.ZipFile(ROOT / "tests" / "stored" / f"format-{version}.zip") as archive:
        archive.extractall(lake.folder)

    def marked():
        return json.loads((lake.home / "workspace.json").read_text())["format_version"]

    assert tuple(len(lake.rows(f"from {table}")) for table in TABLES) == ROWS[version]
    assert api.check(home=lake.home).problems == []
    assert marked() == version
    rows = arena.stored(lake.home)
    for source, file in FILES.items():
        (mapping,) = lake.home.glob(f"mappings/*/{source}/*.yml")
        assert api.ingest(mapping, lake.folder / file, home=lake.home).stored == 0
    api.compact(home=lake.home)
    assert arena.stored(lake.home) == rows
    assert lake.ingest(arena.GAMES, arena.games(10, 1, players=4)).stored == 1
    assert lake.rows("select count(distinct player_id) from seats where game = 'othello'") == [(4,)]
    assert marked() == FORMAT_VERSION
    assert api.check(home=lake.home).problems == []
