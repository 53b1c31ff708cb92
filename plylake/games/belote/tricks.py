"""The play of ranked cards. The rules, the solver and the rollouts all come through here.

A *table* is any record with the fields of `TABLE`, as a whole position is.
"""

import numpy as np

from plylake.games.belote.cards import (
    CAPOT_BONUS,
    FIRST_TRUMP,
    HAND,
    LAST_TRICK,
    POINTS,
    SEATS,
    TRUMPS,
    suit_of,
)
from plylake.rules.interface import OVER, State
from plylake.support.jit import helper

TABLE_FIELDS = [
    ("held", "i8", (SEATS,)),
    ("points", "i2", (2,)),  # by team, of the tricks that are over
    ("at_stake", "i2"),  # in this trick
    ("tricks", "i1", (2,)),
    ("actor", "i1"),
    ("place", "i1"),  # cards in this trick; the next three mean nothing without one
    ("led", "i1"),
    ("top", "i1"),  # the card that is winning
    ("winner", "i1"),
]
TABLE = np.dtype(TABLE_FIELDS, align=True)


@helper
def above(card: int) -> int:
    return -2 << card


@helper
def beating(top: int) -> int:
    """The cards that would take a trick from `top`."""
    return above(top) & (suit_of(top) | TRUMPS)


@helper
def answers(hand: int, led: int, top: int, partner_is_winning: bool) -> int:
    """The cards that may be played to a trick which somebody else has led."""
    following, trumps = hand & suit_of(led), hand & TRUMPS
    higher = trumps & above(top)
    if following:
        return higher if higher and led >= FIRST_TRUMP else following
    return higher if higher and not partner_is_winning else hand


@helper
def playable(table: State) -> int:
    hand = table.held[table.actor]
    if table.place == 0:
        return hand
    return answers(hand, table.led, table.top, table.winner == table.actor ^ 2)


@helper
def lay(table: State, card: int) -> None:
    seat = table.actor
    table.held[seat] ^= 1 << card
    table.at_stake += POINTS[card]
    if table.place == 0:
        table.led = card
    if table.place == 0 or beating(table.top) >> card & 1:
        table.top, table.winner = card, seat
    table.place, table.actor = (table.place + 1) & 3, (seat + 1) & 3
    if table.place == 0:
        team = table.winner & 1
        table.points[team] += table.at_stake
        table.tricks[team] += 1
        table.at_stake, table.actor = 0, table.winner
        if table.tricks[0] + table.tricks[1] == HAND:
            table.points[team] += LAST_TRICK + CAPOT_BONUS * (table.tricks[team] == HAND)
            table.actor = OVER


@helper
def copy_table(table: State, out: State) -> None:
    for seat in range(SEATS):
        out.held[seat] = table.held[seat]
    for team in range(2):
        out.points[team], out.tricks[team] = table.points[team], table.tricks[team]
    out.at_stake, out.actor, out.place = table.at_stake, table.actor, table.place
    out.led, out.top, out.winner = table.led, table.top, table.winner
