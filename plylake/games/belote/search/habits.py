"""Rules of thumb for playing a card. They look at the mover's hand, and at no other."""

import numpy as np

from plylake.games.belote.cards import (
    FIRST_TRUMP,
    POINTS,
    SEATS,
    TRUMPS,
    lowest,
    nth,
    size,
    suit_of,
)
from plylake.games.belote.tricks import above, beating, lay, playable
from plylake.rules.interface import OVER, State
from plylake.support.chance import below, uniform
from plylake.support.jit import helper, subroutine


@helper
def _merit_of_lead(hand: int, unseen: int, card: int, is_taking: bool) -> int:
    is_master, length = unseen & suit_of(card) & above(card) == 0, size(hand & suit_of(card))
    if card >= FIRST_TRUMP:
        if not (is_taking and unseen & TRUMPS):
            return 30 * is_master - 40 - POINTS[card]
        return 120 if is_master else 40 * (length > 1) - POINTS[card]
    may_be_ruffed = unseen & TRUMPS != 0 and size(unseen & suit_of(card)) < 3
    if is_master and not may_be_ruffed:
        return 60 + POINTS[card]
    guards_ten = hand & suit_of(card) & 0x404040 != 0 and length == 2
    return 10 - 3 * POINTS[card] - length - 8 * guards_ten


@helper
def _merit_of_answer(table: State, hand: int, unseen: int, card: int) -> int:
    takes, is_trump = beating(table.top) >> card & 1, card >= FIRST_TRUMP
    top = card if takes else table.top
    is_master = unseen & suit_of(card) & above(card) == 0
    is_ruff = top >= FIRST_TRUMP > table.led
    is_safe = table.place == SEATS - 1 or is_ruff or unseen & suit_of(top) & above(top) == 0
    if (takes or table.winner == table.actor ^ 2) and is_safe:
        if is_trump:
            return 60 + POINTS[card] * (not is_master) // 2 - 10 * is_master
        return 100 + POINTS[card] - 14 * (is_master and not takes)
    return -4 * POINTS[card] - 20 * is_trump - 10 * is_master - (card & 7)


@subroutine
def usual_card(table: State, unseen: int, is_taking: bool) -> int:
    """Draw trumps as the takers, cash top cards, load the team's tricks, and else play low."""
    hand, choices, best, most = table.held[table.actor], playable(table), 0, -1000
    while choices:
        card, choices = lowest(choices), choices & (choices - 1)
        if table.place:
            merit = _merit_of_answer(table, hand, unseen, card)
        else:
            merit = _merit_of_lead(hand, unseen, card, is_taking)
        if merit > most:
            best, most = card, merit
    return best


@helper
def any_card(table: State, stream: np.ndarray) -> int:
    choices = playable(table)
    return (
        nth(choices, below(stream, size(choices))) if choices & (choices - 1) else lowest(choices)
    )


@helper
def roll_out(table: State, takers: int, randomness: float, stream: np.ndarray) -> None:
    """Play to the end, each card at random with that chance and else by the rules of thumb."""
    while table.actor != OVER:
        seat = table.actor
        if randomness == 1 or uniform(stream) < randomness:
            lay(table, any_card(table, stream))
        else:
            unseen = table.held[seat ^ 1] | table.held[seat ^ 2] | table.held[seat ^ 3]
            lay(table, usual_card(table, unseen, seat & 1 == takers))
