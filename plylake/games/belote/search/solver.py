"""The double-dummy solver: principal variation search with every hand in sight. Cards are ranked.

A *worth* is what the first team, seats 0 and 2, wins from here on. Each point counts `POINT` and
each trick 1, so one search also tells a capot from all the points without every trick.

Positions between tricks are kept in a table. Its card goes first, then killers and history add to
a guess at who takes the trick. Of two neighbouring cards in one hand, neither can be better than
the other by more than their difference in points, so equal ones are merged and close ones often
need no search.
"""

from typing import Any, TypeAlias

import numpy as np

from plylake.games.belote.cards import (
    CARDS,
    HAND,
    LAST_TRICK,
    POINTS,
    SEATS,
    highest,
    lowest,
    points_of,
    size,
    suit_of,
)
from plylake.games.belote.search.bounds import cashed, trump_points
from plylake.games.belote.search.ordering import (
    NO_CARD,
    Trick,
    merit_of_answer,
    merit_of_lead,
    no_trick,
    with_card,
)
from plylake.games.belote.tricks import above, answers, beating
from plylake.rules.interface import State
from plylake.support.jit import helper, subroutine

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


def new_solver() -> np.ndarray:
    """An array of one."""
    return np.zeros(1, SOLVER)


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
    sure, takes_all = cashed(hands, left, leader)
    upper = whole - POINT * trump_points(hands, left, ~leader & 1)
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
            merit = merit_of_answer(solver.hands, left, seat, trick, card)
        else:
            merit = merit_of_lead(solver.hands, left, seat, card)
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
        after, mover, rest = with_card(trick, seat, card), (seat + 1) & 3, whole
        if after.place == SEATS:
            mover, rest = after.winner, whole - POINT * points_of(after.cards) - 1
            after = no_trick()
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
