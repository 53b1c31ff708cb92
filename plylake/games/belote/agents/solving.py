"""Choosing a card by solving deals that are drawn from what the mover has seen.

One card may make a contract that another loses, so the difference between two cards swings far more
from deal to deal than it is worth on average. A few deals therefore choose almost by lot. Solving
gets quicker with every trick, so the deals grow in number, and a guide makes up for what they lack.
"""

from dataclasses import dataclass

import numpy as np

from plylake.games.belote.agents.networks import NetworkPlayer
from plylake.games.belote.agents.players import PER_POINT
from plylake.games.belote.auction import leads_of
from plylake.games.belote.cards import SEATS
from plylake.games.belote.search.beliefs import Belief, drawn_deals
from plylake.games.belote.search.double_dummy import for_seats, outcomes
from plylake.rules.engine import Options
from plylake.rules.interface import Game
from plylake.rules.kernel_engine import engine_of

EIGHTHS = np.array([0, 1, 4, 8, 8, 8, 8, 8])  # by trick, of the most deals
GUIDE_COUNTS_AS = 40  # deals
CANDIDATES, WINDOW = 4, 36  # so many of the guide's best are solved, if within so many points


def solved_gains(states: np.ndarray, options: Options, dealt: np.ndarray) -> np.ndarray:
    """[option, deal] For the mover: the contract's score, and a little for each card point."""
    option, deal = (each.ravel() for each in np.indices((len(options.actions), dealt.shape[1])))
    order = np.lexsort((option, deal, options.position[option]))  # so the solver reuses its table
    option, deal, rows = option[order], deal[order], options.position[option[order]]
    worlds, gains = states.take(rows), np.empty((len(options.actions), dealt.shape[1]))
    worlds["dealt"] = dealt[rows, deal]
    solved = outcomes(worlds, options.actions[option])
    gains[option, deal] = leads_of(worlds, for_seats(solved, worlds["taker"]), worlds["actor"])
    gains[option, deal] += PER_POINT * for_seats(solved, worlds["actor"])
    return gains


def shortlist(guide: NetworkPlayer, states: np.ndarray) -> tuple[Options, np.ndarray]:
    """The guide's best cards, and [option] their values."""
    values, actions = guide.values(states)
    slots = np.argsort(-values, axis=1, kind="stable")[:, :CANDIDATES]
    values, actions = (np.take_along_axis(each, slots, 1) for each in (values, actions))
    is_close = values >= values[:, :1] - WINDOW
    offsets = np.cumulative_sum(is_close.sum(axis=1), include_initial=True)
    return Options(actions[is_close].astype(np.int64), offsets), values[is_close]


@dataclass(frozen=True)
class SolvingPlayer:
    deals: int  # the most. With no guide, every trick has them all
    belief: Belief
    guide: NetworkPlayer | None

    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        counts = np.full(len(states), self.deals)
        if self.guide:
            options, values = shortlist(self.guide, states)
            counts = counts * EIGHTHS[np.bitwise_count(states["played"]) // SEATS] // 8
        else:
            values = np.zeros(len((options := engine_of(game).options(states)).actions))
        totals, is_open = GUIDE_COUNTS_AS * values, (options.counts > 1) & (counts > 0)
        for count in np.unique(counts[is_open]).tolist():
            rows = np.flatnonzero(is_open & (counts == count))
            own, (tried, places) = states.take(rows), options.of(rows)
            dealt = drawn_deals(own, self.belief(own), seeds[rows], count)
            totals[places] += solved_gains(own, tried, dealt).sum(axis=1)
        return options.actions[options.best(totals)]
