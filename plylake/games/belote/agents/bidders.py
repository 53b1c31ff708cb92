"""Bidders: by an evaluation of the hand, by the usual conventions, or by the solver."""

from dataclasses import dataclass

import numpy as np

from plylake.games.belote.auction import (
    CAPOT,
    COINCHE,
    PASS,
    SURCOINCHE,
    VALUES,
    belote_in,
    bid_of,
    is_taking,
    leads_of,
)
from plylake.games.belote.cards import (
    ACE,
    ACES,
    ALL_POINTS,
    HAND,
    JACK,
    NINE,
    SUIT,
    SUITS,
    in_suit,
    size,
)
from plylake.games.belote.search.beliefs import by_bidding, drawn_deals
from plylake.games.belote.search.double_dummy import first_leads, for_seats, outcomes
from plylake.rules.interface import Game, State
from plylake.rules.kernel_engine import engine_of
from plylake.support.jit import helper, kernel

BY_CONVENTION = -1
# How many points below its estimate each preset bids.
MARGINS = {"cautious": 24, "steady": 14, "bold": 8, "aggressive": 2, "conventional": BY_CONVENTION}
UNKNOWN_PARTNER = 44  # the team's points, beside what the own hand is worth
USUAL_SUPPORT = 10  # of a partner's worth, which a bid already counts on

# The best of many bids on a few deals looks better than it is, so each deal is marked down.
DOUBT = 10  # points
DOUBLING_GAIN = 40  # the least, on average


@helper
def _side_aces(hand: int, suit: int) -> int:
    return size(hand & ACES & ~(SUIT << HAND * suit))


@helper
def _worth(hand: int, suit: int) -> int:
    """The points that it adds to its team's, with that suit as trumps."""
    trumps, guarded_tens = in_suit(hand, suit), size(hand << 1 & hand & ACES)
    honours = 20 * (trumps & JACK != 0) + 11 * (trumps & NINE != 0) + 4 * (trumps & ACE != 0)
    sides = 8 * _side_aces(hand, suit) + 5 * guarded_tens
    return 9 * size(trumps) + honours + sides + belote_in(hand, suit)


@helper
def _bid_up_to(state: State, points: int, suit: int) -> int:
    """The highest bid within those points, if it may be made."""
    level = CAPOT if points >= 200 else min((points - 70) // 10, CAPOT - 1)
    return bid_of(level, suit) if level > state.level and not state.doubles else PASS


@helper
def _by_evaluation(state: State, margin: int) -> int:
    seat, best, most = state.actor, 0, 0
    hand, contract = state.dealt[seat], VALUES[state.level]
    for suit in range(SUITS):
        points, theirs = UNKNOWN_PARTNER + _worth(hand, suit), state.bids[seat ^ 2, suit]
        if theirs and not state.bids[seat, suit]:
            points = VALUES[theirs] + _worth(hand, suit) - USUAL_SUPPORT
        elif state.bids[seat ^ 1, suit] or state.bids[seat ^ 3, suit]:
            points -= 40
        if points > most:
            best, most = suit, points
    if state.doubles:
        is_sure = best == state.trump and most - margin >= contract + 25
        return SURCOINCHE if state.doubles == 1 and is_taking(state, seat) and is_sure else PASS
    if is_taking(state, seat) and best != state.trump:
        most -= 15  # a partner is overruled only with good reason
    bid = _bid_up_to(state, most - margin, best)
    defence = _worth(hand, state.trump) - belote_in(hand, state.trump)
    if bid == PASS and state.level and not is_taking(state, seat):
        return COINCHE if defence - margin // 2 > ALL_POINTS - contract - 20 else PASS
    return bid


@helper
def _opening(hand: int, suit: int) -> int:
    """80 with the jack or the nine, 90 with both, and 10 for each further trump and for belote."""
    trumps = in_suit(hand, suit)
    masters, length = size(trumps & (JACK | NINE)), size(trumps)
    if not masters or length < 3 or length + masters + _side_aces(hand, suit) < 5:
        return 0
    return 70 + 10 * masters + 10 * max(length + masters - 5, 0) + belote_in(hand, suit) // 2


@helper
def _response(hand: int, suit: int) -> int:
    """20 for the jack, and 10 for a guarded nine, for three trumps and for each side ace."""
    trumps = in_suit(hand, suit)
    honours = 20 * (trumps & JACK != 0) + 10 * (trumps & NINE != 0 and size(trumps) > 1)
    return honours + 10 * (size(trumps) > 2) + 10 * _side_aces(hand, suit) if trumps else 0


@helper
def _by_convention(state: State) -> int:
    seat, bid = state.actor, PASS
    hand = state.dealt[seat]
    for suit in range(SUITS):
        theirs = state.bids[seat ^ 2, suit]
        if not state.bids[seat, suit]:
            points = VALUES[theirs] + _response(hand, suit) if theirs else _opening(hand, suit)
            bid = max(bid, _bid_up_to(state, min(points, VALUES[CAPOT - 1]), suit))
    if bid == PASS and state.level and not (state.doubles or is_taking(state, seat)):
        return COINCHE if VALUES[state.level] + _response(hand, state.trump) >= 150 else PASS
    return bid


@helper
def usual_call(state: State, margin: int) -> int:
    return _by_convention(state) if margin == BY_CONVENTION else _by_evaluation(state, margin)


@kernel
def _call_all(states: np.ndarray, margin: int, out: np.ndarray) -> None:
    for row, state in enumerate(states):
        out[row] = usual_call(state, margin)


@dataclass(frozen=True)
class RuleBidder:
    margin: int

    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        out = np.empty(len(states), np.int64)
        _call_all(np.array(states), self.margin, out)
        return out


RULE_BIDDERS = {name: RuleBidder(margin) for name, margin in MARGINS.items()}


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
