"""Kills, full disks and dead workers. `make crashes` runs over a hundred, and CI the first few."""

import functools
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import arena
import mishaps
import pytest
from mapped import Lake

from plylake import api

FEW = [
    ("ingest", "step", 0),
    ("ingest", "disk", 0),
    ("ingest", "worker", 0),
    ("compact", "step", 0),
]
COUNTS = {
    "ingest": {"step": 16, "time": 10, "disk": 4, "worker": 3},
    "replace": {"step": 14, "time": 6, "disk": 3},
    "compact": {"step": 16, "time": 6, "disk": 3},
    "ladder": {"step": 12, "time": 10, "disk": 3, "worker": 2},
    "build": {"step": 7, "time": 7, "disk": 2, "worker": 1},
}
ALL = [(job, how, n) for job in COUNTS for how, count in COUNTS[job].items() for n in range(count)]


def run(job, home, mishap="none", at=0):
    """What the process reported, or None if it was killed."""
    command = [sys.executable, mishaps.__file__, job, home, mishap, str(at)]
    done = subprocess.run(command, capture_output=True, text=True, start_new_session=True)
    assert done.returncode in (0, -9), done.stderr
    return json.loads(done.stdout) if done.returncode == 0 else None


def copy(home, name):
    shutil.rmtree(home.parent / name, ignore_errors=True)
    return Path(shutil.copytree(home, home.parent / name, symlinks=True))


@functools.cache
def undisturbed(job, base):
    """A workspace before the job and after it, and the job's length."""
    lake = Lake(base / f"crashes-{job}")
    lake.write("arena.yml", arena.GAMES)
    lake.write(
        "more.jsonl", [*arena.games(0, 20), {"id": "x", "moves": "a1"}, *arena.games(60, 300)]
    )
    lake.write(
        "fixed.jsonl", [new | {"id": f"m{n % 70}"} for n, new in enumerate(arena.games(9, 99))]
    )
    for first in (0, 20, 40):
        lake.ingest(arena.GAMES, arena.games(first, 20))
    if job == "build":
        api.build(judge="rules", home=lake.home)
        mishaps.JOBS["ingest"](lake.home)
    length = run(job, after := copy(lake.home, "after"))
    assert length["error"] is None
    return lake.home, after, length


@pytest.mark.parametrize(("job", "mishap", "seed"), ALL if os.environ.get("ALL_CRASHES") else FEW)
def test_nothing_is_half_visible_and_a_second_run_ends_in_the_same_rows(
    job, mishap, seed, tmp_path_factory
):
    before, after, length = undisturbed(job, tmp_path_factory.getbasetemp())
    at = random.Random(f"{job} {mishap} {seed}").random()
    at = 1 + int(at * length["steps"]) if mishap in ("step", "disk") else at * length["seconds"]
    # A job that outran its mishap has shown nothing, so it gets an earlier one.
    while (report := run(job, home := copy(before, "hit"), mishap, at)) and not report["error"]:
        assert at >= 0.001, "nothing befell the job"
        at = max(1, at // 2) if isinstance(at, int) and at > 1 else at / 2
    assert api.check(home=home).problems == []
    if job == "compact":
        assert arena.stored(home) == arena.stored(before)
    if job == "replace":
        ids = "select source_game_id from games"
        assert set(api.sql(ids, home=before).to_series()) <= set(
            api.sql(ids, home=home).to_series()
        )
    if job == "build":
        assert [] in (arena.differing(arena.marts(home), arena.marts(h)) for h in (before, after))
    mishaps.JOBS[job](home)
    assert arena.stored(home) == arena.stored(after)
    assert api.check(home=home).problems == []
    if job == "build":
        assert arena.differing(arena.marts(home), arena.marts(after)) == []
