"""Who holds each card that the seat to move cannot see.

A *belief* gives positions' chances as [position, seat, named card]. They are 0 for a card that is
in sight or that the play has ruled out, sum to 1 over the seats, and to its cards for each seat.
"""

from collections.abc import Callable

import numpy as np

from plylake.games.belote.cards import CARDS, DECK, HAND, SEATS, SUITS, size
from plylake.rules.interface import State
from plylake.support.jit import helper, kernel

Belief = Callable[[np.ndarray], np.ndarray]

BALANCINGS = 12
# How many times as likely a card is with a seat, by its rank: 7 8 9 J Q K T A.
_OPENED_ITS_SUIT = np.array([2, 2, 5, 8, 2, 2, 2, 2.2])
_RAISED_ITS_SUIT = np.array([1.2, 1.2, 2.2, 2.5, 1.2, 1.2, 1.2, 1.3])
_BID_ANOTHER_SUIT = np.array([1, 1, 1, 1, 1, 1, 1.1, 1.6])
_NEVER_BID = np.array([1, 1, 0.9, 0.75, 1, 1, 1, 0.9])


@helper
def unseen_by_mover(state: State) -> int:
    return DECK & ~(state.played | state.dealt[state.actor])


@helper
def unseen_with(state: State, seat: int) -> int:
    """How many of them the seat holds."""
    return 0 if seat == state.actor else HAND - size(state.dealt[seat] & state.played)


@kernel
def _balance_all(states: np.ndarray, odds: np.ndarray) -> None:
    """Iterative proportional fitting, which scales by seat and by card in turn."""
    for row, state in enumerate(states):
        own = odds[row]
        for seat in range(SEATS):
            possible = unseen_by_mover(state) & ~state.barred[seat]
            for card in range(CARDS):
                own[seat, card] *= possible >> card & 1
        for _ in range(BALANCINGS):
            for seat in range(SEATS):
                total = 1e-30
                for card in range(CARDS):
                    total += own[seat, card]
                for card in range(CARDS):
                    own[seat, card] *= unseen_with(state, seat) / total
            for card in range(CARDS):
                total = own[0, card] + own[1, card] + own[2, card] + own[3, card] + 1e-30
                for seat in range(SEATS):
                    own[seat, card] /= total


def balanced(states: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """Chances from any positive odds."""
    chances = np.array(odds, np.float64, order="C")
    _balance_all(np.ascontiguousarray(states), chances)
    return chances


def by_constraints(states: np.ndarray) -> np.ndarray:
    return balanced(states, np.ones((len(states), SEATS, CARDS)))


def by_bidding(states: np.ndarray) -> np.ndarray:
    """The constraints, and what the calls suggest."""
    bids = states["bids"][..., None].astype(int)  # [position, seat, suit, 1]
    partners = np.roll(bids, 2, axis=1)
    has_spoken = (np.arange(SEATS) < states["n_calls"][:, None])[..., None, None]
    odds = np.select(
        [
            (bids > 0) & ((partners == 0) | (bids < partners)),
            bids > 0,
            np.repeat((bids > 0).any(axis=2, keepdims=True), SUITS, 2),
            np.repeat(has_spoken, SUITS, 2),
        ],
        [_OPENED_ITS_SUIT, _RAISED_ITS_SUIT, _BID_ANOTHER_SUIT, _NEVER_BID],
        1.0,
    )
    return balanced(states, odds.reshape(-1, SEATS, CARDS))
