"""What the learnt bidder is shown. Suits come in order of the mover's strength, then of the bids.

Its first output is not used. The others are the calls, with the bids' suits in that order.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from plylake.games.belote.agents.networks import Sight
from plylake.games.belote.auction import (
    CALLS,
    CAPOT,
    COINCHE,
    PASS,
    bid_of,
    is_taking,
)
from plylake.games.belote.cards import HAND, JACK, NINE, SEATS, SUITS, in_suit, size, write_bits
from plylake.rules.engine import View
from plylake.rules.interface import State
from plylake.support.jit import helper, kernel

_PER_SUIT = HAND + 2 + 2 * SEATS
_OF_THE_AUCTION = CAPOT + 1 + 2 * SEATS + 3 + 3


@helper
def _precedence(state: State, suit: int, by_bids: bool) -> int:
    own = in_suit(state.dealt[state.actor], suit)
    key = (size(own) + 2 * (own & JACK != 0) + (own & NINE != 0)) << HAND | own
    for away in range(SEATS):
        key = key << 4 | by_bids * state.bids[(state.actor + away) & 3, suit]
    return key


@helper
def _show_suit(state: State, suit: int, out: np.ndarray) -> None:
    own = in_suit(state.dealt[state.actor], suit)
    write_bits(own, out, 0)
    out[HAND], out[HAND + 1] = size(own) / 2 - 1, state.level > 0 and suit == state.trump
    for away in range(SEATS):
        bid = state.bids[(state.actor + away) & 3, suit]
        out[HAND + 2 + away], out[HAND + 2 + SEATS + away] = bid > 0, bid / 4


@kernel
def _show_all(
    by_bids: bool, states: np.ndarray, rows: np.ndarray, views: np.ndarray, actions: np.ndarray
) -> None:
    for index, row in enumerate(rows):
        state, calls = states[row], actions[index, 1:]
        for suit in range(SUITS):
            place, key = 0, _precedence(state, suit, by_bids)
            for other in range(SUITS):
                place += _precedence(state, other, by_bids) + (other < suit) > key
            _show_suit(state, suit, views[index, place * _PER_SUIT :])
            for level in range(state.level + 1, 0 if state.doubles else CAPOT + 1):
                calls[bid_of(level, place) - PASS] = bid_of(level, suit)
        calls[0] = PASS
        if state.level and is_taking(state, state.actor) == (state.doubles == 1):
            calls[COINCHE + state.doubles - PASS] = COINCHE + state.doubles
        out = views[index, SUITS * _PER_SUIT :]
        out[state.level] = out[CAPOT + 1 + state.actor] = 1
        out[CAPOT + 1 + SEATS + ((state.taker - state.actor) & 3)] = state.level > 0
        out[state.doubles - 6] = 1
        for passes in range(3):
            out[passes - 3] = passes == state.passes


CALL_SIGHT = Sight(
    "Belote's auction",
    View((SUITS * _PER_SUIT + _OF_THE_AUCTION,), outputs=1 + CALLS),
    250,
    partial(_show_all, True),
)
# For the bidder of a stored ladder that has no card network. Equal suits go by their names.
SIGHT_BY_HAND = replace(CALL_SIGHT, show=partial(_show_all, False))
