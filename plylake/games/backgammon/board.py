"""The board as one side sees it. Each side numbers the points its own way and moves down them.

    13 14 15 16 17 18 |    | 19 20 21 22 23 24     the opponent's home
                      | 25 |                       the bar
    12 11 10  9  8  7 |    |  6  5  4  3  2  1     home, and then 0: off

So one side's point p is the other's 25 - p. A set of points is an integer with bit p for point p.
"""

from typing import NamedTuple

import numpy as np

from plylake.rules.bits import highest_bit
from plylake.rules.interface import CHANCE, State
from plylake.support.jit import helper, subroutine

OFF, BAR = 0, 25
CHECKERS, HOME_SIZE = 15, 6
POINTS = (1 << BAR) - 2
HOME = (2 << HOME_SIZE) - 2
OPPONENTS_HOME = HOME << (BAR - 1 - HOME_SIZE)
STARTING_POINTS = {24: 2, 13: 5, 8: 3, 6: 5}

NO_ROLL = 0
CENTRED = -1

STATE = np.dtype(
    [
        ("checkers", "i1", (2, BAR + 1)),  # [seat, point as that seat numbers it]
        ("won", "i4"),  # by seat 0, once the game is over
        ("turns", "i2"),  # played so far. Seat 0 has the even ones
        ("roll", "i1"),
        ("doubles", "i1"),  # taken so far: the cube shows 2 to this power
        ("cube_owner", "i1"),
        ("actor", "i1"),
    ],
    align=True,
)


def start() -> np.ndarray:
    states = np.zeros(1, STATE)
    for point, count in STARTING_POINTS.items():
        states["checkers"][:, :, point] = count
    states["cube_owner"], states["actor"] = CENTRED, CHANCE
    return states


@helper
def on_turn(state: State) -> int:
    """The seat that has rolled or rolls next."""
    return state.turns & 1


@helper
def up_to(point: int) -> int:
    return (2 << point) - 1


@subroutine
def own_points(state: State, seat: int, least: int) -> int:
    """Where `seat` has `least` checkers or more. The bar counts as a point here."""
    points = 0
    for point in range(1, BAR + 1):
        points |= (state.checkers[seat, point] >= least) << point
    return points


class Obstacles(NamedTuple):
    """The opponent's checkers, on the mover's numbering."""

    open: int  # where the mover may land
    blots: int


@subroutine
def obstacles_to(state: State, seat: int) -> Obstacles:
    open_points = blots = 0
    for point in range(1, BAR):
        count = state.checkers[1 - seat, BAR - point]
        open_points |= (count < 2) << point
        blots |= (count == 1) << point
    return Obstacles(open_points, blots)


_FIRST_FAR, _COUNT_BITS, _COUNT_MASK = 13, 4, 15


class Side(NamedTuple):
    """One side's checkers as a plain value, so that trying a play changes no state."""

    near: int  # four bits for the count on each of points 0 to 12
    far: int  # and on 13 to 25
    held: int  # the points with a checker, the bar included


@helper
def _added(side: Side, point: int, count: int) -> Side:
    near, far, held = side
    if point < _FIRST_FAR:
        near += count << _COUNT_BITS * point
        left = near >> _COUNT_BITS * point & _COUNT_MASK
    else:
        far += count << _COUNT_BITS * (point - _FIRST_FAR)
        left = far >> _COUNT_BITS * (point - _FIRST_FAR) & _COUNT_MASK
    return Side(near, far, held | 1 << point if left and point != OFF else held & ~(1 << point))


@subroutine
def side_of(state: State, seat: int) -> Side:
    side = Side(0, 0, 0)
    for point in range(BAR + 1):
        side = _added(side, point, state.checkers[seat, point])
    return side


@helper
def hopped(side: Side, origin: int, target: int) -> Side:
    return _added(_added(side, origin, -1), target, 1)


@helper
def origins(side: Side, open_points: int, die: int) -> int:
    """The points from which a checker can move by `die`."""
    if side.held >> BAR:
        return open_points << die & 1 << BAR
    movable = side.held & open_points << die
    if 0 < side.held <= HOME:
        # A die larger than the highest point bears off from that point.
        movable |= side.held & 1 << min(die, highest_bit(side.held))
    return movable
