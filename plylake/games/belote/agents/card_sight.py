"""What the card network is shown. Cards are ranked, and seats are counted from the mover.

The plain suits come first, in a canonical order, and the trumps last. So do the outputs.
"""

import numpy as np

from plylake.games.belote.agents.networks import Sight
from plylake.games.belote.auction import CAPOT, VALUES, belote_in, is_taking
from plylake.games.belote.cards import (
    ALL_POINTS,
    CARDS,
    DECK,
    HAND,
    SEATS,
    SUIT,
    SUITS,
    beating,
    highest,
    in_suit,
    lowest,
    named,
    playable,
    ranked,
    size,
)
from plylake.rules.engine import View
from plylake.rules.interface import State
from plylake.support.jit import helper, kernel

_TRUMP_SUIT = SUITS - 1
_PLANES, _LENGTHS, _PER_SEAT, _STEPS = 11, 4, 7, 8
_PER_SUIT = _PLANES * HAND + 2 * _LENGTHS + SEATS * _PER_SEAT
_OF_THE_DEAL = 4 * SEATS + HAND + 16 + _STEPS
_BITS = (np.arange(SUIT + 1)[:, None] >> np.arange(HAND) & 1).astype(np.float32)


@helper
def _mark(out: np.ndarray, at: int, value: float) -> None:
    out[np.uint64(at)] = value


@helper
def _named_suit(state: State, suit: int) -> int:
    return state.trump if suit == _TRUMP_SUIT else _TRUMP_SUIT if suit == state.trump else suit


@helper
def _shown_by(state: State, away: int) -> int:
    """Named cards."""
    return state.dealt[(state.actor + away) & 3] & state.played


