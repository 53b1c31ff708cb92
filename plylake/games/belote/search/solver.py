"""The double-dummy solver: principal variation search with every hand in sight. Cards are ranked.

A *worth* is what the first team, seats 0 and 2, wins from here on. Each point counts `POINT` and
each trick 1, so one search also tells a capot from all the points without every trick.

Positions between tricks are kept in a table. Its card goes first, then killers and history add to
a guess at who takes the trick. Of two neighbouring cards in one hand, neither can be better than
the other by more than their difference in points, so equal ones are merged and close ones often
need no search. Quick tricks, which a team is sure to win from the start of a trick, give bounds
with no search at all.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from plylake.games.belote.cards import (
    CARDS,
    FIRST_TRUMP,
    HAND,
    LAST_TRICK,
    POINTS,
    SEATS,
    SUITS,
    TRUMPS,
    above,
    answers,
    beating,
    highest,
    lowest,
    points_of,
    size,
    suit_of,
)
from plylake.rules.interface import State
from plylake.support.jit import helper, subroutine

NO_CARD = -1
POINT = 16
UNBOUNDED = 10_000
TABLE_BITS = 16
KEPT_FROM = 3  # tricks left
KILLER = 30  # what it adds to a lead's merit

_CARD_BITS, _BOUND_BITS = 6, 12

# The memory that one thread solves in. As one record, it costs a recursive call one argument.
SOLVER = np.dtype(
    [
        ("hands", "i8", (SEATS,)),  # which may include cards that are gone
        ("deal", "i8"),  # a number for these hands, under which the table has their positions
        ("queues", "i8", (CARDS + 1, HAND)),  # by cards left: merits, with a card in the low bits
        ("killers", "i8", (HAND + 1, SEATS)),  # by tricks left: the lead that last cut a search
        ("history", "i8", (CARDS,)),  # how often leading a card has done so, by the search's size
        ("table", "i8", (2**TABLE_BITS, 2)),  # a key, and its bounds and card
    ]
)
Solver: TypeAlias = State


@helper
def _top_run(own: int, rest: int, suit: int) -> int:
    """Those of `own` in the suit that are above all of `rest`."""
    cards = 255 << HAND * suit
    return own & cards & (-2 << highest(rest & cards) if rest & cards else cards)


@helper
def _trump_points(hands: np.ndarray, left: int, team: int) -> int:
    """A trump that is above all the other team's is won by this one, whenever it is played."""
    own = (hands[team] | hands[team + 2]) & left
    return points_of(_top_run(own, left ^ own, SUITS - 1))


