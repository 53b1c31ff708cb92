"""A position, from the first card dealt to the last one played."""

import numpy as np

from plylake.games.belote.cards import CARDS, SEATS, SUITS, TABLE_FIELDS
from plylake.rules.interface import CHANCE

DEALING, BIDDING, PLAYING = range(3)
# Three passes, ten bids and a coinche with two passes after each, and one more call.
MOST_CALLS = 37

# Cards are named, except in the table's fields, which mean nothing before the play.
STATE = np.dtype(
    [
        ("dealt", "i8", (SEATS,)),
        ("played", "i8"),
        ("barred", "i8", (SEATS,)),  # cards that the play has shown a seat not to hold
        ("leads", "i8"),  # those of the played cards that opened a trick
        ("discards", "i8"),  # those that did not follow suit
        ("gifts", "i8"),  # those played while the partner was winning
        *TABLE_FIELDS,
        ("phase", "i1"),
        ("level", "i1"),  # of the highest bid, or 0
        ("trump", "i1"),
        ("taker", "i1"),
        ("doubles", "i1"),  # 1 after a coinche, and 2 after a surcoinche
        ("passes", "i1"),  # in a row
        ("bids", "i1", (SEATS, SUITS)),  # the highest level that each seat has bid in each suit
        ("n_calls", "i1"),
        ("calls", "i1", (MOST_CALLS,)),
        ("cards", "i1", (CARDS,)),  # in the order of play
    ],
    align=True,
)


def start() -> np.ndarray:
    states = np.zeros(1, STATE)
    states["actor"] = CHANCE
    return states


def as_seen(states: np.ndarray) -> np.ndarray:
    """Copies without the cards that the seat to move cannot see. Honest agents get only these."""
    seen, is_own = states.copy(), np.arange(SEATS) == states["actor"][:, None]
    seen["dealt"] = np.where(is_own, states["dealt"], states["dealt"] & states["played"][:, None])
    seen["held"] *= is_own
    return seen
