"""Who holds each card that the seat to move cannot see, and deals drawn by those chances.

A *belief* gives positions' chances as [position, seat, named card]. They are 0 for a card that is
in sight or that the play has ruled out, sum to 1 over the seats, and to its cards for each seat.

One belief is a network, which reads the calls and the play so far. It is shown the trump suit
first, and seats from the mover's left. Its outputs are logits as [suit, other seat, rank], in the
same order.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from plylake.games.belote.auction import CAPOT
from plylake.games.belote.cards import (
    CARDS,
    DECK,
    HAND,
    SEATS,
    SUITS,
    copy_table,
    in_suit,
    lowest,
    named,
    ranked,
    size,
    write_bits,
)
from plylake.rules.engine import View
from plylake.rules.interface import State
from plylake.search.network import Network
from plylake.support.chance import uniform
from plylake.support.jit import helper, kernel, subroutine

Belief = Callable[[np.ndarray], np.ndarray]

BALANCINGS = 12
# How many times as likely a card is with a seat, by its rank: 7 8 9 J Q K T A.
_OPENED_ITS_SUIT = np.array([2, 2, 5, 8, 2, 2, 2, 2.2])
_RAISED_ITS_SUIT = np.array([1.2, 1.2, 2.2, 2.5, 1.2, 1.2, 1.2, 1.3])
_BID_ANOTHER_SUIT = np.array([1, 1, 1, 1, 1, 1, 1.1, 1.6])
_NEVER_BID = np.array([1, 1, 0.9, 0.75, 1, 1, 1, 0.9])

OTHERS = SEATS - 1
# The hand and the unseen; what each other seat has played and is barred from; then how they were
# played: as leads, discards and gifts.
_PLANES = 2 + 2 * OTHERS + 3
_COUNTS = 5  # for each seat: see `_view_all`
_PER_SUIT = _PLANES * HAND + _COUNTS * SEATS + 1
VIEW = View((SUITS * _PER_SUIT + 3 * SEATS + 3,), outputs=OTHERS * CARDS)

_BY_SEAT = {"dealt": "i8", "room": "i8", "mass": "f8", "odds": "f8"}
WORLD = np.dtype([(name, kind, (SEATS,)) for name, kind in _BY_SEAT.items()])
_LEAST = 1e-9  # so that whatever is possible can be drawn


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


@kernel
def _view_all(states: np.ndarray, orders: np.ndarray, views: np.ndarray) -> None:
    for row, state in enumerate(states):
        out, unseen = views[row], unseen_by_mover(state)
        hand = state.dealt[state.actor] & ~state.played
        for place, suit in enumerate(orders[row]):
            at = place * _PER_SUIT
            for plane, cards in enumerate((hand, unseen, state.leads, state.discards, state.gifts)):
                write_bits(in_suit(cards, suit), out, at + plane * HAND)
            for away in range(SEATS):
                seat = (state.actor + away) % SEATS
                shown = state.dealt[seat] & state.played
                if away:
                    write_bits(in_suit(shown, suit), out, at + (4 + away) * HAND)
                    barred = in_suit(state.barred[seat] & unseen, suit)
                    write_bits(barred, out, at + (4 + OTHERS + away) * HAND)
                counts, bid = out[at + _PLANES * HAND + _COUNTS * away :], state.bids[seat, suit]
                counts[0], counts[1] = bid > 0, bid / 4
                counts[2] = 0 < bid < state.bids[seat ^ 2, suit]
                counts[3] = size(in_suit(shown & state.leads, suit))
                counts[4] = size(in_suit(shown & state.discards, suit))
            led = named(1 << state.led, state.trump) if state.place else 0
            out[at + _PER_SUIT - 1] = in_suit(led, suit) != 0
        rest = out[SUITS * _PER_SUIT :]
        for away in range(SEATS):
            rest[away] = unseen_with(state, (state.actor + away) % SEATS) / 4
        rest[SEATS + state.actor] = rest[2 * SEATS + (state.taker - state.actor) % SEATS] = 1
        rest[-3], rest[-2], rest[-1] = state.level / CAPOT, state.doubles, state.n_calls / 8


def suit_orders(states: np.ndarray, lots: np.ndarray | None = None) -> np.ndarray:
    """[position, place] The trumps, and then the other suits in the order of `lots`, if given."""
    is_trump = np.arange(SUITS) == states["trump"][:, None]
    return np.where(is_trump, -1, 0 if lots is None else lots).argsort(axis=1, kind="stable")


def views_of(states: np.ndarray, orders: np.ndarray) -> np.ndarray:
    views = np.zeros((len(states), *VIEW.shape), np.float32)
    _view_all(np.ascontiguousarray(states), orders, views)
    return views


def places_of(states: np.ndarray, orders: np.ndarray) -> tuple[np.ndarray, ...]:
    """An index into [position, seat, card] that gives the outputs' order."""
    seats = (states["actor"][:, None] + np.arange(1, SEATS)) % SEATS
    cards = HAND * orders[:, :, None, None] + np.arange(HAND)
    return np.arange(len(states))[:, None, None, None], seats[:, None, :, None], cards


