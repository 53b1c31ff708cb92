"""What the network for card play is shown: a seat's knowledge just after its own card.

Trumps come first, and the other suits in order of what the seat holds and has not seen in them. So
deals that differ only in the names of their suits look the same. A call is shown nothing.
"""

import numpy as np

from plylake.games.belote.auction import CAPOT
from plylake.games.belote.cards import (
    ALL_POINTS,
    DECK,
    HAND,
    SEATS,
    SUITS,
    in_suit,
    named,
    size,
)
from plylake.rules.engine import View
from plylake.rules.interface import State
from plylake.support.jit import helper

_PLANES = 7  # the hand, the unseen, the card played, the winning card, and what each other lacks
_PER_SUIT = _PLANES * HAND + SEATS + 1
_OTHERS = SUITS * _PER_SUIT
# An output of 1 is a lead of all the card points.
VIEW = View((_OTHERS + 3 * SEATS + 7,), unit=ALL_POINTS / 2)


@helper
def write_bits(byte: int, out: np.ndarray, at: int) -> None:
    for rank in range(HAND):
        out[at + rank] = byte >> rank & 1


@helper
def _merit(state: State, hand: int, unseen: int, suit: int) -> int:
    own, card = in_suit(hand, suit), state.cards[size(state.played) - 1]
    merit = ((suit == state.trump) * 16 + size(own)) << HAND | own
    return (merit << HAND | in_suit(unseen, suit)) << 1 | (card // HAND == suit)


@helper
def _place_of(state: State, hand: int, unseen: int, suit: int) -> int:
    place, merit = 0, _merit(state, hand, unseen, suit)
    for other in range(SUITS):
        place += _merit(state, hand, unseen, other) + (other < suit) > merit
    return place


def observe(state: State, seat: int, out: np.ndarray) -> None:
    if not state.played:
        return
    hand, count = state.dealt[seat] & ~state.played, size(state.played)
    unseen, top = DECK & ~(hand | state.played), named(1 << state.top, state.trump)
    for suit in range(SUITS):
        at = _PER_SUIT * _place_of(state, hand, unseen, suit)
        for plane, cards in enumerate((hand, unseen, 1 << state.cards[count - 1], top)):
            write_bits(in_suit(cards, suit), out, at + plane * HAND)
        for away in range(SEATS):
            other = (seat + away) % SEATS
            if away:
                write_bits(in_suit(state.barred[other] & unseen, suit), out, at + (3 + away) * HAND)
            out[at + _PLANES * HAND + away] = state.bids[other, suit] > 0
        out[at + _PER_SUIT - 1] = in_suit(named(1 << state.led, state.trump), suit) != 0
    out[_OTHERS + state.place] = 1
    out[_OTHERS + SEATS + (state.winner - seat) % SEATS] = 1
    out[_OTHERS + 2 * SEATS + (state.taker - seat) % SEATS] = 1
    rest, team = out[_OTHERS + 3 * SEATS :], seat & 1
    rest[0], rest[1] = 4 * state.points[team] / ALL_POINTS, 4 * state.points[1 - team] / ALL_POINTS
    rest[2], rest[3] = state.tricks[team] > 0, state.tricks[1 - team] > 0
    rest[4], rest[5], rest[6] = state.at_stake / 20, state.level / CAPOT, count / 32
