"""A site's generated logs, and all that a workspace holds, for comparing two of them."""

import json
import shutil
from datetime import date, timedelta

import numpy as np
import polars as pl
from helpers import random_othello, transcript
from polars.testing import assert_frame_equal

from plylake.warehouse.batches import live_files, scan
from plylake.warehouse.queries import read_build
from plylake.warehouse.schema import TABLES
from plylake.warehouse.workspace import Workspace

GAMES = """
game: othello
source: arena
id: id
played_at: day
moves: moves
seats: [{player: black}, {player: white}]
"""
RATINGS = """
game: othello
source: federation
per: player
player: name
rating: rating
as_of: day
"""
# A game without rules, whose rows are moves.
DARTS = """
game: darts
source: pub
per: move
id: match
ply: throw
played_at: day
player: name
telemetry: {aim: aim}
"""


def day(number):
    return str(date(2024, 1, 1) + timedelta(number))


def games(first, count, players=12):
    rng = np.random.default_rng(first)
    pairs = (rng.permutation(players)[:2] for _ in range(count))
    return [
        {"id": f"m{n}", "day": day(n // 5), "black": f"p{a}", "white": f"p{b}"}
        | {"moves": transcript(moves)}
        for n, (a, b), moves in zip(
            range(first, first + count), pairs, random_othello(count, first), strict=True
        )
    ]


def ratings(on, players=12):
    return [{"name": f"p{n}", "rating": 1000 + 10 * n + on, "day": day(on)} for n in range(players)]


def throws(first, count):
    rng = np.random.default_rng(first)
    return [
        {"match": n, "day": day(n), "throw": ply, "name": f"p{(n + ply % 2) % 5}", "aim": aim}
        for n in range(first, first + count)
        for ply, aim in enumerate(rng.random(8).round(3).tolist())
    ]


def lines(records):
    return "".join(json.dumps(each) + "\n" for each in records)


def twin(home, other):
    """An empty workspace that gives players the same ids."""
    Workspace.create(home), Workspace.create(other)
    shutil.copyfile(home / "id_secret", other / "id_secret")
    return other


def stored(home):
    """The lake's rows by table and source, without the moments at which they were written."""
    found = {}
    for table in (*TABLES, "facts"):
        for path in live_files(Workspace.open(home), table):
            rows = scan(path).drop(pl.col("^(chosen|erased|changed)_at$")).collect()
            if table == "ratings":
                rows = rows.with_columns(as_of=pl.when(method="stated").then("as_of"))
            key = (table, *path.parts[-4:-2])
            found.setdefault(key, []).extend(map(repr, rows.rows()))
    return {key: sorted(rows) for key, rows in found.items()}


def marts(home):
    """Each table of the marts, sorted."""
    with read_build(Workspace.open(home)) as (connection, build):
        tables = (mart for mart in build.marts.values() if mart.parts)
        return {x.name: connection.sql(f"from {x.full_name} order by all").pl() for x in tables}


def differing(one, other):
    """The marts that are not the same, but for the order in which floats were summed."""
    names = sorted(one.keys() ^ other.keys())
    for name in sorted(one.keys() & other.keys()):
        try:
            assert_frame_equal(one[name], other[name], rel_tol=1e-9, abs_tol=1e-9)
        except AssertionError:
            names.append(name)
    return names
