"""Generated games, and files in the corpora's formats."""

import os
import shutil
import struct
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numba
import numpy as np
import polars as pl

from plylake.games.othello.rules import OTHELLO
from plylake.rules import interface
from plylake.rules.playout import random_games
from plylake.rules.records import GameRecords
from plylake.rules.replay import Steps, replay

ROOT = Path(__file__).parents[1]

# The shortest game: Black wipes White out.
WIPEOUT = "e6f4e3f6g5d6e7f5c5"
# After these eight moves Black has none, so White plays twice running.
BEFORE_A_PASS = "d3c3b3b2f5a3a1c1"

NAMES = ["???", "Åberg Eva", "Brandt Otto", "Machine (author)"]


def as_lists(steps):
    return [steps.actions[a:b].tolist() for a, b in pairwise(steps.offsets)]


def random_othello(count, seed=0):
    return as_lists(random_games(OTHELLO, count, seed=seed))


def transcript(actions):
    return "".join(OTHELLO.notation(action) for action in actions if action != OTHELLO.pass_action)


@numba.njit
def _legal(states, actions):
    return interface.legal(states[0], actions)


@numba.njit
def _play(states, action):
    interface.play(states[0], action)


@numba.njit
def _payoff(states, seat):
    return interface.payoff(states[0], seat)


def legal(game, state):
    actions = game.action_buffer()
    return actions[: _legal(np.array([state], game.state), actions)].tolist()


def after(game, state, action):
    states = np.array([state], game.state)
    _play(states, action)
    return states[0]


def payoff(game, state, seat):
    return _payoff(np.array([state], game.state), seat)


def records_of(game, steps):
    games = pl.DataFrame({"row": range(len(steps.offsets) - 1)})
    seats = games.join(pl.DataFrame({"seat": range(game.seats)}), how="cross").sort("row", "seat")
    return GameRecords(
        games.select(source_game_id=pl.col("row").cast(pl.String)),
        seats.select("row", name=pl.format("p{}", "seat"), is_agent=True),
        steps=steps,
    )


def wthor_record(actions, black=1, white=2, tournament=0):
    margin = replay(OTHELLO, Steps.of_lists([actions])).payoffs[0, 0]
    moves = bytes(10 * (a // 8 + 1) + a % 8 + 1 for a in actions if a != OTHELLO.pass_action)
    return struct.pack("<HHHBB60s", tournament, black, white, int(32 + margin / 2), 0, moves)


def _header(games=0, names=0, year=0):
    return struct.pack("<4BIHH4B", 20, 24, 1, 1, games, names, year, 8 if games else 0, 0, 24, 0)


def write_wthor(folder, records, *, year=2020, names=NAMES):
    folder.mkdir(parents=True, exist_ok=True)
    for file, entries, width in (("WTHOR.JOU", names, 20), ("WTHOR.TRN", ["Open"], 26)):
        padded = b"".join(entry.encode("latin-1").ljust(width, b"\0") for entry in entries)
        (folder / file).write_bytes(_header(names=len(entries)) + padded)
    path = folder / f"WTH_{year}.wtb"
    path.write_bytes(_header(games=len(records), year=year) + b"".join(records))
    return path


def write_wof(folder, ratings, day="2020-06-01"):
    lines = ["% Liste des joueurs par pays", "", "pays = FRA", ""]
    for number, (name, rating) in enumerate(ratings):
        lines.append(f"{number:6} {name:30} " + ("" if rating is None else f"%_<{rating}>"))
    path = folder / f"joueurs_{day}.txt"
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def plylake(*arguments, **options):
    command = [sys.executable, "-m", "plylake", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


BOARDS_HEADER = "participant,game,black,white,colour,move,rt_s"


def board_rows(name, number, game, side, seconds="1.5"):
    def board(cells):
        return sum(1 << cell for cell in cells)

    return [
        f"{name},{number},{board(game[:ply:2])},{board(game[1:ply:2])},{('black', 'white')[side]},"
        f"{game[ply]},{seconds}"
        for ply in range(side, len(game), 2)
    ]


def ship_from(folder, monkeypatch):
    """As if plylake shipped the files in folder/GAME."""
    for module in ("judges", "skill"):
        target = f"plylake.{module}.finding.shipped_file"
        monkeypatch.setattr(target, lambda game, name: folder / game / name)


def plain_dbt(home, *command, clone=False):
    """In the workspace's own folder, or in a copy of the clone's. Returns what it printed."""
    project, environment = home / "dbt", os.environ | {"PLYLAKE_HOME": "elsewhere"}
    if clone:
        project, environment = home.parent / "dbt", os.environ | {"PLYLAKE_HOME": str(home)}
        ignored = shutil.ignore_patterns("target", "logs")
        shutil.copytree(ROOT / "dbt", project, ignore=ignored, dirs_exist_ok=True)
    command = [Path(sys.executable).parent / "dbt", *command]
    done = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout
