"""The 32 cards. A set of them is a number with a bit for each, in one of two layouts.

*Named* cards have a byte for each suit, and a card's bit is the action that deals or plays it:

    bits  0-7    8-15    16-23     24-31
          spades hearts  diamonds  clubs      each 7 8 9 J Q K T A

Once there is a trump suit, cards are *ranked*: it changes places with the clubs and is reordered
as 7 8 Q K T A 9 J. A card then beats a trick's best card if it is higher and not a discard.

The rules, the solver and the rollouts all play ranked cards by the functions here. A *table* is any
record with the fields of `TABLE`, as a whole position is.
"""

import numpy as np

from plylake.rules.bits import highest_bit, lowest_bit, popcount
from plylake.rules.interface import OVER, State
from plylake.support.jit import helper

SEATS, SUITS, HAND, CARDS = 4, 4, 8, 32
SUIT_NAMES, RANK_NAMES = "SHDC", "789JQKTA"
SEAT_NAMES = ("north", "east", "south", "west")

DECK, SUIT = 2**CARDS - 1, 2**HAND - 1
FIRST_TRUMP = CARDS - HAND
TRUMPS = SUIT << FIRST_TRUMP
NINE, JACK, QUEEN, KING, TEN, ACE = (1 << RANK_NAMES.index(rank) for rank in "9JQKTA")  # named
ACES = ACE * 0x01010101

# Of ranked cards.
POINTS = np.array([0, 0, 0, 2, 3, 4, 10, 11] * 3 + [0, 0, 3, 4, 10, 11, 14, 20])
_SUIT_POINTS = (np.arange(SUIT + 1)[:, None] >> np.arange(HAND) & 1) @ POINTS.reshape(SUITS, -1).T
LAST_TRICK, CAPOT_BONUS, BELOTE = 10, 90, 20
ALL_POINTS = int(POINTS.sum()) + LAST_TRICK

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


def card_name(card: int) -> str:
    return RANK_NAMES[card % HAND] + SUIT_NAMES[card // HAND]


def names_of(cards: int) -> list[str]:
    """Of named cards, suit by suit and the highest first."""
    order = (suit * HAND + rank for suit in range(SUITS) for rank in reversed(range(HAND)))
    return [card_name(card) for card in order if cards >> card & 1]


@helper
def in_suit(cards: int, suit: int) -> int:
    """As one byte."""
    return cards >> HAND * suit & SUIT


@helper
def write_bits(byte: int, out: np.ndarray, at: int) -> None:
    for rank in range(HAND):
        out[at + rank] = byte >> rank & 1


@helper
def suit_of(card: int) -> int:
    """All the cards of its suit."""
    return SUIT << (card & -HAND)


@helper
def _swapped(cards: int, trump: int) -> int:
    difference = in_suit(cards, trump) ^ cards >> FIRST_TRUMP
    return cards ^ difference << HAND * trump ^ difference << FIRST_TRUMP


@helper
def ranked(cards: int, trump: int) -> int:
    cards = _swapped(cards, trump)
    top = cards >> FIRST_TRUMP
    return cards & ~TRUMPS | (top & 0x03 | top >> 2 & 0x3C | top << 4 & 0xC0) << FIRST_TRUMP


@helper
def named(cards: int, trump: int) -> int:
    top = cards >> FIRST_TRUMP
    top = top & 0x03 | top << 2 & 0xF0 | top >> 4 & 0x0C
    return _swapped(cards & ~TRUMPS | top << FIRST_TRUMP, trump)


@helper
def points_of(cards: int) -> int:
    """Of ranked cards."""
    total = 0
    for suit in range(SUITS):
        total += _SUIT_POINTS[in_suit(cards, suit), suit]
    return total


@helper
def size(cards: int) -> int:
    return popcount(np.uint64(cards))


@helper
def highest(cards: int) -> int:
    return highest_bit(np.uint64(cards))


@helper
def lowest(cards: int) -> int:
    return lowest_bit(np.uint64(cards))


@helper
def nth(cards: int, number: int) -> int:
    for _ in range(number):
        cards &= cards - 1
    return lowest(cards)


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
