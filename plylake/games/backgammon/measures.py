"""Blots, primes, pips and the like: as the facts of a turn, and as what a network is shown."""

import numpy as np

from plylake.games.backgammon.board import (
    BAR,
    CHECKERS,
    HOME,
    OFF,
    OPPONENTS_HOME,
    POINTS,
    own_points,
)
from plylake.games.backgammon.plays import ends_of, hop_at, hop_count
from plylake.rules.bits import popcount
from plylake.rules.engine import View
from plylake.rules.interface import State
from plylake.support.jit import helper, subroutine

DIRECT_RANGE = 6  # what one die can reach
FULL_STACK = 3  # a made point and one spare checker

_PER_POINT = 4  # at least one checker, two, three, and half of the rest
_SUMMARY_AT = _PER_POINT * (BAR - 1)
_PER_SIDE = _SUMMARY_AT + 7
_TYPICAL_PIPS, _TELLING_LEAD = 100, 30

VIEW = View((2 * _PER_SIDE + 2,))


@subroutine
def _within_reach(state: State, seat: int, reach: int) -> int:
    """The points of `seat` that lie up to `reach` pips ahead of an opposing checker."""
    points = 0
    for point in range(BAR):
        if state.checkers[1 - seat, BAR - point]:
            points |= (1 << reach) - 1 << point + 1
    return points


@helper
def _longest_run(points: int) -> int:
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
def _pips(state: State, seat: int) -> int:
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
    """All is counted for the mover, after the turn, unless named otherwise."""
    seat = before.actor
    held_before = own_points(before, seat, 1)
    made_before, made = own_points(before, seat, 2) & POINTS, own_points(after, seat, 2) & POINTS
    blots = own_points(after, seat, 1) & POINTS & ~made
    facts[0] = held_before & _within_reach(before, seat, BAR) != 0
    facts[1] = before.checkers[seat, BAR] > 0
    facts[2] = before.checkers[seat, BAR] - after.checkers[seat, BAR]
    facts[3] = after.checkers[1 - seat, BAR] - before.checkers[1 - seat, BAR]
    facts[4] = after.checkers[seat, OFF] - before.checkers[seat, OFF]
    facts[5] = _points_left(action) & OPPONENTS_HOME != 0
    facts[6] = popcount(blots)
    facts[7] = popcount(blots & _within_reach(after, seat, DIRECT_RANGE))
    facts[8] = popcount(made & ~made_before)
    facts[9] = popcount(made_before & ~made)
    facts[10] = popcount(made & HOME)
    facts[11] = _longest_run(made)
    facts[12] = _stacked(after, seat)
    facts[13] = _pips(after, seat)
    facts[14] = _pips(after, 1 - seat)


@subroutine
def _show_side(state: State, seat: int, out: np.ndarray) -> None:
    for point in range(1, BAR):
        count, at = state.checkers[seat, point], _PER_POINT * (point - 1)
        out[at], out[at + 1], out[at + 2] = count >= 1, count >= 2, count >= 3
        out[at + 3] = max(count - 3, 0) / 2
    made = own_points(state, seat, 2) & POINTS
    blots = own_points(state, seat, 1) & POINTS & ~made
    summary = out[_SUMMARY_AT:]
    summary[0] = state.checkers[seat, BAR] / 2
    summary[1] = state.checkers[seat, OFF] / CHECKERS
    summary[2] = state.checkers[seat, OFF] > 0
    summary[3] = _pips(state, seat) / _TYPICAL_PIPS
    summary[4] = popcount(blots & _within_reach(state, seat, DIRECT_RANGE)) / 2
    summary[5] = popcount(made & HOME) / 3
    summary[6] = _longest_run(made) / 3


def observe(state: State, seat: int, out: np.ndarray) -> None:
    """Each side's checkers, much as TD-Gammon saw them, and a summary."""
    _show_side(state, seat, out)
    _show_side(state, 1 - seat, out[_PER_SIDE:])
    out[-2] = own_points(state, seat, 1) & _within_reach(state, seat, BAR) != 0
    out[-1] = (_pips(state, 1 - seat) - _pips(state, seat)) / _TELLING_LEAD
