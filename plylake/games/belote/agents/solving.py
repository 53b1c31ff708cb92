"""A bidder and a card player that solve deals drawn from what they have seen."""

from dataclasses import dataclass

import numpy as np

from plylake.games.belote.auction import PASS, leads_of
from plylake.games.belote.cards import ALL_POINTS, HAND, JACK, NINE, SUIT, SUITS
from plylake.games.belote.search.beliefs import Belief, by_bidding
from plylake.games.belote.search.double_dummy import first_leads, for_seats, outcomes
from plylake.games.belote.search.uct import PER_POINT
from plylake.games.belote.search.worlds import drawn_deals
from plylake.rules.engine import Options
from plylake.rules.interface import Game
from plylake.rules.kernel_engine import engine_of

# The best of many bids on a few deals looks better than it is, so each deal is marked down.
DOUBT = 10  # points
DOUBLING_GAIN = 40  # the least, on average


def _in_each_deal(options: Options, deals: int) -> tuple[np.ndarray, np.ndarray]:
    """Every option with every deal, position by position and then deal by deal."""
    option, deal = (each.ravel() for each in np.indices((len(options.actions), deals)))
    order = np.lexsort((option, deal, options.position[option]))
    return option[order], deal[order]


@dataclass(frozen=True)
class SolvingPlayer:
    deals: int
    belief: Belief

    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        options = engine_of(game).options(states)
        dealt = drawn_deals(states, self.belief(states), seeds, self.deals)
        option, deal = _in_each_deal(options, self.deals)
        worlds = states[options.position[option]]
        worlds["dealt"] = dealt[options.position[option], deal]
        solved = outcomes(worlds, options.actions[option])
        gains = leads_of(worlds, for_seats(solved, worlds["taker"]), worlds["actor"])
        gains += PER_POINT * for_seats(solved, worlds["actor"])
        return options.actions[options.best(np.bincount(option, gains))]


def _worth_solving(states: np.ndarray) -> np.ndarray:
    """[position, suit] Its longer suits with an honour, its partner's, and the highest bid's."""
    rows, seats = np.arange(len(states)), states["actor"]
    suits = states["dealt"][rows, seats][:, None] >> HAND * np.arange(SUITS) & SUIT
    is_own = np.bitwise_count(suits) + np.bitwise_count(suits & (JACK | NINE)) >= 4
    is_bid = (np.arange(SUITS) == states["trump"][:, None]) & (states["level"] > 0)[:, None]
    return is_bid | (
        (is_own | (states["bids"][rows, seats ^ 2] > 0)) & (states["doubles"] == 0)[:, None]
    )


@dataclass(frozen=True)
class SolvingBidder:
    """It makes the call that would score best if everybody then passed."""

    deals: int

    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        engine, wanted = engine_of(game), _worth_solving(states)
        dealt = drawn_deals(states, by_bidding(states), seeds, self.deals)
        solved = np.zeros((len(states), self.deals, SUITS), int)
        at = np.nonzero(np.broadcast_to(wanted[:, None], solved.shape))
        solved[at] = outcomes(first_leads(dealt[at[:2]], at[2]))

        options = engine.options(states)
        after, rows = engine.play(states[options.position], options.actions), options.position
        is_open = (options.actions == PASS) | wanted[rows, after["trump"]]
        gains = np.where(is_open, 0.0, -np.inf)
        for deal in range(self.deals):
            after["dealt"] = dealt[rows, deal]
            points = for_seats(solved[rows, deal, after["trump"]], after["taker"])
            points -= (
                DOUBT * (after["taker"] % 2 == states["actor"][rows] % 2) * (points <= ALL_POINTS)
            )
            gains += leads_of(after, points, states["actor"][rows]) / self.deals
        gains -= DOUBLING_GAIN * (after["doubles"] > states["doubles"][rows])
        return options.actions[options.best(gains)]
