"""Games of a network against itself, and what there is to learn from each position in them."""

from typing import NamedTuple

import numpy as np

from plylake.rules.interface import Game
from plylake.rules.kernel_engine import engine_of
from plylake.rules.lockstep import Turn, play_out
from plylake.search.endgames import Endgame, in_reach
from plylake.search.mcts.search import Evaluator, Found, search, worth_of
from plylake.support.chance import lots, offshoots

SOLVED_FROM = 11  # actions from the end, where a solver takes less time than the search
EXPLORATION = 0.03  # the chance of a random move
# A position's target is its search's worth, moved this far towards the next position's target.
LAMBDA = 0.8


class Examples(NamedTuple):
    states: np.ndarray
    targets: np.ndarray  # [position, output] the improved policy, and last the mover's worth


class _Step(NamedTuple):
    games: np.ndarray
    examples: Examples
    stands_alone: np.ndarray  # it was solved, or left by a random move: the rest tells nothing


class _Games:
    def __init__(
        self, game: Game, evaluate: Evaluator, simulations: int, endgame: Endgame | None
    ) -> None:
        self._game, self._evaluate, self._simulations = game, evaluate, simulations
        self._engine, self._endgame = engine_of(game), endgame
        self.steps: list[_Step] = []

    def _record(self, turn: Turn, found: Found, *, is_exact: bool) -> np.ndarray:
        assert self._game.view is not None
        options = found.options
        targets = np.zeros((len(turn.games), self._game.view.actions + 1), np.float16)
        targets[options.position, options.actions] = found.policy
        targets[:, -1] = options.total(found.policy * found.worths)
        explores = lots(offshoots(turn.seeds, self._game.view.actions)) < EXPLORATION
        self.steps.append(_Step(turn.games, Examples(turn.states, targets), explores | is_exact))
        return options.actions[
            np.where(explores, options.drawn(lots(turn.seeds)), options.best(found.ranks))
        ]

    def _solved(self, states: np.ndarray) -> Found:
        assert self._endgame is not None
        options = self._engine.options(states)
        worths = worth_of(self._game, self._endgame.payoffs(states))
        is_best = worths == worths[options.best(worths)][options.position]
        return Found(options, worths, is_best / options.total(is_best)[options.position], worths)

    def choose(self, turn: Turn) -> np.ndarray:
        options = self._engine.options(turn.states)
        actions, is_free = options.actions[options.offsets[:-1]], options.counts > 1
        is_late = in_reach(self._endgame, turn.states, SOLVED_FROM)
        if len((late := turn.where(is_free & is_late)).games):
            actions[is_free & is_late] = self._record(
                late, self._solved(late.states), is_exact=True
            )
        if len((early := turn.where(is_free & ~is_late)).games):
            found = search(self._game, self._evaluate, early.states, early.seeds, self._simulations)
            actions[is_free & ~is_late] = self._record(early, found, is_exact=False)
        return actions


def self_play(
    game: Game, evaluate: Evaluator, simulations: int, endgame: Endgame | None, seeds: np.ndarray
) -> Examples:
    """One game for each seed. Forced moves teach nothing, and are left out."""
    games = _Games(game, evaluate, simulations, endgame)
    later = worth_of(game, play_out(game, seeds, games.choose).payoffs[:, 0])
    for rows, (states, targets), stands_alone in reversed(games.steps):
        sign = 1 - 2 * states["actor"]
        targets[:, -1] += ~stands_alone * LAMBDA * (sign * later[rows] - targets[:, -1])
        later[rows] = sign * targets[:, -1]
    return joined(game, [step.examples for step in games.steps])


def joined(game: Game, parts: list[Examples]) -> Examples:
    states, targets = zip(*parts, strict=True)
    return Examples(np.concatenate(states, dtype=game.state), np.concatenate(targets))
