"""Training by AlphaZero's method, in a worker process."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
import torch

from plylake.agents.alphazero.learner import Learner
from plylake.agents.alphazero.recipe import Recipe, checkpoint_in
from plylake.agents.alphazero.selfplay import self_play
from plylake.rules.interface import Game
from plylake.search.endgames import Endgame, endgame_of
from plylake.support.chance import offshoots, seed_of
from plylake.support.parallel import ordered_map, slices

STATE = "state.pt"
# A round of games is played by one network, so early rounds are short.
ROUND_SHARE, FEWEST_GAMES, MOST_GAMES = 0.1, 32, 512
GAMES_PER_TASK = 64
SECONDS_BETWEEN_SAVES = 60


def _in_a_thread(task: Callable[[], Any]) -> Any:
    torch.set_flush_denormal(True)  # which holds for one thread
    return task()


def _round(
    game: Game, recipe: Recipe, learner: Learner, endgame: Endgame | None, seeds: np.ndarray
) -> None:
    """Play these games while the last round's are learnt from.

    The tasks are the same on any number of cores, and so is the network.
    """
    play = partial(self_play, game, learner.mean.frozen().outputs, recipe.simulations, endgame)
    tasks: list[Callable[[], Any]] = [partial(learner.learn, learner.games / recipe.training_games)]
    tasks += [partial(play, seeds[part]) for part in slices(len(seeds), GAMES_PER_TASK)]
    _, *examples = ordered_map(_in_a_thread, tasks)
    learner.remember(examples, len(seeds))


def train(game: Game, recipe: Recipe, folder: Path, advance: Callable[[int], None]) -> None:
    """Write the run's checkpoints. After an interruption it goes on, and ends as it would have."""
    seed, state = seed_of(game.name, "alphazero", recipe.seed), folder / STATE
    learner, endgame = Learner(game, recipe, seed), endgame_of(game)
    if state.exists():
        learner.restore(state)
        advance(learner.games)
    saved = monotonic()
    began = saved - learner.seconds
    for number, games in enumerate(recipe.schedule):
        if learner.games > games:
            continue
        while learner.games < games:
            size = int(np.clip(ROUND_SHARE * learner.games, FEWEST_GAMES, MOST_GAMES))
            numbers = np.arange(learner.games, min(games, learner.games + size))
            _round(game, recipe, learner, endgame, offshoots(np.array([seed], np.uint64), numbers))
            learner.seconds = monotonic() - began
            if monotonic() - saved > SECONDS_BETWEEN_SAVES:
                learner.save(state)
                saved = monotonic()
            advance(len(numbers))
        learner.learn(games / recipe.training_games)
        learner.seconds = monotonic() - began
        about = {"games": games, "seconds": round(learner.seconds, 1)}
        learner.mean.exported().save(checkpoint_in(folder, number), about)
        learner.save(state)
    state.unlink()
