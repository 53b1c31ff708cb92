"""Plays as integers, and the legal ones. The lake stores actions, so this layout cannot change.

    1 to 4       PASS, DOUBLE, TAKE, DROP
    11 to 66     a roll, as chance gives it: 10 × the larger die + the smaller
    otherwise    a turn:  bits 0-6 its roll,  7 set,  8-51 up to four hops, the first lowest
    a hop        bits 0-4 its origin,  5-9 its target,  10 set if it is marked as a hit

In an action each hop uses one die and none is marked. Of all the ways to reach a position, the
action is the one that starts from the highest point, then with the larger die, and then moves from
the highest point again. In a written code a hop may use several dice, the order is free, and a
turn with no hops is a pass that states its roll. All codes are below 2**53, so they survive JSON.
"""

from math import comb

import numpy as np

from plylake.games.backgammon.board import (
    BAR,
    CHECKERS,
    OFF,
    Obstacles,
    Side,
    hopped,
    origins,
    up_to,
)
from plylake.rules.bits import highest_bit
from plylake.support.jit import helper, subroutine

PASS, DOUBLE, TAKE, DROP = 1, 2, 3, 4

ROLL_MASK, TURN, FIRST_HOP = 0x7F, 0x80, 8
POINT_BITS, POINT_MASK = 5, 0x1F
HIT, HOP_BITS, HOP_MASK = 0x400, 11, 0x7FF
MOST_HOPS = 4
CODES = 1 << FIRST_HOP + MOST_HOPS * HOP_BITS

# A play of a double is fixed by how many of its hops each checker makes, and at most four hops can
# be shared among 15 checkers in C(18, 4) = 3,060 ways. With two different dice, each goes to one
# checker, in either order if it is the same one: 15 × 15 + 15 = 240 ways.
MOST_PLAYS = comb(CHECKERS + MOST_HOPS - 1, MOST_HOPS)


@helper
def is_turn(code: int) -> bool:
    return 0 < code < CODES and code & TURN != 0


@helper
def hop_of(origin: int, target: int) -> int:
    return origin | target << POINT_BITS


@helper
def ends_of(hop: int) -> tuple[int, int]:
    """Its origin and target."""
    return hop & POINT_MASK, hop >> POINT_BITS & POINT_MASK


@helper
def hop_count(code: int) -> int:
    count = 0
    while code >> FIRST_HOP + count * HOP_BITS:
        count += 1
    return count


@helper
def hop_at(code: int, place: int) -> int:
    return code >> FIRST_HOP + place * HOP_BITS & HOP_MASK


@helper
def with_hop(code: int, place: int, hop: int) -> int:
    shift = FIRST_HOP + place * HOP_BITS
    return code & ~(HOP_MASK << shift) | hop << shift


@subroutine
def outcome(side: Side, blots: int, code: int) -> tuple[int, int, int]:
    """Where a turn leaves the mover's checkers, as two words of counts, and the blots it hits."""
    landings = 0
    for place in range(hop_count(code)):
        origin, target = ends_of(hop_at(code, place))
        side = hopped(side, origin, target)
        landings |= 1 << target
    return side.near, side.far, landings & blots


@helper
def _target(origin: int, die: int) -> int:
    return max(origin - die, OFF)


@helper
def _write_doubles(side: Side, open_points: int, code: int, die: int, actions: np.ndarray) -> int:
    """A depth-first walk with `code` as its stack. Only the longest plays are kept."""
    count = depth = longest = 0
    allowed = up_to(BAR)
    while True:
        choices = origins(side, open_points, die) & allowed if depth < MOST_HOPS else 0
        if choices:
            origin = highest_bit(choices)
            target = _target(origin, die)
            side, code = hopped(side, origin, target), with_hop(code, depth, hop_of(origin, target))
            depth, allowed = depth + 1, up_to(origin)
            if depth > longest:
                count, longest = 0, depth
            if depth == longest:
                actions[count] = code
                count += 1
        elif depth:
            depth -= 1
            origin, target = ends_of(hop_at(code, depth))
            side, code = hopped(side, target, origin), with_hop(code, depth, 0)
            allowed = up_to(origin - 1)
        else:
            return count


@helper
def _is_new(side: Side, blots: int, code: int, plays: np.ndarray) -> bool:
    index, reached = 0, outcome(side, blots, code)
    while index < len(plays) and outcome(side, blots, plays[index]) != reached:
        index += 1
    return index == len(plays)


@helper
def _write_both_dice(
    side: Side, obstacles: Obstacles, code: int, high: int, low: int, actions: np.ndarray
) -> int:
    count, firsts = 0, side.held
    while firsts:
        first = highest_bit(firsts)
        firsts ^= 1 << first
        # Two plays can meet only if they start from the same point with different dice.
        start = count
        for die in (high, low):
            if not origins(side, obstacles.open, die) >> first & 1:
                continue
            earlier, other, target = actions[start:count], high + low - die, _target(first, die)
            begun = with_hop(code, 0, hop_of(first, target))
            seconds = origins(hopped(side, first, target), obstacles.open, other) & up_to(first)
            while seconds:
                second = highest_bit(seconds)
                seconds ^= 1 << second
                whole = with_hop(begun, 1, hop_of(second, _target(second, other)))
                if _is_new(side, obstacles.blots, whole, earlier):
                    actions[count] = whole
                    count += 1
    return count


@helper
def _write_one_die(side: Side, open_points: int, code: int, die: int, actions: np.ndarray) -> int:
    count, choices = 0, origins(side, open_points, die)
    while choices:
        origin = highest_bit(choices)
        choices ^= 1 << origin
        actions[count] = with_hop(code, 0, hop_of(origin, _target(origin, die)))
        count += 1
    return count


@subroutine
def write_plays(side: Side, obstacles: Obstacles, roll: int, actions: np.ndarray) -> int:
    """Write a play for each position that `roll` can lead to. Returns their number, perhaps 0.

    A legal play stays legal when its hops are sorted from the highest origin down, since entering
    and bearing off depend only on the checkers further back. So only that order is tried.
    """
    code, high, low = TURN | roll, roll // 10, roll % 10
    if high == low:
        return _write_doubles(side, obstacles.open, code, high, actions)
    count = _write_both_dice(side, obstacles, code, high, low, actions)
    if count:
        return count
    die = high if origins(side, obstacles.open, high) else low
    return _write_one_die(side, obstacles.open, code, die, actions)


@subroutine
def bears_off_all(side: Side, open_points: int, die: int, next_die: int) -> bool:
    """Whether the dice, in this order, win. Every checker must go, so the last one moves first."""
    hops = MOST_HOPS if die == next_die else 2
    while hops and side.held:
        origin = highest_bit(side.held)
        if not origins(side, open_points, die) >> origin & 1:
            return False
        side = hopped(side, origin, _target(origin, die))
        hops, die, next_die = hops - 1, next_die, die
    return side.held == 0
