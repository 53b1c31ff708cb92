"""A network that predicts who holds each unseen card, from the calls and the play so far.

It is shown the trump suit first, and seats from the mover's left. Its outputs are logits as
[suit, other seat, rank], in the same order.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from plylake.games.belote.auction import CAPOT
from plylake.games.belote.cards import CARDS, HAND, SEATS, SUITS, in_suit, named, size
from plylake.games.belote.search.beliefs import balanced, unseen_by_mover, unseen_with
from plylake.games.belote.view import write_bits
from plylake.rules.engine import View
from plylake.search.network import Network
from plylake.support.jit import kernel

OTHERS = SEATS - 1
# The hand and the unseen; what each other seat has played and is barred from; then how they were
# played: as leads, discards and gifts.
_PLANES = 2 + 2 * OTHERS + 3
_COUNTS = 5  # for each seat: see `_view_all`
_PER_SUIT = _PLANES * HAND + _COUNTS * SEATS + 1
VIEW = View((SUITS * _PER_SUIT + 3 * SEATS + 3,), outputs=OTHERS * CARDS)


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


@dataclass(frozen=True)
class BeliefNetwork:
    """A belief for positions in the play. What the play rules out is masked."""

    network: Network

    def __call__(self, states: np.ndarray) -> np.ndarray:
        orders, odds = suit_orders(states), np.zeros((len(states), SEATS, CARDS))
        logits = self.network(views_of(states, orders)).reshape(-1, SUITS, OTHERS, HAND)
        odds[places_of(states, orders)] = np.exp((logits - logits.max(2, keepdims=True)).clip(-20))
        return balanced(states, odds)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(Network.read(path, VIEW, "Belote's beliefs")[0])