@helper
def _precedence(state: State, suit: int) -> int:
    """Of a plain suit: whether it was led, the mover's cards, and all else that tells it apart."""
    own, true = in_suit(state.held[state.actor], suit), _named_suit(state, suit)
    key = ((state.place > 0 and state.led // HAND == suit) << 4 | size(own)) << HAND | own
    key, rest = key << HAND | in_suit(state.played, true), 0
    for away in range(SEATS):
        seat = (state.actor + away) & 3
        rest = 31 * rest + 13 * in_suit(_shown_by(state, away), true) + state.bids[seat, true]
        rest = 31 * rest + in_suit(state.barred[seat], true)
    rest = 257 * (257 * rest + in_suit(state.leads, true)) + in_suit(state.discards, true)
    return key << 32 | rest & 2**32 - 1


@helper
def _from_the_top(own: int, unseen: int) -> int:
    """The mover's cards in a suit, as if those that have been played had been its lowest."""
    cards, left, bit = 0, own | unseen, 1 << HAND - 1
    while left:
        card = 1 << highest(left)
        cards, left, bit = cards | bit * (own & card != 0), left ^ card, bit >> 1
    return cards


@helper
def _show_suit(state: State, suit: int, planes: tuple[int, ...], out: np.ndarray) -> None:
    own, unseen = in_suit(planes[0], suit), in_suit(planes[1], suit)
    masters = own & -2 << highest(unseen) if unseen else own
    for plane in range(_PLANES):
        if plane < len(planes):
            cards = in_suit(planes[plane], suit)
        else:
            cards = masters if plane == len(planes) else _from_the_top(own, unseen)
        for rank in range(HAND):
            _mark(out, plane * HAND + rank, _BITS[np.uint64(cards), rank])
    at, true = _PLANES * HAND, _named_suit(state, suit)
    for length in range(_LENGTHS):
        _mark(out, at + length, size(own) > length)
        _mark(out, at + _LENGTHS + length, size(unseen) > length)
    for away in range(SEATS):
        seat, first = (state.actor + away) & 3, at + 2 * _LENGTHS + _PER_SEAT * away
        bid, shown = state.bids[seat, true], _shown_by(state, away)
        possible = unseen & ~in_suit(ranked(state.barred[seat], state.trump), suit)
        _mark(out, first, bid > 0)
        _mark(out, first + 1, bid / 4)
        _mark(out, first + 2, 0 < bid < state.bids[seat ^ 2, true])
        _mark(out, first + 3, size(in_suit(shown & state.leads, true)))
        _mark(out, first + 4, size(in_suit(shown & state.discards, true)))
        if away:
            _mark(out, first + 5, possible == 0)
            _mark(out, first + 6, possible != unseen)
        else:
            _mark(out, first + 5, state.place > 0 and state.led // HAND == suit)
            _mark(out, first + 6, own == 0)


@helper
def _show_deal(state: State, out: np.ndarray) -> None:
    """Above all, how many of the points that are left each team needs."""
    seat, team, takes = state.actor, state.actor & 1, is_taking(state, state.actor)
    ours = belote_in(state.dealt[seat], state.trump) + belote_in(_shown_by(state, 2), state.trump)
    theirs = belote_in(_shown_by(state, 1), state.trump)
    theirs += belote_in(_shown_by(state, 3), state.trump)
    contract = VALUES[state.level] - (ours if takes else theirs)
    contract = ALL_POINTS if state.level == CAPOT else contract
    need = (contract if takes else ALL_POINTS + 1 - contract) - state.points[team]
    left = ALL_POINTS - state.points[0] - state.points[1]
    _mark(out, state.place, 1)
    _mark(out, SEATS + ((state.winner - seat) & 3), state.place > 0)
    _mark(out, 2 * SEATS + ((state.taker - seat) & 3), 1)
    _mark(out, 3 * SEATS + seat, 1)
    _mark(out, 4 * SEATS + size(state.played) // SEATS, 1)
    at = 4 * SEATS + HAND
    for flag in (takes, ours > 0, theirs > 0, state.doubles > 0, state.level == CAPOT):
        _mark(out, at, flag)
        at += 1
    for flag in (state.tricks[team] > 0, state.tricks[1 - team] > 0, need <= 0, need > left):
        _mark(out, at, flag)
        at += 1
    spare = left - need
    for points in (max(need, 0), max(spare, 0), left // 2, 2 * state.at_stake, 8 * state.level):
        _mark(out, at, points / 40)
        at += 1
    _mark(out, at, 0 < need <= state.at_stake + 10)
    _mark(out, at + 1, 0 <= spare < state.at_stake + 10)
    for step in range(_STEPS):
        _mark(out, at + 2 + step, min(max(_STEPS * need / left - step, 0), 1))


@kernel
def _show_all(states: np.ndarray, rows: np.ndarray, views: np.ndarray, actions: np.ndarray) -> None:
    for index, row in enumerate(rows):
        state, out = states[row], views[index]
        hand, choices, trump = state.held[state.actor], playable(state), state.trump
        planes = (
            hand,
            DECK & ~(hand | ranked(state.played, trump)),
            ranked(_shown_by(state, 1), trump),
            ranked(_shown_by(state, 2), trump),
            ranked(_shown_by(state, 3), trump),
            ranked(state.leads, trump),
            ranked(state.discards, trump),
            (state.place > 0) << state.top,
            (state.place > 0) * (choices & beating(state.top)),
        )
        keys = _precedence(state, 0), _precedence(state, 1), _precedence(state, 2)
        for suit in range(SUITS):
            place = _TRUMP_SUIT if suit == _TRUMP_SUIT else 0
            for other in range(0 if place else _TRUMP_SUIT):
                place += keys[other] + (other < suit) > keys[suit]
            _show_suit(state, suit, planes, out[place * _PER_SUIT :])
            cards = choices & SUIT << HAND * suit
            while cards:
                card, cards = lowest(cards), cards & (cards - 1)
                actions[index, place * HAND + card % HAND] = lowest(named(1 << card, trump))
        _show_deal(state, out[SUITS * _PER_SUIT :])


CARD_SIGHT = Sight(
    "Belote's cards", View((SUITS * _PER_SUIT + _OF_THE_DEAL,), outputs=CARDS), 50, _show_all
)
