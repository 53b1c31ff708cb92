"""One workspace with the games besides Othello and the baseline's corpora, built once."""

import functools
import json
from types import SimpleNamespace

import numpy as np
import polars as pl
from generated_chess import write_lichess
from helpers import BOARDS_HEADER, ROOT, as_lists, board_rows
from removed_games import REMOVED

from plylake import api
from plylake.judges.lake import Limits, judge_moves
from plylake.rules.playout import random_games
from plylake.rules.registry import get_game
from plylake.warehouse.dbt_process import Dbt
from plylake.warehouse.dbt_runner import prepare
from plylake.warehouse.workspace import Workspace

CORPORA = ROOT.parent / "shared" / "corpora"

# They have no ratings or clocks, so that only the tests that name them see them.
WRITTEN = """
[Event "mate"]

1. e4 {[%eval 0.3]} e5 {[%eval 0.25]} 2. Bc4 {[%eval 0.07]} Nc6 {[%eval 12.5]}
3. Qh5 {[%eval 9.1]} Nf6 {[%eval #1]} 4. Qxf7# *

[Event "unevaluated"]

1. f3 e5 2. g4 Qh4# *

[Event "black first"]
[FEN "6k1/5ppp/8/8/8/8/r4PPP/6K1 b - - 0 30"]

30... Rb2 {[%eval -6.5]} 31. Kh1 {[%eval #-1]} Rxf2 {[%eval -7]} *

[Event "stalemate"]
[FEN "6k1/8/5K2/8/8/8/8/1Q6 b - - 0 60"]

60... Kh8 {[%eval #2]} 61. Qg6 *

[Event "no moves"]

*
"""

BACKGAMMON_GAME = "31: 8/5 6/5 21: 24/23 13/11 double take 64: 8/2* 6/2"

OWN_MAPPING = """
game: darts
id: match
played_at: day
seats:
  - {player: first, rating: first_elo, telemetry: {speed: first_pace, efficiency: first_aim}}
  - {player: second, rating: second_elo, telemetry: {speed: second_pace, efficiency: second_aim}}
"""
SKILLCRAFT_UNUSED = """Age HoursPerWeek TotalHours AssignToHotkeys UniqueHotkeys MinimapAttacks
MinimapRightClicks NumberOfPACs GapBetweenPACs ActionLatency ActionsInPAC TotalMapExplored
WorkersMade UniqueUnitsMade ComplexUnitsMade ComplexAbilitiesUsed""".split()  # noqa: SIM905


def _skillcraft(rng, path, size=60):
    league = rng.integers(1, 8, size)
    apm = np.append(10 * league + rng.integers(20, 80, size), 0)
    rows = pl.DataFrame(
        {
            "GameID": range(size + 1),
            "LeagueIndex": np.append(league, 1),
            "APM": apm,
            "SelectByHotkeys": apm * rng.uniform(0, 0.001 * np.append(league + 3, 1)),
        }
    )
    rows.with_columns(**dict.fromkeys(SKILLCRAFT_UNUSED, 1)).write_csv(path)
    return rows


def _leaderboard(rng, path, size=50):
    skill = rng.uniform(1, 2, size)
    rows = pl.DataFrame(
        {
            "username": [f"p{number}" for number in range(size)],
            "rating": 10_000 * skill,
            "pps": np.append(0, np.round(skill + rng.normal(0, 0.2, size), 1)[1:]),
            "apm": 30 * skill**2 + rng.uniform(0, 30, size),
        }
    )
    rows.write_csv(path)
    return rows


def _league(rng, path, matches=20):
    entries, rows = [], []
    for match in range(matches):
        pair = {f"p{2 * match + side}": rng.uniform(1, 2) for side in range(2)}
        rounds = [
            [
                {
                    "id": name,
                    "username": name,
                    "alive": side == 0,
                    "lifetime": 1000,
                    "stats": {"pps": skill + rng.uniform(), "apm": 40 * skill + rng.uniform(0, 30)}
                    | dict.fromkeys(["vsscore", "garbagesent", "garbagereceived"], 1),
                }
                for side, (name, skill) in enumerate(pair.items())
            ]
            for _ in range(2)
        ]
        entries.append(
            {
                "_id": f"m{match}",
                "ts": "2024-08-01T10:00:00Z",
                "gamemode": "league",
                "results": {"rounds": rounds},
                "extras": {"league": {name: [{"tr": 1e4 * skill}] for name, skill in pair.items()}},
            }
        )
        seats = [seat for each in rounds for seat in each]
        rows += [{"name": s["id"], "tr": 1e4 * pair[s["id"]], **s["stats"]} for s in seats]
    path.write_text(json.dumps({"data": {"entries": entries}}))
    return pl.DataFrame(rows)


