"""Make the judges and the models that ship. Not public: run it with `make shipped`."""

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
from plylake.search.polish import polished
from plylake.search.selfplay import train_evaluator
from plylake.support import progress
from plylake.support.parallel import ordered_map
from plylake.workflows.assets import FAST, SHIPPED, STATED, STRONG, shipped_judge, shipped_model
from plylake.workflows.build import build
from plylake.workflows.ladder import ladder
from plylake.workflows.train import train

# Each game's judges that have a model, the usual one first.
MODELS = {
    "othello": (FAST, STRONG),
    "chess": (STATED, FAST),
    "connect_four": (FAST,),
    "four_in_a_row": (FAST,),
    "backgammon": (STRONG, FAST),
}
# Backgammon's agents play many games only to be rated, and this judge is slow.
MOVES_PER_AGENT = {("backgammon", STRONG): 1600}

# The weights of separate runs are averaged, which cancels some of the noise in each.
RUNS = ("judge/0", "judge/1")
TRAINING_DEPTH = 2
DEPTH = 4


def _pattern_judge(game: Game, *, games: int, exact_from: int, depth: int = DEPTH) -> Judge:
    with progress.task(f"Training the {game.name} judge", len(RUNS) * games) as advance:

        def weights_of(run: str) -> np.ndarray:
            (weights,) = train_evaluator(
                game, run=run, snapshots=[games], depth=TRAINING_DEPTH, advance=advance
            )
            return weights

        weights = np.rint(np.mean(list(ordered_map(weights_of, RUNS)), axis=0)).astype(np.int16)
    return Judge(game, "fast", weights, RUNS, depth, exact_from)


def _network_judge(game: Game, *, games: int) -> NetworkJudge:
    with (
        tempfile.TemporaryDirectory() as folder,
        progress.task(f"Training the {game.name} judge", games) as advance,
    ):
        run = Run(RUNS[0], games, folder)
        train_runs(game.name, [run], advance)
        return NetworkJudge(game, "fast", Network.load(game, run.checkpoint())[0], [run.name])


def _polished_judge(game: Game, *, games: int) -> NetworkJudge:
    fast = shipped_judge(game, FAST)
    assert isinstance(fast, NetworkJudge)
    with progress.task(f"Training the strong {game.name} judge", games) as advance:
        network = polished(game, fast.network, run=RUNS[1], games=games, advance=advance)
    return NetworkJudge(game, STRONG, network, list(RUNS), looks_ahead=True)


Maker = Callable[[Game], Judge | NetworkJudge]

STRONG_JUDGES: dict[str, Maker] = {"backgammon": partial(_polished_judge, games=240_000)}
JUDGES: dict[str, Maker] = {
    "othello": partial(_pattern_judge, games=1_200_000, exact_from=10),
    "connect_four": partial(_pattern_judge, games=500_000, exact_from=24),
    "four_in_a_row": partial(_pattern_judge, games=150_000, exact_from=8, depth=3),
    "backgammon": partial(_network_judge, games=150_000),
}


def make_models(game: str, folder: Path) -> None:
    """A workspace for each game and judge makes sure that nothing but agents goes in."""
    played = folder / game
    ladder(game, home=played)
    for judge in MODELS[game]:
        home = folder / f"{game}_{judge}" if judge != MODELS[game][0] else played
        if not home.exists():
            shutil.copytree(played, home, symlinks=True)
        build(judge=judge, moves_per_player=MOVES_PER_AGENT.get((game, judge)), home=home)
        (path := shipped_model(game, judge)).parent.mkdir(exist_ok=True)
        shutil.copyfile(train(game, home=home).path, path)


def main(folder: str, *parts: str) -> None:
    """A part is `judge/GAME` or `model/GAME`, or either word for every game's.

    The ladders stay in `folder`, so that a change of features needs no new games.
    """
    with progress.show_progress():
        for kind, _, only in (part.partition("/") for part in parts or ("judge", "model")):
            for game in [only] if only else [*MODELS] if kind == "model" else [*JUDGES]:
                if kind == "model":
                    make_models(game, Path(folder))
                else:
                    JUDGES[game](get_game(game)).save(SHIPPED / game / "judge.npz")
                    if make := STRONG_JUDGES.get(game):
                        make(get_game(game)).save(SHIPPED / game / "judge-strong.npz")


if __name__ == "__main__":
    main(*sys.argv[1:])
