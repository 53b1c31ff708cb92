"""An agent that searches with a network, and solves the end of the game."""

from dataclasses import dataclass

import numpy as np

from plylake.rules.engine import Options
from plylake.rules.interface import OVER, Game
from plylake.rules.kernel_engine import engine_of
from plylake.search.endgames import Endgame, in_reach
from plylake.search.mcts.search import Evaluator, search


def _allow_the_worst(game: Game, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """[position] Whether the opponent can answer its action by winning all there is to win."""
    engine = engine_of(game)
    after = engine.play(states, actions)
    replies = engine.options(after)
    ends = engine.play(after[replies.position], replies.actions)
    movers = states["actor"][replies.position]
    payoffs = engine.payoffs(ends)[np.arange(len(ends)), movers]
    is_worst = (ends["actor"] == OVER) & (payoffs == -game.most_payoff)
    return replies.total(is_worst & (after["actor"][replies.position] != movers)) > 0


def _safe_choice(game: Game, states: np.ndarray, options: Options, ranks: np.ndarray) -> np.ndarray:
    """The best move that allows no wipeout.

    A few simulations can miss one, and to a solver it is no worse than losing everything later.
    """
    ranks = ranks.astype(float)
    chosen, unsure = options.best(ranks), np.arange(len(states))
    for _ in range(options.counts.max()):
        unsure = unsure[_allow_the_worst(game, states[unsure], options.actions[chosen[unsure]])]
        if not len(unsure):
            break
        ranks[chosen[unsure]] = -np.inf
        chosen = options.best(ranks)
    return options.actions[chosen]


@dataclass(frozen=True)
class Player:
    network: Evaluator
    simulations: int
    endgame: Endgame | None = None
    exact_from: int = 0  # actions from the end

    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        options = engine_of(game).options(states)
        actions, is_free = options.actions[options.offsets[:-1]], options.counts > 1
        is_late = in_reach(self.endgame, states, self.exact_from)
        if self.endgame and (late := is_free & is_late).any():
            own = options.of(np.flatnonzero(late))[0]
            is_best = own.actions == self.endgame.best(states[late])[own.position]
            actions[late] = _safe_choice(game, states[late], own, is_best)
        if (early := is_free & ~is_late).any():
            found = search(game, self.network, states[early], seeds[early], self.simulations)
            actions[early] = _safe_choice(game, states[early], found.options, found.ranks)
        return actions
