"""Belote Contrée, one deal. Seat 0 is North, who speaks and leads first, and 0 and 2 are a team.

Chance deals the cards one by one, eight to each seat in turn. The payoff is the team's score less
the other's. Cards are written as `JS`, `TH` or `10H`, and calls as `pass`, `80S`, `capotH`,
`coinche` or `surcoinche`.
"""

import re

import numpy as np

from plylake.games.belote.auction import (
    CALLS,
    CAPOT,
    COINCHE,
    PASS,
    VALUES,
    call,
    is_taking,
    lead_of,
    list_calls,
)
from plylake.games.belote.cards import (
    ACES,
    ALL_POINTS,
    CARDS,
    DECK,
    FIRST_TRUMP,
    HAND,
    JACK,
    NINE,
    POINTS,
    SEAT_NAMES,
    SEATS,
    SUIT_NAMES,
    SUITS,
    TRUMPS,
    above,
    beating,
    card_name,
    in_suit,
    lay,
    lowest,
    named,
    playable,
    ranked,
    size,
    suit_of,
    write_bits,
)
from plylake.games.belote.columns import FACTS
from plylake.games.belote.state import BIDDING, DEALING, MOST_CALLS, STATE, start
from plylake.rules import interface
from plylake.rules.engine import View
from plylake.rules.interface import OVER, Game, State
from plylake.support.chance import mix
from plylake.support.jit import helper

STAKE = 1024  # no deal scores more

_LEVELS = (*VALUES[1:-1], "capot")
_NAMES = (
    *map(card_name, range(CARDS)),
    "pass",
    *(f"{level}{suit}" for level in _LEVELS for suit in SUIT_NAMES),
    "coinche",
    "surcoinche",
)
_ACTIONS = {name.upper(): action for action, name in enumerate(_NAMES)}
_ACTIONS |= {f"10{suit}": _ACTIONS[f"T{suit}"] for suit in SUIT_NAMES}
_SIGNS = str.maketrans("♠♥♦♣", SUIT_NAMES, "\ufe0f")

_CARD = r"(?:[0-9A-Za-z]{1,2}[SHDCshdc♠♥♦♣]\ufe0f?[\s,]*)"
# Hands that are divided elsewhere than after eight cards are one word, which `parse` refuses.
_MISDEALT = rf"^\s*(?:(?:{_CARD}{{8}}[|;]?\s*){{1,3}}{_CARD}{{1,7}}|{_CARD}{{2,7}})[|;]"
WORD_PATTERN = rf"{_MISDEALT}|[^\s,;|]+"

_PLANES = 7  # the hand, the unseen, the card played, the winning card, and what each other lacks
_PER_SUIT = _PLANES * HAND + SEATS + 1
_OTHERS = SUITS * _PER_SUIT
# An output of 1 is a lead of all the card points.
VIEW = View((_OTHERS + 3 * SEATS + 7,), unit=ALL_POINTS / 2)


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


def _measure(before: State, action: int, after: State, facts: np.ndarray) -> None:
    """What the rules say of a call or a card. All of it was in the mover's sight."""
    facts[:] = 0
    facts[1] = is_taking(before, before.actor)
    if action >= PASS:
        _measure_call(before, action, after, facts)
    else:
        _measure_card(before, action, facts)


@helper
def _merit(state: State, hand: int, unseen: int, suit: int) -> int:
    own, card = in_suit(hand, suit), state.cards[size(state.played) - 1]
    merit = ((suit == state.trump) * 16 + size(own)) << HAND | own
    return (merit << HAND | in_suit(unseen, suit)) << 1 | (card // HAND == suit)


@helper
def _place_of(state: State, hand: int, unseen: int, suit: int) -> int:
    place, merit = 0, _merit(state, hand, unseen, suit)
    for other in range(SUITS):
        place += _merit(state, hand, unseen, other) + (other < suit) > merit
    return place


def _observe(state: State, seat: int, out: np.ndarray) -> None:
    """What the network for card play is shown: a seat's knowledge just after its own card.

    Trumps come first, and the other suits in order of what the seat holds and has not seen in them.
    So deals that differ only in the names of their suits look the same. A call is shown nothing.
    """
    if not state.played:
        return
    hand, count = state.dealt[seat] & ~state.played, size(state.played)
    unseen, top = DECK & ~(hand | state.played), named(1 << state.top, state.trump)
    for suit in range(SUITS):
        at = _PER_SUIT * _place_of(state, hand, unseen, suit)
        for plane, cards in enumerate((hand, unseen, 1 << state.cards[count - 1], top)):
            write_bits(in_suit(cards, suit), out, at + plane * HAND)
        for away in range(SEATS):
            other = (seat + away) % SEATS
            if away:
                write_bits(in_suit(state.barred[other] & unseen, suit), out, at + (3 + away) * HAND)
            out[at + _PLANES * HAND + away] = state.bids[other, suit] > 0
        out[at + _PER_SUIT - 1] = in_suit(named(1 << state.led, state.trump), suit) != 0
    out[_OTHERS + state.place] = 1
    out[_OTHERS + SEATS + (state.winner - seat) % SEATS] = 1
    out[_OTHERS + 2 * SEATS + (state.taker - seat) % SEATS] = 1
    rest, team = out[_OTHERS + 3 * SEATS :], seat & 1
    rest[0], rest[1] = 4 * state.points[team] / ALL_POINTS, 4 * state.points[1 - team] / ALL_POINTS
    rest[2], rest[3] = state.tricks[team] > 0, state.tricks[1 - team] > 0
    rest[4], rest[5], rest[6] = state.at_stake / 20, state.level / CAPOT, count / 32


def notation(action: int) -> str:
    return _NAMES[action] if 0 <= action < len(_NAMES) else str(action)


def parse(text: str) -> list[int]:
    actions = []
    for word in re.findall(WORD_PATTERN, text):
        if word.endswith(("|", ";")):
            *others, hand = re.split("[|;]", word[:-1])
            size = len(re.findall(_CARD, hand))
            raise ValueError(f"hand {len(others) + 1} has {size} cards, not 8")
        if (action := _ACTIONS.get(word.translate(_SIGNS).upper())) is None:
            raise ValueError(
                f"expected a card such as JS or a call such as 80S, found {word[:20]!r}"
            )
        actions.append(action)
    return actions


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
        interface.measure: _measure,
        interface.observe: _observe,
    },
    max_actions=CALLS,
    max_steps=2 * CARDS + MOST_CALLS,
    notation=notation,
    parse=parse,
    kind=lambda action: "play" if action < PASS else "pass" if action == PASS else "bid",
    score=lambda payoffs: 0.5 + payoffs.clip(-STAKE, STAKE) / (2 * STAKE),
    facts=FACTS,
    sides=SEAT_NAMES,
    stake=STAKE,
    small_loss=2,
    pass_action=PASS,
    view=VIEW,
    has_secrets=True,
    dealt_first=CARDS,
    word_pattern=WORD_PATTERN,
)
