"""The last few squares, where ordering moves by anything but parity costs more than it saves.

Each search asks only whether the mover's score is above `alpha`. What it returns is a lower bound
if it is, and otherwise an upper bound.
"""

from collections.abc import Callable

import numpy as np

from plylake.games.othello.board import (
    ANTIDIAGONAL,
    COLUMN,
    CORNERS,
    DIAGONAL,
    EDGES,
    NOT_COLUMN_A,
    NOT_COLUMN_H,
    ROW,
    SQUARES,
    Board,
    final_score,
    flips,
    moves,
)
from plylake.rules.bits import popcount
from plylake.support.jit import helper, subroutine

NO_SCORE = -SQUARES - 1
MOST_EMPTY = 6

_QUADRANTS = tuple(Board(0x0F0F0F0F) << Board(shift) for shift in (0, 4, 32, 36))
_ONE = Board(1)
_EVERYWHERE = Board(2**64 - 1)
_SIDES = ~(NOT_COLUMN_A & NOT_COLUMN_H)
_ENDS = Board(0xFF000000000000FF)  # the first and last rows


@helper
def _in_full_lines(empty: Board, step: Board, up: Board, down: Board) -> Board:
    """The squares whose line has no empty one. `up` and `down` are where a step may land."""
    upward = downward = empty
    for _ in range(3):  # each round doubles the reach
        upward |= up & (upward << step)
        downward |= down & (downward >> step)
        up &= up << step
        down &= down >> step
        step += step
    return ~(upward | downward)


@subroutine
def stable_discs(discs: Board, empty: Board) -> Board:
    """Some of the discs that can never be turned over.

    On each line a disc needs the line full, an edge, or a stable neighbour.
    """
    rows = _SIDES | _in_full_lines(empty, ROW, NOT_COLUMN_A, NOT_COLUMN_H)
    columns = _ENDS | _in_full_lines(empty, COLUMN, _EVERYWHERE, _EVERYWHERE)
    diagonals = EDGES | _in_full_lines(empty, DIAGONAL, NOT_COLUMN_A, NOT_COLUMN_H)
    others = EDGES | _in_full_lines(empty, ANTIDIAGONAL, NOT_COLUMN_H, NOT_COLUMN_A)
    stable = Board(0)
    while True:  # a step that wraps round lands on a side column, which needs no neighbour
        grown = discs & (rows | stable << ROW | stable >> ROW)
        grown &= columns | stable << COLUMN | stable >> COLUMN
        grown &= diagonals | stable << DIAGONAL | stable >> DIAGONAL
        grown &= others | stable << ANTIDIAGONAL | stable >> ANTIDIAGONAL
        if grown == stable:
            return stable
        stable = grown


@helper
def in_odd_quadrants(empty: Board) -> Board:
    """Whoever plays first in one of these can hope to play last in it too."""
    odd = Board(0)
    for quadrant in _QUADRANTS:
        odd |= quadrant * Board(popcount(empty & quadrant) & 1)
    return odd


@helper
def first_of(squares: Board) -> Board:
    return squares & (~squares + _ONE)


@helper
def ceiling(own: Board, other: Board, alpha: int) -> int:
    """An upper bound from the opponent's stable discs, worked out only if it could be `alpha`."""
    if SQUARES - 2 * popcount(other) > alpha or alpha < 2 * popcount(~(own | other)) - 2:
        return SQUARES
    return SQUARES - 2 * popcount(stable_discs(other, ~(own | other)))


@helper
def _last(own: Board, other: Board, disc: Board, alpha: int) -> int:
    margin = 2 * popcount(own) - (SQUARES - 1)
    turned = flips(disc, own, other)
    if turned:
        return margin + 1 + 2 * popcount(turned)
    at_best = margin + np.sign(margin)
    if at_best <= alpha:
        return at_best
    turned = flips(disc, other, own)
    return margin - 1 - 2 * popcount(turned) if turned else at_best


@subroutine
def _two_for_a_mover(own: Board, other: Board, empty: Board, alpha: int) -> int:
    best, first = NO_SCORE, first_of(empty)
    second = empty ^ first
    turned = flips(first, own, other)
    if turned:
        best = -_last(other ^ turned, own | turned | first, second, ~alpha)
        if best > alpha:
            return best
    turned = flips(second, own, other)
    if turned:
        best = max(best, -_last(other ^ turned, own | turned | second, first, ~alpha))
    return best


Search = Callable[[Board, Board, Board, int], int]


def _with_passes(for_a_mover: Search) -> Search:
    def search(own: Board, other: Board, empty: Board, alpha: int) -> int:
        best = for_a_mover(own, other, empty, alpha)
        if best != NO_SCORE:
            return best
        best = for_a_mover(other, own, empty, ~alpha)
        return final_score(own, other) if best == NO_SCORE else -best

    return subroutine(search)


def _one_more(below: Search, *, bounds: bool) -> Search:
    """A function for each number of empty squares helps the processor to predict branches."""

    def for_a_mover(own: Board, other: Board, empty: Board, alpha: int) -> int:
        most = ceiling(own, other, alpha) if bounds else SQUARES
        if most <= alpha:
            return most
        best, legal, odd = NO_SCORE, moves(own, other), in_odd_quadrants(empty)
        while legal:
            squares = legal & odd or legal
            disc = first_of(squares & CORNERS or squares)
            turned = flips(disc, own, other)
            best = max(best, -below(other ^ turned, own | turned | disc, empty ^ disc, ~alpha))
            if best > alpha:
                break
            legal ^= disc
        return best

    return _with_passes(subroutine(for_a_mover))


_two = _with_passes(_two_for_a_mover)
_three = _one_more(_two, bounds=False)
_four = _one_more(_three, bounds=True)
_five = _one_more(_four, bounds=True)
_six = _one_more(_five, bounds=True)


@subroutine
def near_the_end(own: Board, other: Board, alpha: int) -> int:
    empty = ~(own | other)
    count = popcount(empty)
    if count == 6:
        return _six(own, other, empty, alpha)
    if count == 5:
        return _five(own, other, empty, alpha)
    if count == 4:
        return _four(own, other, empty, alpha)
    if count == 3:
        return _three(own, other, empty, alpha)
    if count == 2:
        return _two(own, other, empty, alpha)
    return _last(own, other, empty, alpha) if count else final_score(own, other)
