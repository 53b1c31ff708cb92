"""A bidder and a card player as one agent."""

from dataclasses import dataclass

import numpy as np

from plylake.agents.field import Chooser
from plylake.games.belote.agents.card_players import RandomPlayer
from plylake.games.belote.agents.rule_bidders import RULE_BIDDERS
from plylake.games.belote.state import BIDDING, as_seen
from plylake.rules.interface import Game
from plylake.rules.kernel_engine import engine_of
from plylake.support.chance import lots, offshoots


@dataclass(frozen=True)
class Player:
    cards: Chooser
    bidder: Chooser = RULE_BIDDERS["steady"]
    lapse: float = 0  # the chance of a random card
    peeks: bool = False  # at the other hands, in the play

    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        seen = as_seen(states)
        options = engine_of(game).options(seen)
        actions, is_free = options.actions[options.offsets[:-1]], options.counts > 1
        is_call, lapses = seen["phase"] == BIDDING, lots(offshoots(seeds, 1000)) < self.lapse
        for chooser, shown, rows in (
            (self.bidder, seen, is_free & is_call),
            (self.cards, states if self.peeks else seen, is_free & ~is_call & ~lapses),
            (RandomPlayer(), seen, is_free & ~is_call & lapses),
        ):
            if rows.any():
                actions[rows] = chooser.choose(game, shown[rows], seeds[rows])
        return actions
