"""Time `plylake ingest lichess FILE` as a user runs it, beside python-chess reading the same."""

import io
import statistics
import sys
import tempfile
import time
from pathlib import Path

import chess.pgn
from othello import seconds

from plylake import api
from plylake.ingest.files import DataFile

RUNS = 3
REFERENCE_GAMES = 2000


def reference_rate(path: Path, *, rows: bool) -> float:
    """python-chess checks each move as it reads. With `rows` it also gets what a row holds."""
    with DataFile(path).open() as stream:
        text, games, started = io.TextIOWrapper(stream, "utf-8"), 0, time.perf_counter()
        while games < REFERENCE_GAMES and (game := chess.pgn.read_game(text)):
            games, board = games + 1, game.board()
            for node in game.mainline() if rows else ():
                _ = board.san_and_push(node.move), node.eval(), node.clock()
        return games / (time.perf_counter() - started)


def main(path: Path) -> None:
    for label, rows in (("reading alone", False), ("with SAN, evaluations and clocks", True)):
        print(f"python-chess, {label}: {reference_rate(path, rows=rows):.0f} games a second")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        first, *warm = (
            seconds("ingest", "lichess", path, "--home", folder / str(run), cache=folder / "cache")
            for run in range(1 + RUNS)
        )
        games = api.sources(home=folder / "0")["games"].item()
    for label, took in (("first run", first), (f"median of {RUNS}", statistics.median(warm))):
        print(f"plylake, {label}: {took:.1f} s, {games / took:.0f} games a second")


if __name__ == "__main__":
    if len(sys.argv) != 2 or not sys.argv[1]:
        sys.exit("Usage: make benchmark-chess PGN=FILE")
    main(Path(sys.argv[1]))
