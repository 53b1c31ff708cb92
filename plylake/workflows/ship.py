"""Make the judge and the model that ship. Not public: run it with `make shipped`."""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

from plylake.games import get_game
from plylake.games.interface import Game
from plylake.search.judge import Judge
from plylake.search.selfplay import train_evaluator
from plylake.support import progress
from plylake.support.parallel import ordered_map
from plylake.workflows.assets import SHIPPED
from plylake.workflows.build import build
from plylake.workflows.ladder import ladder
from plylake.workflows.train import train

GAME = "othello"

# The weights of separate runs are averaged, which cancels some of the noise in each.
RUNS = ("judge/0", "judge/1")
GAMES_PER_RUN = 1_200_000
TRAINING_DEPTH = 2

DEPTH = 4
EXACT_FROM = 10


def make_judge(game: Game) -> Judge:
    with progress.task("Training the judge by self-play", len(RUNS) * GAMES_PER_RUN) as advance:

        def weights_of(run: str) -> np.ndarray:
            (weights,) = train_evaluator(
                game, run=run, snapshots=[GAMES_PER_RUN], depth=TRAINING_DEPTH, advance=advance
            )
            return weights

        weights = np.rint(np.mean(list(ordered_map(weights_of, RUNS)), axis=0)).astype(np.int16)
    return Judge(game, "fast", weights, RUNS, DEPTH, EXACT_FROM)


def make_model(game: Game, destination: Path) -> None:
    """A fresh workspace makes sure that nothing but agents goes in."""
    with tempfile.TemporaryDirectory() as home:
        ladder(game.name, home=home)
        build(home=home)
        shutil.copyfile(train(game.name, home=home).path, destination)


def main(parts: list[str]) -> None:
    game = get_game(GAME)
    with progress.show_progress():
        if "judge" in parts:
            make_judge(game).save(SHIPPED / GAME / "judge.npz")
        if "model" in parts:
            make_model(game, SHIPPED / GAME / "model.zip")


if __name__ == "__main__":
    main(sys.argv[1:] or ["judge", "model"])
