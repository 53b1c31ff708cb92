"""Quick tricks: what a team is sure to win from the start of a trick, found with no search."""

import numpy as np

from plylake.games.belote.cards import (
    FIRST_TRUMP,
    HAND,
    SUITS,
    TRUMPS,
    highest,
    points_of,
    size,
)
from plylake.support.jit import helper


@helper
def top_run(own: int, rest: int, suit: int) -> int:
    """Those of `own` in the suit that are above all of `rest`."""
    cards = 255 << HAND * suit
    return own & cards & (-2 << highest(rest & cards) if rest & cards else cards)


@helper
def trump_points(hands: np.ndarray, left: int, team: int) -> int:
    """A trump that is above all the other team's is won by this one, whenever it is played."""
    own = (hands[team] | hands[team + 2]) & left
    return points_of(top_run(own, left ^ own, SUITS - 1))


@helper
def cashed(hands: np.ndarray, left: int, leader: int) -> tuple[int, bool]:
    """Card points for the leader's team, and whether the leader can take every trick alone.

    If the leader's top trumps draw everybody else's, all the leader's top cards follow.
    """
    hand = hands[leader] & left
    rest, trumps = left ^ hand, left & TRUMPS
    drawn = size(top_run(hand, rest, SUITS - 1))
    if max(size(hands[leader ^ 1] & trumps), size(hands[leader ^ 3] & trumps)) > drawn:
        return trump_points(hands, left, leader & 1), False
    if size(hands[leader ^ 2] & trumps) > drawn:
        return points_of(trumps), False
    sure = trumps
    for suit in range(FIRST_TRUMP // HAND):
        sure |= top_run(hand, rest, suit)
    return points_of(sure), hand & ~sure == 0
