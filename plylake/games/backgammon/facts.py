"""What the rules say of a turn. All is counted for the mover, after it, unless named otherwise."""

import numpy as np

from plylake.games.backgammon.board import (
    BAR,
    HOME,
    OFF,
    OPPONENTS_HOME,
    POINTS,
    own_points,
)
from plylake.games.backgammon.codes import ends_of, hop_at, hop_count
from plylake.rules.bits import popcount
from plylake.rules.interface import State
from plylake.support.jit import helper, subroutine

DIRECT_RANGE = 6  # what one die can reach
FULL_STACK = 3  # a made point and one spare checker


@subroutine
def within_reach(state: State, seat: int, reach: int) -> int:
    """The points of `seat` that lie up to `reach` pips ahead of an opposing checker."""
    points = 0
    for point in range(BAR):
        if state.checkers[1 - seat, BAR - point]:
            points |= (1 << reach) - 1 << point + 1
    return points


@helper
def longest_run(points: int) -> int:
    length = 0
    while points:
        points &= points >> 1
        length += 1
    return length


@helper
def _stacked(state: State, seat: int) -> int:
    total = 0
    for point in range(1, BAR):
        total += max(state.checkers[seat, point] - FULL_STACK, 0)
    return total


@subroutine
def pips(state: State, seat: int) -> int:
    total = 0
    for point in range(1, BAR + 1):
        total += point * state.checkers[seat, point]
    return total


@helper
def _points_left(action: int) -> int:
    """The points that a checker moves on from, whether or not it began the turn there."""
    points = 0
    for place in range(hop_count(action)):
        points |= 1 << ends_of(hop_at(action, place))[0]
    return points


def measure(before: State, action: int, after: State, facts: np.ndarray) -> None:
    seat = before.actor
    held_before = own_points(before, seat, 1)
    made_before, made = own_points(before, seat, 2) & POINTS, own_points(after, seat, 2) & POINTS
    blots = own_points(after, seat, 1) & POINTS & ~made
    facts[0] = held_before & within_reach(before, seat, BAR) != 0
    facts[1] = before.checkers[seat, BAR] > 0
    facts[2] = before.checkers[seat, BAR] - after.checkers[seat, BAR]
    facts[3] = after.checkers[1 - seat, BAR] - before.checkers[1 - seat, BAR]
    facts[4] = after.checkers[seat, OFF] - before.checkers[seat, OFF]
    facts[5] = _points_left(action) & OPPONENTS_HOME != 0
    facts[6] = popcount(blots)
    facts[7] = popcount(blots & within_reach(after, seat, DIRECT_RANGE))
    facts[8] = popcount(made & ~made_before)
    facts[9] = popcount(made_before & ~made)
    facts[10] = popcount(made & HOME)
    facts[11] = longest_run(made)
    facts[12] = _stacked(after, seat)
    facts[13] = pips(after, seat)
    facts[14] = pips(after, 1 - seat)