def by_network_in(path: Path) -> Belief:
    """A belief for positions in the play. What the play rules out is masked."""
    network, _ = Network.read(path, VIEW, "Belote's beliefs")

    def belief(states: np.ndarray) -> np.ndarray:
        orders, odds = suit_orders(states), np.zeros((len(states), SEATS, CARDS))
        logits = network(views_of(states, orders)).reshape(-1, SUITS, OTHERS, HAND)
        odds[places_of(states, orders)] = np.exp((logits - logits.max(2, keepdims=True)).clip(-20))
        return balanced(states, odds)

    return belief


@helper
def _still_fits(state: State, world: State, cards: int, seat: int) -> bool:
    """Whether `cards` can all be dealt once `seat` has one place fewer: Hall's condition."""
    first, second = (seat + 1) % SEATS, (seat + 2) % SEATS
    if first == state.actor or second == state.actor:
        first, second = first + second - state.actor, (seat + 3) % SEATS
    room = world.room[seat] - 1
    return (
        size(cards & state.barred[first] & state.barred[second]) <= room
        and size(cards & state.barred[first]) <= room + world.room[second]
        and size(cards & state.barred[second]) <= room + world.room[first]
    )


@subroutine
def draw_deal(state: State, chances: np.ndarray, stream: np.ndarray, world: State) -> None:
    """Fill `world.dealt`. A seat's chance of each card is scaled by how far it lags behind."""
    cards = unseen_by_mover(state)
    for seat in range(SEATS):
        is_own = seat == state.actor
        world.dealt[seat] = state.dealt[seat] if is_own else state.dealt[seat] & state.played
        world.mass[seat] = world.room[seat] = unseen_with(state, seat)
    while cards:
        card, total = lowest(cards), 0.0
        cards &= cards - 1
        for seat in range(SEATS):
            may = world.room[seat] > 0 and not state.barred[seat] >> card & 1
            if may and _still_fits(state, world, cards, seat):
                lag = world.room[seat] / max(world.mass[seat], chances[seat, card], _LEAST)
                total += _LEAST + chances[seat, card] * lag
            world.odds[seat] = total
            world.mass[seat] -= chances[seat, card]
        lot, holder = uniform(stream) * total, 0
        while holder < SEATS - 1 and world.odds[holder] <= lot:
            holder += 1
        world.dealt[holder] |= 1 << card
        world.room[holder] -= 1


@helper
def set_table(state: State, dealt: np.ndarray, table: State) -> None:
    """The position as it would be with that deal."""
    copy_table(state, table)
    for seat in range(SEATS):
        table.held[seat] = ranked(dealt[seat] & ~state.played, state.trump)


@kernel
def _draw_all(
    states: np.ndarray, chances: np.ndarray, streams: np.ndarray, worlds: np.ndarray
) -> None:
    for row, state in enumerate(states):
        for world in worlds[row]:
            draw_deal(state, chances[row], streams[row : row + 1], world)


def drawn_deals(
    states: np.ndarray, chances: np.ndarray, seeds: np.ndarray, count: int
) -> np.ndarray:
    """[position, deal, seat] Hands as they were dealt, which fit all that the mover has seen."""
    worlds = np.zeros((len(states), count), WORLD)
    _draw_all(np.array(states), chances, np.array(seeds, np.uint64), worlds)
    return worlds["dealt"]