def _nethack(rng, path, players=45):
    """Some games, and so some careers, fall short of each of the baseline's limits."""
    names = np.repeat(np.arange(players), rng.integers(21, 34, players))
    size = len(names)
    rows = pl.DataFrame(
        {
            "name": [f"hero{number}" for number in names],
            "starttime": 1_300_000_000 + rng.permutation(size),
            "turns": rng.choice([99, 100, 700, 4000], size, p=[0.03, 0.17, 0.4, 0.4]),
            "realtime": rng.choice([0, 9, 10, 333, 2000], size, p=[0.02, 0.02, 0.16, 0.4, 0.4]),
            "points": np.where(
                rng.random(size) < 0.03, 10**7 + 1, rng.integers(0, 100 * (names + 20))
            ),
        }
    )
    same = "version=3.4.3:role=Val:race=Hum:gender=Fem:align=Law:death=quit:maxlvl=1:deathlev=1"
    lines = [":".join(f"{k}={v}" for k, v in row.items()) for row in rows.to_dicts()]
    path.write_text("".join(f"{same}:maxhp=9:{line}\n" for line in lines))
    return rows


def _darts(rng, path, players=36):
    """Everybody has the same pace, so that axis says nothing."""
    rows = pl.DataFrame({"match": range(players // 2)}).with_columns(day=pl.lit("2024-01-01"))
    for side, numbers in zip(("first", "second"), np.arange(players).reshape(2, -1), strict=True):
        rows = rows.with_columns(
            pl.Series(side, [f"thrower{number}" for number in numbers]),
            pl.Series(f"{side}_elo", 1000 + 10 * numbers),
            pl.lit(3).alias(f"{side}_pace"),
            pl.Series(f"{side}_aim", numbers + rng.normal(0, 8, len(numbers))),
        )
    rows.write_csv(path)
    return rows


def _community(path, count=40):
    """Random Connect Four games in the community game's layout. Returns each one's columns."""
    games = as_lists(random_games(get_game("connect_four"), count))
    rows = [
        {"game": game, "ply": ply + 1, "player": f"u{ply % 2}", "is_bot": ply % 2}
        | {"colour": ("red", "blue")[ply % 2], "column": column + 1, "unix_time": 16 * 10**8 + game}
        for game, columns in enumerate(games)
        for ply, column in enumerate(columns)
    ]
    pl.DataFrame(rows).write_csv(path)
    return games


def _boards(path):
    """One person's games as black, the first for practice."""
    games = as_lists(random_games(get_game("four_in_a_row"), 5))
    names = ("pre0", *range(4))
    rows = [
        row
        for name, game in zip(names, games, strict=True)
        for row in board_rows("ann", name, game, 0)
    ]
    path.write_text("\n".join([BOARDS_HEADER, *rows]))
    return games


def _build(workspace):
    """`build --test`, for these marts only. The demo's tests cover the rest."""
    judge_moves(workspace, None, None, Limits())
    games = ("chess", "connect_four", "backgammon", "four_in_a_row")
    marts = [f"+package:plylake_{game}" for game in games if game not in REMOVED]
    marts += ["+plylake.marts.baseline", "+move_features", "+tactical_density"]
    prepare(workspace)
    with Dbt(workspace) as dbt:
        dbt.run(
            "Building", ["build", "--select", *marts, "--exclude-resource-type", "unit_test"], {}
        )


@functools.cache
def mixed_lake(base):
    """The workspace, with the rows that each of its files was written from."""
    folder, rng = base / "mixed", np.random.default_rng(0)
    folder.mkdir()
    (folder / "written.pgn").write_text(WRITTEN)
    (folder / "darts.yml").write_text(OWN_MAPPING)
    (folder / "gammon.yml").write_text("game: backgammon\nmoves: moves")
    (folder / "gammon.jsonl").write_text(json.dumps({"moves": BACKGAMMON_GAME}))
    lake = SimpleNamespace(
        home=folder / "home",
        folder=folder,
        chess=write_lichess(folder / "lichess.pgn"),
        skillcraft=_skillcraft(rng, folder / "skillcraft.csv"),
        leaderboard=_leaderboard(rng, folder / "leaderboard.csv"),
        league=_league(rng, folder / "league.json"),
        nethack=_nethack(rng, folder / "games.xlogfile"),
        darts=_darts(rng, folder / "darts.csv"),
        boards="four_in_a_row" not in REMOVED and _boards(folder / "boards.csv"),
        community="connect_four" not in REMOVED and _community(folder / "community.csv"),
    )
    for game, corpus, *names in (
        ("chess", "lichess", "lichess.pgn"),
        ("chess", "pgn", "written.pgn"),
        ("starcraft", "skillcraft", "skillcraft.csv"),
        ("tetrio", "tetrio", "leaderboard.csv", "league.json"),
        ("nethack", "nethack", "games.xlogfile"),
        ("darts", folder / "darts.yml", "darts.csv"),
        ("connect_four", "community", "community.csv"),
        ("four_in_a_row", "four_in_a_row", "boards.csv"),
        ("backgammon", folder / "gammon.yml", "gammon.jsonl"),
    ):
        if game not in REMOVED:
            api.ingest(corpus, *(folder / name for name in names), max_rejects=0, home=lake.home)
    # Under a source of their own, the real files need no second run of dbt.
    for game, corpus, files in (
        ("starcraft", "skillcraft", "*.csv"),
        ("tetrio", "tetrio", "*.csv"),
        ("nethack", "nethack", "devnull*"),
    ):
        if CORPORA.exists() and game not in REMOVED:
            api.ingest(corpus, *(CORPORA / corpus).glob(files), source="real", home=lake.home)
    _build(Workspace.open(lake.home))
    return lake
