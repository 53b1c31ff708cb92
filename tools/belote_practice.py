"""What each of Belote's networks practises: which deals, beside whom, and how they are scored."""

from collections.abc import Callable
from itertools import permutations

import numpy as np
from belote_table import LEARNT, Examples, Outputs, Table

from plylake.games.belote.agents.bidders import MARGINS
from plylake.games.belote.agents.call_sight import CALL_SIGHT
from plylake.games.belote.agents.card_sight import CARD_SIGHT
from plylake.games.belote.auction import CAPOT, lead_of
from plylake.games.belote.cards import (
    ALL_POINTS,
    CARDS,
    HAND,
    SEATS,
    SUIT,
    SUITS,
)
from plylake.games.belote.rules import BELOTE
from plylake.games.belote.search.double_dummy import for_seats
from plylake.games.belote.state import BIDDING, PLAYING
from plylake.support.jit import kernel

PER_POINT = 0.25  # what a card point adds, or all cards would be one once a contract has failed
# So that a network gets on with seats that are not its copies: the share of teams that play or bid
# by rules, and of single seats.
STRANGE_TEAMS = {BIDDING: 0.25, PLAYING: 0.08}
STRANGE_SEATS = {BIDDING: 0.08, PLAYING: 0.04}
SUIT_ORDERS = np.array([*permutations(range(SUITS))])


@kernel
def _blurred_leads(
    ends: np.ndarray, points: np.ndarray, seats: np.ndarray, blur: int, out: np.ndarray
) -> None:
    """A mean over card points within `blur`, so that a near miss is less noise and more lesson."""
    for row, state in enumerate(ends):
        made, total = max(points[row], 0), 0
        reach = 0 if state.level == CAPOT or made > ALL_POINTS else blur
        for shift in range(-reach, reach + 1):
            shifted = min(max(made + shift, 0), max(made, ALL_POINTS))
            total += lead_of(state, state.dealt, shifted, seats[row])
        out[row] = total / (2 * reach + 1) if state.level else 0


def blurred_leads(ends: np.ndarray, points: np.ndarray, seats: np.ndarray, blur: int) -> np.ndarray:
    _blurred_leads(
        ends, points.astype(np.int64), seats.astype(np.int64), blur, out := np.empty(len(ends))
    )
    return out


def card_gains(ends: np.ndarray, points: np.ndarray, seats: np.ndarray, blur: int) -> np.ndarray:
    """For the seats, if the takers end with these card points."""
    signs = np.where((seats ^ ends["taker"]) & 1, -1, 1)
    return blurred_leads(ends, points, seats, blur) + PER_POINT * signs * points


def _takers_points(ends: np.ndarray) -> np.ndarray:
    return ends["points"][np.arange(len(ends)), ends["taker"] & 1]


def random_deals(rng: np.random.Generator, count: int) -> np.ndarray:
    """[deal, seat]"""
    return (1 << rng.random((count, CARDS)).argsort(axis=1)).reshape(-1, SEATS, HAND).sum(axis=2)


def auctions_of(dealt: np.ndarray) -> np.ndarray:
    states = np.repeat(BELOTE.start(), len(dealt))
    states["dealt"], states["phase"], states["actor"] = dealt, BIDDING, 0
    return states


def styles_of(rng: np.random.Generator, count: int, phase: int) -> np.ndarray:
    """[deal, seat]"""
    rules = rng.choice([*MARGINS.values()], (count, 2))
    is_strange = np.tile(rng.random((count, 2)) < STRANGE_TEAMS[phase], 2)
    is_strange |= rng.random((count, SEATS)) < STRANGE_SEATS[phase]
    return np.where(is_strange, np.tile(rules, 2), LEARNT)


def contracts(bidder: Table, count: int) -> np.ndarray:
    """New deals at their first leads. Those that are passed out are dropped."""
    states = auctions_of(random_deals(bidder.rng, count))
    bidder.finish(states, styles_of(bidder.rng, count, BIDDING))
    return states.take(np.flatnonzero(states["phase"] == PLAYING))


def card_examples(
    cards: Outputs, calls: Outputs, rng: np.random.Generator, count: int, blur: int
) -> Examples:
    def gains_of(ends: np.ndarray, _: np.ndarray, seats: np.ndarray) -> np.ndarray:
        return card_gains(ends, _takers_points(ends), seats, blur)

    states = contracts(Table(CALL_SIGHT, calls, rng, temperature=3), count)
    styles = styles_of(rng, len(states), PLAYING)
    return Table(CARD_SIGHT, cards, rng).examples(states, styles, 3, 12, gains_of)


def _call_examples(
    calls: Outputs,
    rng: np.random.Generator,
    dealt: np.ndarray,
    blur: int,
    gains_of: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
) -> Examples:
    table, styles = Table(CALL_SIGHT, calls, rng, 1 + blur), styles_of(rng, len(dealt), BIDDING)
    return table.examples(auctions_of(dealt), styles, 6, 30, gains_of)


def renamed(
    solved: dict[str, np.ndarray], deals: np.ndarray, orders: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Those deals' hands and outcomes, with each one's suits in its order."""
    suits = solved["dealt"][deals, :, None] >> HAND * orders[:, None] & SUIT
    dealt = (suits << HAND * np.arange(SUITS)).sum(axis=2)
    return dealt, solved["outcomes"][deals[:, None], orders]


def solved_call_examples(
    calls: Outputs, solved: dict[str, np.ndarray], rng: np.random.Generator, count: int, blur: int
) -> Examples:
    """The solver scores each contract. A deal comes with its suits in any of their 24 orders."""
    drawn, orders = rng.integers(len(solved["dealt"]), size=count), rng.choice(SUIT_ORDERS, count)
    dealt, outcomes = renamed(solved, drawn, orders)

    def gains_of(ends: np.ndarray, deals: np.ndarray, seats: np.ndarray) -> np.ndarray:
        points = for_seats(outcomes[deals, ends["trump"]], ends["taker"])
        return blurred_leads(ends, points, seats, blur)

    return _call_examples(calls, rng, dealt, blur, gains_of)


def call_examples(
    calls: Outputs, cards: Outputs, rng: np.random.Generator, count: int, blur: int
) -> Examples:
    """A deal is played once for each team and suit, by the network and by the rules of thumb."""

    def gains_of(ends: np.ndarray, deals: np.ndarray, seats: np.ndarray) -> np.ndarray:
        bid = np.flatnonzero(ends["phase"] == PLAYING)
        keys = ((2 * deals + ends["taker"] % 2) * SUITS + ends["trump"])[bid]
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        points, gains = np.zeros(len(ends), int), []
        for style in (LEARNT, 0):
            styles = np.full((len(firsts), SEATS), style)
            played = Table(CARD_SIGHT, cards, rng).finish(ends.take(bid[firsts]), styles)
            points[bid] = _takers_points(played)[places]
            gains.append(blurred_leads(ends, points, seats, blur))
        return np.average(gains, axis=0, weights=(2, 1))

    return _call_examples(calls, rng, random_deals(rng, count), blur, gains_of)
