"""Card players that need neither the solver nor a network."""

from dataclasses import dataclass

import numpy as np

from plylake.games.belote.auction import is_taking
from plylake.games.belote.cards import lowest, named, ranked
from plylake.games.belote.search.beliefs import Belief, unseen_by_mover
from plylake.games.belote.search.habits import usual_card
from plylake.games.belote.search.uct import visits_by_card
from plylake.rules.interface import Game
from plylake.rules.kernel_engine import engine_of
from plylake.support.chance import lots
from plylake.support.jit import kernel


class RandomPlayer:
    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        options = engine_of(game).options(states)
        return options.actions[options.drawn(lots(seeds))]


@kernel
def _usual_cards(states: np.ndarray, out: np.ndarray) -> None:
    for row, state in enumerate(states):
        unseen = ranked(unseen_by_mover(state), state.trump)
        card = usual_card(state, unseen, is_taking(state, state.actor))
        out[row] = lowest(named(1 << card, state.trump))


class HeuristicPlayer:
    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        out = np.empty(len(states), np.int64)
        _usual_cards(np.array(states), out)
        return out


@dataclass(frozen=True)
class TreePlayer:
    iterations: int
    belief: Belief | None  # with none it must be shown every hand

    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        chances = self.belief(states) if self.belief else None
        return visits_by_card(states, chances, seeds, self.iterations).argmax(axis=1)
