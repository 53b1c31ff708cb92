"""Compare the estimates that the shipped `fast` model makes with two engines.

python benchmarks/chess_engines.py FILE.pgn.zst GAMES ENGINE OTHER_ENGINE
"""

import logging
import os
import sys
import tempfile
from itertools import islice
from pathlib import Path

import chess.pgn
import numpy as np
from backports import zstd

from plylake import api
from plylake.search.uci import SETTING
from plylake.skill.scoring.ranking import spearman

MOVES = 10


def estimates(file: Path, engine: str) -> dict[str, float]:
    os.environ[SETTING] = engine
    found = api.estimate(
        "chess", file, moves=MOVES, judge="fast", zero_shot=True, home=file.parent / "empty"
    )
    return {each.player.lower(): each.rating for each in found}


def main(file: str, count: str, *engines: str) -> None:
    logging.disable()
    with zstd.open(file, "rt") as text:
        games = list(islice(iter(lambda: chess.pgn.read_game(text), None), int(count)))
    elo = {
        game.headers[side].lower(): int(game.headers[f"{side}Elo"])
        for game in reversed(games)
        for side in ("White", "Black")
    }
    with tempfile.TemporaryDirectory() as folder:
        (sample := Path(folder, "sample.pgn")).write_text("\n\n".join(map(str, games)), "utf-8")
        both = [estimates(sample, engine) for engine in engines]
    stated, first, second = (np.array([each[name] for name in both[0]]) for each in (elo, *both))
    print(f"{len(stated)} players, read from {MOVES} moves")
    print(f"ρ with Elo: {spearman(first, stated):.2f} and {spearman(second, stated):.2f}")
    print(f"Difference: mean {np.mean(second - first):+.0f}, sd {np.std(second - first):.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