@helper
def _cashed(hands: np.ndarray, left: int, leader: int) -> tuple[int, bool]:
    """Card points for the leader's team, and whether the leader can take every trick alone.

    If the leader's top trumps draw everybody else's, all the leader's top cards follow.
    """
    hand = hands[leader] & left
    rest, trumps = left ^ hand, left & TRUMPS
    drawn = size(_top_run(hand, rest, SUITS - 1))
    if max(size(hands[leader ^ 1] & trumps), size(hands[leader ^ 3] & trumps)) > drawn:
        return _trump_points(hands, left, leader & 1), False
    if size(hands[leader ^ 2] & trumps) > drawn:
        return points_of(trumps), False
    sure = trumps
    for suit in range(FIRST_TRUMP // HAND):
        sure |= _top_run(hand, rest, suit)
    return points_of(sure), hand & ~sure == 0


class Trick(NamedTuple):
    cards: int
    place: int  # their number
    led: int
    top: int
    winner: int


@helper
def _no_trick() -> Trick:
    zero: Any = np.int64(0)  # a literal would be another type to Numba
    return Trick(zero, zero, zero, zero, zero)


@helper
def _with_card(trick: Trick, seat: int, card: int) -> Trick:
    takes = trick.place == 0 or beating(trick.top) >> card & 1 != 0
    top, winner = (card, seat) if takes else (trick.top, trick.winner)
    led = trick.led if trick.place else card
    return Trick(trick.cards | 1 << card, trick.place + 1, led, top, winner)


@helper
def _best_answer(hand: int, led: int, top: int) -> int:
    """The top card after an opponent of its holder has done their best."""
    takers = answers(hand, led, top, False) & beating(top)
    return highest(takers) if takers else top


@helper
def _keeps_trick(
    hands: np.ndarray, left: int, seat: int, place: int, led: int, top: int, is_ours: bool
) -> bool:
    """Whether the seat's team can have the trick, once the seat has played to it."""
    for later in range(1, 4 - place):
        is_partner = later == 2
        if is_partner != is_ours:
            best = _best_answer(hands[(seat + later) & 3] & left, led, top)
            is_ours, top = is_ours ^ (best != top), best
        elif is_partner:  # who may still play high, to keep the last seat out
            top = _best_answer(hands[seat ^ 2] & left, led, top)
    return is_ours


@helper
def _merit_of_lead(hands: np.ndarray, left: int, seat: int, card: int) -> int:
    """Above all, one that leaves the opponents few choices."""
    choices = 0
    for rival in (seat ^ 1, seat ^ 3):
        choices += size(answers(hands[rival] & left, card, card, False))
    if _keeps_trick(hands, left, seat, 0, card, card, True):
        is_master = left & suit_of(card) & above(card) == 0
        return 9 + 8 * is_master + 2 * POINTS[card] - 16 * choices
    return -4 * POINTS[card] - 16 * choices


@helper
def _merit_of_answer(hands: np.ndarray, left: int, seat: int, trick: Trick, card: int) -> int:
    """Points for the team's own trick and none for the other's, but spare trumps and top cards."""
    takes, is_trump = beating(trick.top) >> card & 1 != 0, card >= FIRST_TRUMP
    top, is_ours = card if takes else trick.top, takes or trick.winner == seat ^ 2
    is_master = left & suit_of(card) & above(card) & ~hands[seat] == 0
    cost = 40 * is_trump + 80 * (is_master and not takes)
    if _keeps_trick(hands, left, seat, trick.place, trick.led, top, is_ours):
        return 200 + (-4 * (card & 7) if is_trump else 8 * POINTS[card]) - cost
    return -8 * POINTS[card] - (card & 7) - cost


@helper
def take_hands(solver: Solver, hands: np.ndarray) -> bool:
    """Returns whether they are the same as before, in which case what is known stays."""
    is_same = True
    for seat in range(SEATS):
        is_same &= solver.hands[seat] == hands[seat]
        solver.hands[seat] = hands[seat]
    if not is_same:
        solver.deal += 1
        solver.history[:] = 0
    return is_same


@helper
def whole_worth(left: int) -> int:
    return POINT * (points_of(left) + LAST_TRICK) + size(left) // SEATS


@helper
def _last_winner(hands: np.ndarray, left: int, leader: int) -> int:
    top, winner = lowest(hands[leader] & left), leader
    for later in range(1, SEATS):
        card = hands[(leader + later) & 3] & left
        if card & beating(top):
            top, winner = lowest(card), (leader + later) & 3
    return winner


@helper
def _merged(choices: int, in_play: int) -> int:
    """Without each card whose next one up is worth the same and in the same hand."""
    # Only plain sevens, eights and nines, and the two lowest trumps, are worth the same: nothing.
    blanks, gone = choices & 0x03070707, ~in_play
    return choices & ~((blanks >> 1 & 0x01030303) | (blanks >> 2 & gone >> 1 & 0x00010101))


@helper
def _bring_best_to(queue: np.ndarray, place: int, count: int) -> int:
    best = place
    for index in range(place + 1, count):
        if queue[index] > queue[best]:
            best = index
    entry = queue[best]
    queue[best] = queue[place]
    return entry & CARDS - 1


@helper
def _ruled_out(card: int, choices: int, in_play: int, shortfall: int) -> tuple[int, int]:
    """The card's neighbours that must fall short as well, and by how much less they may."""
    others = in_play & suit_of(card) & ~choices
    over, under = others & above(card), others & ~above(card)
    run = choices & suit_of(card) & (over & -over) - 1 & (above(highest(under)) if under else -1)
    out, most = 0, 0
    while run:
        gap = POINT * abs(POINTS[lowest(run)] - POINTS[card])
        if gap <= shortfall:
            out, most = out | run & -run, max(most, gap)
        run &= run - 1
    return out, most


@helper
def _slot(solver: Solver, left: int, leader: int) -> tuple[int, int]:
    """Its place in the table, and its key."""
    key = (solver.deal << 2 | leader) << CARDS | left
    return key * 0x2545F4914F6CDD1D >> 64 - TABLE_BITS & 2**TABLE_BITS - 1, key


@helper
def _known(solver: Solver, left: int, leader: int, whole: int) -> tuple[int, int, int]:
    """Between tricks: bounds on the leader's team's worth, and the card to try first."""
    hands = solver.hands
    if size(left) == SEATS:
        worth = whole * ((_last_winner(hands, left, leader) ^ leader) & 1 == 0)
        return worth, worth, NO_CARD
    if size(left) >= SEATS * KEPT_FROM:
        slot, key = _slot(solver, left, leader)
        if solver.table[slot, 0] == key:
            entry, mask = solver.table[slot, 1], 2**_BOUND_BITS - 1
            return entry & mask, entry >> _BOUND_BITS & mask, entry >> 2 * _BOUND_BITS
    sure, takes_all = _cashed(hands, left, leader)
    upper = whole - POINT * _trump_points(hands, left, ~leader & 1)
    return whole if takes_all else POINT * sure, upper, NO_CARD


@helper
def _keep(solver: Solver, left: int, leader: int, lower: int, upper: int, card: int) -> None:
    if size(left) >= SEATS * KEPT_FROM:
        slot, key = _slot(solver, left, leader)
        solver.table[slot, 0] = key
        solver.table[slot, 1] = (card << _BOUND_BITS | upper) << _BOUND_BITS | lower


@helper
def _queue_up(solver: Solver, left: int, seat: int, trick: Trick, cards: int, known: int) -> int:
    queue, count, is_forced = solver.queues[size(left)], 0, cards & (cards - 1) == 0
    while cards:
        card = lowest(cards)
        if is_forced or card == known:
            merit = UNBOUNDED
        elif trick.place:
            merit = _merit_of_answer(solver.hands, left, seat, trick, card)
        else:
            merit = _merit_of_lead(solver.hands, left, seat, card)
            merit += KILLER * (card == solver.killers[size(left) // SEATS, seat])
            merit += highest(solver.history[card] | 1) // 2
        queue[count], count, cards = merit << _CARD_BITS | card, count + 1, cards & (cards - 1)
    return count


@subroutine
def search(
    solver: Solver, left: int, seat: Any, trick: Trick, whole: int, alpha: Any, beta: Any
) -> int:
    """The mover's team's share of `whole`, the worth of the trick and of the cards `left`.

    It is exact between the bounds, and otherwise a bound itself.
    """
    lower, upper, known = 0, whole, NO_CARD
    if trick.place == 0:
        lower, upper, known = _known(solver, left, seat, whole)
        if lower >= beta or upper <= alpha or lower == upper:
            return lower if lower >= beta else upper
        alpha, beta = max(alpha, lower), min(beta, upper)
    hand, in_play = solver.hands[seat] & left, left | trick.cards
    choices = answers(hand, trick.led, trick.top, trick.winner == seat ^ 2) if trick.place else hand
    untried, best, floor = _merged(choices, in_play), -1, alpha
    count = _queue_up(solver, left, seat, trick, untried, known)
    for index in range(count):
        card = _bring_best_to(solver.queues[size(left)], index, count)
        if not untried >> card & 1:
            continue
        after, mover, rest = _with_card(trick, seat, card), (seat + 1) & 3, whole
        if after.place == SEATS:
            mover, rest = after.winner, whole - POINT * points_of(after.cards) - 1
            after = _no_trick()
        is_ours = (mover ^ seat) & 1 == 0
        # After the first card a null window shows that a card is no better, or else is opened.
        ceiling = floor + 1 if index else beta
        while True:
            # Our worth is what we have just won and the mover's, or all but the mover's.
            base = whole - rest if is_ours else rest
            low, high = (
                (floor - base, ceiling - base) if is_ours else (base - ceiling, base - floor)
            )
            worth = search(solver, left ^ 1 << card, mover, after, rest, low, high)
            worth = base + worth if is_ours else base - worth
            if ceiling == beta or not floor < worth < beta:
                break
            ceiling = beta
        best, known = max(best, worth), card if worth > floor else known
        if worth >= beta:
            break
        floor = max(floor, worth)
        out, gap = _ruled_out(card, choices, in_play, floor - worth)
        untried, best = untried & ~out, max(best, worth + gap)
    if trick.place == 0:
        best = min(max(best, lower), upper)
        if best >= beta:
            solver.killers[size(left) // SEATS, seat] = known
            solver.history[known] += 1 << size(left) // 2
        lower, upper = best if best > alpha else lower, best if best < beta else upper
        _keep(solver, left, seat, lower, upper, known)
    return best
