"""Othello's bitboards. A square's number is its bit, and also the action that plays it.

   a  b  c  d  e  f  g  h
1  0  1  2  3  4  5  6  7
2  8  9 10 11 12 13 14 15
.  .  .  .  .  .  .  .  .
8 56 57 58 59 60 61 62 63
"""

from typing import Any, TypeAlias

import numpy as np

from plylake.rules.bits import in_every_lane, kept_where, lanes, merged, popcount
from plylake.support.jit import helper

Board: TypeAlias = np.uint64
Lanes: TypeAlias = Any

SQUARES = 64
LONGEST_RUN = 6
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


@helper
def _runs(origins: Board, other: Board) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The unbroken runs of `other` that start next to `origins`, a lane for each kind of line.

    Returns those that go up the board and the squares just past them, then the same going down.
    """
    steps = lanes(COLUMN, ROW, DIAGONAL, ANTIDIAGONAL)
    inner = other & INNER_COLUMNS  # a run that avoids the side columns cannot wrap round
    rivals = lanes(other, inner, inner, inner)
    up = rivals & (in_every_lane(origins) << steps)
    down = rivals & (in_every_lane(origins) >> steps)
    for _ in range(LONGEST_RUN - 1):
        up = up | rivals & (up << steps)
        down = down | rivals & (down >> steps)
    return up, up << steps, down, down >> steps


@helper
def moves(own: Board, other: Board) -> Board:
    """The squares on which `own` may play."""
    _, past_up, _, past_down = _runs(own, other)
    return merged(past_up | past_down) & ~(own | other)


@helper
def flips(disc: Board, own: Board, other: Board) -> Board:
    """The discs that turn over when `own` plays `disc`."""
    up, past_up, down, past_down = _runs(disc, other)
    anchors = in_every_lane(own)
    return merged(kept_where(up, past_up & anchors) | kept_where(down, past_down & anchors))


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
