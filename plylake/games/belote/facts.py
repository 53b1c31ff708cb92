"""What the rules say of a call or a card. All of it was in the mover's sight."""

import numpy as np

from plylake.games.belote.auction import COINCHE, PASS, VALUES, is_taking
from plylake.games.belote.cards import (
    ACES,
    FIRST_TRUMP,
    HAND,
    JACK,
    NINE,
    POINTS,
    SUITS,
    TRUMPS,
    in_suit,
    lowest,
    ranked,
    size,
    suit_of,
)
from plylake.games.belote.tricks import above, beating, playable
from plylake.rules.interface import State
from plylake.support.jit import helper


@helper
def _honours(hand: int, suit: int) -> int:
    return 2 * (in_suit(hand, suit) & JACK != 0) + (in_suit(hand, suit) & NINE != 0)


@helper
def _best_suit(hand: int) -> int:
    best, most = 0, -1
    for suit in range(SUITS):
        merit = 2 * size(in_suit(hand, suit)) + _honours(hand, suit)
        if merit > most:
            best, most = suit, merit
    return best


@helper
def _measure_call(before: State, action: int, after: State, facts: np.ndarray) -> None:
    hand = before.dealt[before.actor]
    suit = _best_suit(hand) if action == PASS else after.trump
    facts[2] = VALUES[after.level] if PASS < action < COINCHE else 0
    facts[3] = action >= COINCHE
    facts[4] = before.bids[before.actor ^ 2, suit] > 0
    facts[5], facts[6], facts[7] = (
        size(in_suit(hand, suit)),
        _honours(hand, suit),
        size(hand & ACES),
    )


@helper
def _measure_card(before: State, action: int, facts: np.ndarray) -> None:
    card, choices = lowest(ranked(1 << action, before.trump)), playable(before)
    unseen = ~(ranked(before.played, before.trump) | before.held[before.actor])
    takers = beating(before.top) if before.place else 0
    facts[0], facts[8], facts[9] = 1 + size(before.played) // 4, 1 + before.place, POINTS[card]
    facts[10], facts[11] = POINTS[card], POINTS[card]
    for each in range(SUITS * HAND):
        if choices >> each & 1:
            facts[10], facts[11] = min(facts[10], POINTS[each]), max(facts[11], POINTS[each])
    facts[12], facts[13] = card >= FIRST_TRUMP, unseen & suit_of(card) & above(card) == 0
    facts[14] = choices & ~TRUMPS != 0
    facts[15] = before.place > 0 and before.winner == before.actor ^ 2
    facts[16], facts[17] = choices & takers != 0, takers >> card & 1


def measure(before: State, action: int, after: State, facts: np.ndarray) -> None:
    facts[:] = 0
    facts[1] = is_taking(before, before.actor)
    if action >= PASS:
        _measure_call(before, action, after, facts)
    else:
        _measure_card(before, action, facts)
