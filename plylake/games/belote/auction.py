"""The calls, and what a contract scores. A call's action follows the cards'."""

import numpy as np

from plylake.games.belote.cards import (
    ALL_POINTS,
    BELOTE,
    CAPOT_BONUS,
    CARDS,
    KING,
    QUEEN,
    SEATS,
    SUITS,
    in_suit,
    ranked,
)
from plylake.games.belote.state import PLAYING
from plylake.rules.interface import OVER, State
from plylake.support.jit import helper, kernel

VALUES = np.array([0, *range(80, 161, 10), 250])  # by level
CAPOT = len(VALUES) - 1
CAPOT_POINTS = ALL_POINTS + CAPOT_BONUS

PASS = CARDS
FIRST_BID = PASS + 1
COINCHE = FIRST_BID + CAPOT * SUITS
SURCOINCHE = COINCHE + 1
CALLS = SURCOINCHE + 1 - PASS


@helper
def bid_of(level: int, suit: int) -> int:
    return FIRST_BID + (level - 1) * SUITS + suit


@helper
def level_and_suit(bid: int) -> tuple[int, int]:
    return (bid - FIRST_BID) // SUITS + 1, (bid - FIRST_BID) % SUITS


@helper
def is_taking(state: State, seat: int) -> bool:
    """Whether the highest bid is by this seat's team."""
    return state.level > 0 and (state.taker ^ seat) & 1 == 0


@helper
def list_calls(state: State, actions: np.ndarray) -> int:
    actions[0], count = PASS, 1
    if not state.doubles:
        for bid in range(bid_of(state.level + 1, 0), COINCHE):
            actions[count], count = bid, count + 1
    if state.level and is_taking(state, state.actor) == (state.doubles == 1):
        actions[count], count = COINCHE + state.doubles, count + 1
    return count


@helper
def call(state: State, action: int) -> None:
    state.calls[state.n_calls] = action
    state.n_calls += 1
    state.passes = state.passes + 1 if action == PASS else 0
    if action >= COINCHE:
        state.doubles += 1
    elif action != PASS:
        state.level, state.trump = level_and_suit(action)
        state.taker, state.bids[state.actor, state.trump] = state.actor, state.level
    state.actor = (state.actor + 1) % SEATS
    if state.passes == SEATS:
        state.actor = OVER
    elif state.level and (state.passes == SEATS - 1 or action == SURCOINCHE):
        state.phase, state.actor = PLAYING, 0
        for seat in range(SEATS):
            state.held[seat] = ranked(state.dealt[seat], state.trump)


@helper
def belote_in(hand: int, trump: int) -> int:
    return BELOTE * (in_suit(hand, trump) & (KING | QUEEN) == KING | QUEEN)


@helper
def belote_of(dealt: np.ndarray, team: int, trump: int) -> int:
    return belote_in(dealt[team], trump) + belote_in(dealt[team + 2], trump)


@helper
def takers_lead(level: int, doubles: int, points: int, own_belote: int, their_belote: int) -> int:
    """The takers' score less the defenders', from the takers' card points."""
    value, in_all = VALUES[level], max(points, ALL_POINTS)
    wager = value * (1 + doubles) + own_belote + their_belote
    if not (points == CAPOT_POINTS if level == CAPOT else points + own_belote >= value):
        return -ALL_POINTS - wager
    if doubles:
        return in_all + wager
    return points + value + own_belote - (in_all - points + their_belote)


@helper
def lead_of(state: State, dealt: np.ndarray, points: int, seat: int) -> int:
    """The seat's team's score less the other's, if the takers end with these card points."""
    team = state.taker & 1
    own, theirs = belote_of(dealt, team, state.trump), belote_of(dealt, 1 - team, state.trump)
    lead = takers_lead(state.level, state.doubles, points, own, theirs)
    return lead if seat & 1 == team else -lead


@kernel
def _lead_all(states: np.ndarray, points: np.ndarray, out: np.ndarray) -> None:
    for row, state in enumerate(states):
        out[row] = lead_of(state, state.dealt, points[row], state.taker) if state.level else 0


def leads_of(states: np.ndarray, points: np.ndarray, seats: np.ndarray) -> np.ndarray:
    """[position] `lead_of` under the highest bid so far, or 0 if there is none."""
    out = np.empty(len(states))
    _lead_all(np.array(states), np.maximum(points, 0, dtype=np.int64), out)
    return np.where((seats ^ states["taker"]) & 1, -out, out)
