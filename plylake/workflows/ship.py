"""Make the judges and the model that ship. Not public: run it with `make shipped`."""

import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from plylake.agents.training.runs import Run, train_runs
from plylake.games import get_game
from plylake.games.interface import Game
from plylake.search.judge import Judge
from plylake.search.network import Network
from plylake.search.network_judge import NetworkJudge
from plylake.search.selfplay import train_evaluator
from plylake.support import progress
from plylake.support.parallel import ordered_map
from plylake.workflows.assets import SHIPPED
from plylake.workflows.build import build
from plylake.workflows.ladder import ladder
from plylake.workflows.train import train

MODEL = "othello"

# The weights of separate runs are averaged, which cancels some of the noise in each.
RUNS = ("judge/0", "judge/1")
TRAINING_DEPTH = 2
DEPTH = 4


def _pattern_judge(game: Game, *, games: int, exact_from: int) -> Judge:
    with progress.task(f"Training the {game.name} judge", len(RUNS) * games) as advance:

        def weights_of(run: str) -> np.ndarray:
            (weights,) = train_evaluator(
                game, run=run, snapshots=[games], depth=TRAINING_DEPTH, advance=advance
            )
            return weights

        weights = np.rint(np.mean(list(ordered_map(weights_of, RUNS)), axis=0)).astype(np.int16)
    return Judge(game, "fast", weights, RUNS, DEPTH, exact_from)


def _network_judge(game: Game, *, games: int) -> NetworkJudge:
    with (
        tempfile.TemporaryDirectory() as folder,
        progress.task(f"Training the {game.name} judge", games) as advance,
    ):
        run = Run(RUNS[0], games, folder)
        train_runs(game.name, [run], advance)
        return NetworkJudge(game, "fast", Network.load(game, run.checkpoint())[0], [run.name])


JUDGES: dict[str, Callable[[Game], Judge | NetworkJudge]] = {
    "othello": partial(_pattern_judge, games=1_200_000, exact_from=10),
    "connect_four": partial(_pattern_judge, games=500_000, exact_from=24),
    "backgammon": partial(_network_judge, games=150_000),
}


def make_model(game: Game, destination: Path) -> None:
    """A fresh workspace makes sure that nothing but agents goes in."""
    with tempfile.TemporaryDirectory() as home:
        ladder(game.name, home=home)
        build(home=home)
        shutil.copyfile(train(game.name, home=home).path, destination)


def main(parts: list[str]) -> None:
    """A part is `model`, or a game's name for its judge."""
    with progress.show_progress():
        for part in parts:
            if part == "model":
                make_model(get_game(MODEL), SHIPPED / MODEL / "model.zip")
            else:
                JUDGES[part](get_game(part)).save(SHIPPED / part / "judge.npz")


if __name__ == "__main__":
    main(sys.argv[1:] or [*JUDGES, "model"])
