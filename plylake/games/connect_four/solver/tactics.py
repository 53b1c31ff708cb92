"""What can be told of a position without search. A side's `wins` are its `winning_cells`."""

import numpy as np

from plylake.games.connect_four.board import BOTTOM, FULL, UP, has_four, playable
from plylake.games.connect_four.solver.table import WIDEST
from plylake.rules.bits import popcount
from plylake.rules.fours import Board
from plylake.support.jit import helper

EVEN_ROWS = BOTTOM * Board(0b101010)  # as players count them, from 1
_GUARDS = BOTTOM << Board(7)  # each byte's top bit


@helper
def safe_moves(occupied: Board, their_wins: Board) -> Board:
    """The playable cells after which the opponent cannot win at once."""
    cells = playable(occupied)
    forced = cells & their_wins
    if forced:
        cells = forced if popcount(forced) == 1 else Board(0)
    return cells & ~(their_wins >> UP)


@helper
def above(cells: Board) -> Board:
    """Every cell that has one of `cells` under it."""
    # In each byte, subtracting 1 changes the bits up to the lowest one set.
    capped = cells | _GUARDS
    return FULL & ~(capped ^ (capped - BOTTOM))


@helper
def follow_up_ceiling(own: Board, other: Board, their_wins: Board) -> int:
    """The most that the first player, to move, can score if the second only follows them.

    The second player answers a stone in an odd row on top of it. The playable cells in even rows
    are even in number, so one of those is answered with another. That leaves the first player at
    most the odd rows and the cells playable now, and the second is sure of all the rest.
    """
    occupied = own | other
    theirs = EVEN_ROWS & ~occupied & ~playable(occupied)
    out_of_reach = above(their_wins & theirs)
    if has_four(FULL & ~(other | theirs | out_of_reach)):
        return WIDEST
    return -np.int64(has_four(other | theirs)) - popcount(out_of_reach) // 2
