"""Belote Contrée, one deal. Seat 0 is North, who speaks and leads first, and 0 and 2 are a team.

Chance deals the cards one by one, eight to each seat in turn. The payoff is the team's score less
the other's.
"""

import numpy as np

from plylake.games.belote import facts, notation, view
from plylake.games.belote.auction import CALLS, PASS, call, lead_of, list_calls
from plylake.games.belote.cards import (
    CARDS,
    DECK,
    FIRST_TRUMP,
    HAND,
    SEAT_NAMES,
    TRUMPS,
    lowest,
    named,
    ranked,
    size,
    suit_of,
)
from plylake.games.belote.columns import FACTS
from plylake.games.belote.state import BIDDING, DEALING, MOST_CALLS, STATE, start
from plylake.games.belote.tricks import above, lay, playable
from plylake.rules import interface
from plylake.rules.interface import OVER, Game, State
from plylake.support.chance import mix
from plylake.support.jit import helper

STAKE = 1024  # no deal scores more


@helper
def _dealt(state: State) -> int:
    return state.dealt[0] | state.dealt[1] | state.dealt[2] | state.dealt[3]


def _legal(state: State, actions: np.ndarray) -> int:
    if state.actor == OVER:
        return 0
    if state.phase == BIDDING:
        return list_calls(state, actions)
    cards = DECK & ~_dealt(state) if state.phase == DEALING else named(playable(state), state.trump)
    count = 0
    while cards:
        actions[count], count, cards = lowest(cards), count + 1, cards & (cards - 1)
    return count


@helper
def _note_what_it_shows(state: State, card: int, action: int) -> None:
    """The seat holds no card that it would have had to play instead."""
    follows, has_partner = suit_of(state.led) >> card & 1, state.winner == state.actor ^ 2
    higher, lacked = TRUMPS & above(state.top), 0 if follows else suit_of(state.led)
    if not higher >> card & 1 and (state.led >= FIRST_TRUMP or not (follows or has_partner)):
        lacked |= higher
    state.barred[state.actor] |= named(lacked, state.trump)
    state.discards |= (1 - follows) << action
    state.gifts |= has_partner << action


def _play(state: State, action: int) -> None:
    if state.phase == DEALING:
        count = size(_dealt(state))
        state.dealt[count // HAND] |= 1 << action
        if count == CARDS - 1:
            state.phase, state.actor = BIDDING, 0
    elif state.phase == BIDDING:
        call(state, action)
    else:
        card = lowest(ranked(1 << action, state.trump))
        if state.place:
            _note_what_it_shows(state, card, action)
        else:
            state.leads |= 1 << action
        state.cards[size(state.played)] = action
        state.played |= 1 << action
        lay(state, card)


def _payoff(state: State, seat: int) -> float:
    if state.played != DECK:
        return 0.0
    return float(lead_of(state, state.dealt, state.points[state.taker & 1], seat))


def _view_key(state: State, seat: int) -> np.int64:
    key = mix(np.uint64(state.dealt[seat] << 2 | seat))
    for action in state.calls[: state.n_calls]:
        key = mix(key + np.uint64(action))
    for action in state.cards[: size(state.played)]:
        key = mix(key + np.uint64(action))
    return np.int64(key)


BELOTE = Game(
    name="belote",
    version=1,
    teams=(0, 1, 0, 1),
    state=STATE,
    start=start,
    operations={
        interface.legal: _legal,
        interface.play: _play,
        interface.payoff: _payoff,
        interface.view_key: _view_key,
        interface.measure: facts.measure,
        interface.observe: view.observe,
    },
    max_actions=CALLS,
    max_steps=2 * CARDS + MOST_CALLS,
    notation=notation.notation,
    parse=notation.parse,
    kind=lambda action: "play" if action < PASS else "pass" if action == PASS else "bid",
    score=lambda payoffs: 0.5 + payoffs.clip(-STAKE, STAKE) / (2 * STAKE),
    facts=FACTS,
    sides=SEAT_NAMES,
    stake=STAKE,
    small_loss=2,
    pass_action=PASS,
    view=view.VIEW,
    has_secrets=True,
    dealt_first=CARDS,
    word_pattern=notation.WORD_PATTERN,
)
