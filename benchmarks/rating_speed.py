"""How long `rate` and a look-up take on a million generated games, by results alone.

python benchmarks/rating_speed.py HOME [PLAYERS_A_SIDE [GAMES]]
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from fastapi.testclient import TestClient

from plylake import api
from plylake.server.app import create_app
from plylake.warehouse.workspace import Workspace

MAPPING = {"game": "brawl", "source": "live", "per": "seat", "id": "match", "played_at": "at"}
MAPPING |= {name: name for name in ("player", "team", "score", "mode")}
GAMES_FOR_A_PLAYER, REQUESTS = 20, 64


def write_log(path: Path, first: int, games: int, skills: np.ndarray, size: int) -> None:
    rng = np.random.default_rng(first)
    steps = rng.integers(1, len(skills) // (2 * size), (games, 2 * size))  # so nobody sits twice
    players = (rng.integers(len(skills), size=(games, 1)) + steps.cumsum(axis=1)) % len(skills)
    means = skills[players].reshape(games, 2, size).mean(axis=2)
    winner, team = (means + rng.gumbel(size=means.shape)).argmax(axis=1), np.arange(2).repeat(size)
    rows = {
        "match": (first + np.arange(games)).repeat(2 * size),
        "player": players.ravel(),
        "team": np.tile(team, games),
        "score": (winner[:, None] == team).ravel().astype(int),
        "mode": rng.choice(["ranked", "casual", "arcade"], games).repeat(2 * size),
    }
    at = pl.datetime(2025, 1, 1) + pl.duration(seconds=10 * pl.col("match"))
    pl.DataFrame(rows).with_columns(at=at).write_parquet(path)


def timed(title: str, home: Path, *command: str) -> None:
    start, arguments = time.perf_counter(), [*command, "brawl", "--home", str(home)]
    subprocess.run([sys.executable, "-m", "plylake", *arguments], check=True, capture_output=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    print(f"{title}: {time.perf_counter() - start:.1f} s, at most {peak:.1f} GB so far")


def look_ups(home: Path) -> None:
    seats = [{"player": "1", "score": 1}, {"player": "2", "score": 0}]
    seconds = []
    with TestClient(create_app(Workspace.open(home), None, 0), "http://localhost") as client:
        for number in range(REQUESTS + 1):
            game = {"id": f"{time.time()}-{number}", "mode": "ranked", "seats": seats}
            client.post("/v1/brawl/games", json={"games": [game], "source": "live"})
            for _ in range(2):
                start = time.perf_counter()
                client.get("/v1/brawl/players/1").raise_for_status()
                seconds.append(time.perf_counter() - start)
    print(f"The first look-up: {seconds[0]:.1f} s")
    for title, own in (("after a recorded game", seconds[2::2]), ("with none", seconds[3::2])):
        print(f"A look-up {title}: {1000 * np.median(own):.0f} ms, at worst {1000 * max(own):.0f}")


def main(folder: str, size: str = "1", games: str = "1000000") -> None:
    (home := Path(folder)).mkdir(parents=True, exist_ok=True)
    (mapping := home / "brawl.yml").write_text(json.dumps(MAPPING))
    count, people = int(games), 2 * int(size) * int(games) // GAMES_FOR_A_PLAYER
    skills = np.random.default_rng(0).normal(0, 1.5, people)
    for first, more, title in ((0, count, "From nothing"), (count, count // 100, "1% more")):
        write_log(log := home / f"{first}.parquet", first, more, skills, int(size))
        api.ingest(mapping, log, home=home)
        timed(title, home, "rate", *["--full"] * (not first))
    timed("Nothing new", home, "rate")
    timed("Smurfs", home, "smurfs")
    look_ups(home)


if __name__ == "__main__":
    main(*sys.argv[1:])
