"""Training one run, in a worker process."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from plylake.agents.settings import Profile
from plylake.agents.training.learner import Learner
from plylake.agents.training.lessons import Imitation, Lesson, SelfPlay
from plylake.agents.training.runs import Run
from plylake.rules.engine import View
from plylake.rules.interface import Game
from plylake.rules.registry import spec_of
from plylake.search.network import Network
from plylake.support.chance import offshoots, seed_of

# A round of games is played by one network, so early rounds are short.
ROUND_SHARE, FEWEST_MOVES, MOST_MOVES = 0.1, 400, 5000


def _round(profile: Profile, played: int) -> int:
    moves = np.clip(ROUND_SHARE * played * profile.moves, FEWEST_MOVES, MOST_MOVES)
    return max(1, int(moves // profile.moves))


def _lesson_of(game: Game, profile: Profile, run: Run) -> tuple[View, Profile, Lesson]:
    assert game.view is not None
    if own := spec_of(game.name).lesson:
        return own(game, profile, run)
    if not run.teacher:
        return game.view, profile, SelfPlay(game, profile)
    lesson = Imitation(game, profile, Network.load(game, Path(run.teacher))[0])
    # An example has a view for each move.
    return game.view, replace(profile, batch=profile.batch // 4), lesson


def train(game: Game, profile: Profile, run: Run, advance: Callable[[int], None]) -> None:
    """Write the run's checkpoints. After an interruption it goes on from the last, unchanged."""
    view, profile, lesson = _lesson_of(game, profile, run)
    seed, state = seed_of(game.name, run.name), run.state
    learner = Learner(view, profile, lesson, seed)
    if state.exists():
        learner.restore(state)
        advance(learner.games)
    for number, games in enumerate(run.schedule(profile)):
        if learner.games > games:
            continue
        while count := min(games - learner.games, _round(profile, learner.games)):
            seeds = offshoots(np.array([seed], np.uint64), learner.games + np.arange(count))
            learner.learn(seeds, learner.games / run.games)
            advance(count)
        learner.mean.exported().save(run.checkpoint(number), {"run": run.name, "games": games})
        learner.save(state)
    state.unlink()
