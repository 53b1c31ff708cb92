"""Which cards the solver tries, and in what order."""

from typing import Any, NamedTuple

import numpy as np

from plylake.games.belote.cards import (
    FIRST_TRUMP,
    POINTS,
    highest,
    size,
    suit_of,
)
from plylake.games.belote.tricks import above, answers, beating
from plylake.support.jit import helper

NO_CARD = -1


class Trick(NamedTuple):
    cards: int
    place: int  # their number
    led: int
    top: int
    winner: int


@helper
def no_trick() -> Trick:
    zero: Any = np.int64(0)  # a literal would be another type to Numba
    return Trick(zero, zero, zero, zero, zero)


@helper
def with_card(trick: Trick, seat: int, card: int) -> Trick:
    takes = trick.place == 0 or beating(trick.top) >> card & 1 != 0
    top, winner = (card, seat) if takes else (trick.top, trick.winner)
    led = trick.led if trick.place else card
    return Trick(trick.cards | 1 << card, trick.place + 1, led, top, winner)


@helper
def _best_answer(hand: int, led: int, top: int) -> int:
    """The top card after an opponent of its holder has done their best."""
    takers = answers(hand, led, top, False) & beating(top)
    return highest(takers) if takers else top


@helper
def keeps_trick(
    hands: np.ndarray, left: int, seat: int, place: int, led: int, top: int, is_ours: bool
) -> bool:
    """Whether the seat's team can have the trick, once the seat has played to it."""
    for later in range(1, 4 - place):
        is_partner = later == 2
        if is_partner != is_ours:
            best = _best_answer(hands[(seat + later) & 3] & left, led, top)
            is_ours, top = is_ours ^ (best != top), best
        elif is_partner:  # who may still play high, to keep the last seat out
            top = _best_answer(hands[seat ^ 2] & left, led, top)
    return is_ours


@helper
def merit_of_lead(hands: np.ndarray, left: int, seat: int, card: int) -> int:
    """Above all, one that leaves the opponents few choices."""
    choices = 0
    for rival in (seat ^ 1, seat ^ 3):
        choices += size(answers(hands[rival] & left, card, card, False))
    if keeps_trick(hands, left, seat, 0, card, card, True):
        is_master = left & suit_of(card) & above(card) == 0
        return 9 + 8 * is_master + 2 * POINTS[card] - 16 * choices
    return -4 * POINTS[card] - 16 * choices


@helper
def merit_of_answer(hands: np.ndarray, left: int, seat: int, trick: Trick, card: int) -> int:
    """Points for the team's own trick and none for the other's, but spare trumps and top cards."""
    takes, is_trump = beating(trick.top) >> card & 1 != 0, card >= FIRST_TRUMP
    top, is_ours = card if takes else trick.top, takes or trick.winner == seat ^ 2
    is_master = left & suit_of(card) & above(card) & ~hands[seat] == 0
    cost = 40 * is_trump + 80 * (is_master and not takes)
    if keeps_trick(hands, left, seat, trick.place, trick.led, top, is_ours):
        return 200 + (-4 * (card & 7) if is_trump else 8 * POINTS[card]) - cost
    return -8 * POINTS[card] - (card & 7) - cost
