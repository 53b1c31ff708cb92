"""Othello's bitboards. A square's number is its bit, and also the action that plays it.

   a  b  c  d  e  f  g  h
1  0  1  2  3  4  5  6  7
2  8  9 10 11 12 13 14 15
.  .  .  .  .  .  .  .  .
8 56 57 58 59 60 61 62 63
"""

from typing import TypeAlias

import numpy as np

from plylake.rules.bits import (
    in_every_lane,
    kept_where,
    lanes,
    lanes_in,
    leading_zeros,
    lowest_bit,
    merged,
    popcount,
)
from plylake.support.jit import helper

Board: TypeAlias = np.uint64

SQUARES = 64
CORNERS = Board(0x8100000000000081)
EDGES = Board(0xFF818181818181FF)
NOT_COLUMN_A = Board(0xFEFEFEFEFEFEFEFE)
NOT_COLUMN_H = Board(0x7F7F7F7F7F7F7F7F)
INNER_COLUMNS = NOT_COLUMN_A & NOT_COLUMN_H

# The shifts that step along each kind of line.
ROW, ANTIDIAGONAL, COLUMN, DIAGONAL = Board(1), Board(7), Board(8), Board(9)


def square_named(name: str) -> int:
    return 8 * (int(name[1]) - 1) + "abcdefgh".index(name[0])


@helper
def disc_at(square: int) -> Board:
    return Board(1) << Board(square)


def _ray(square: int, down: int, across: int) -> int:
    steps = ((square // 8 + n * down, square % 8 + n * across) for n in range(1, 8))
    return sum(1 << 8 * row + column for row, column in steps if 0 <= row < 8 and 0 <= column < 8)


_LINES = ((0, 1), (1, -1), (1, 0), (1, 1))
# [square, towards higher squares or lower, kind of line] What lies beyond the square.
_RAYS = np.array(
    [[[_ray(x, way * a, way * b) for a, b in _LINES] for way in (1, -1)] for x in range(SQUARES)],
    Board,
)


@helper
def moves(own: Board, other: Board) -> Board:
    """The squares on which `own` may play: those just past a run of `other`.

    There is a lane for each kind of line. A run grows by a disc, and then twice by two.
    """
    steps = lanes(COLUMN, ROW, DIAGONAL, ANTIDIAGONAL)
    inner = other & INNER_COLUMNS  # a run that avoids the side columns cannot wrap round
    rivals, strides = lanes(other, inner, inner, inner), steps << in_every_lane(Board(1))
    up = rivals & (in_every_lane(own) << steps)
    down = rivals & (in_every_lane(own) >> steps)
    up, down = up | rivals & (up << steps), down | rivals & (down >> steps)
    upper = rivals & (rivals << steps)  # of two rivals side by side
    lower = upper >> steps
    for _ in range(2):
        up, down = up | upper & (up << strides), down | lower & (down >> strides)
    return merged(up << steps | down >> steps) & ~(own | other)


@helper
def flips(disc: Board, own: Board, other: Board) -> Board:
    """The discs that turn over when `own` plays `disc`.

    Each ray's nearest square that is not the opponent's must be the mover's.
    """
    rays, one = _RAYS[np.uint64(lowest_bit(disc))], in_every_lane(Board(1))
    up, down, free = lanes_in(rays[0]), lanes_in(rays[1]), in_every_lane(~other)
    reach = up & ((up & free) - one ^ up & free)  # up to and with that square
    nearest = in_every_lane(Board(1 << 63)) >> leading_zeros(down & free | one)
    back = down & (in_every_lane(Board(0)) - nearest)
    anchors = in_every_lane(own)
    return merged(kept_where(reach, reach & anchors) | kept_where(back, back & anchors)) & other


@helper
def around(squares: Board) -> Board:
    """The squares and their eight neighbours."""
    wide = squares | ((squares << ROW) & NOT_COLUMN_A) | ((squares >> ROW) & NOT_COLUMN_H)
    return wide | (wide << COLUMN) | (wide >> COLUMN)


@helper
def final_score(own: Board, other: Board) -> int:
    """The margin in discs. Empty squares go to the winner."""
    margin = popcount(own) - popcount(other)
    return margin + np.sign(margin) * popcount(~(own | other))
