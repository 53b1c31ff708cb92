"""Discs that can never be turned over, which bound the final score."""

from plylake.games.othello.board import (
    ANTIDIAGONAL,
    COLUMN,
    DIAGONAL,
    EDGES,
    NOT_COLUMN_A,
    NOT_COLUMN_H,
    ROW,
    Board,
)
from plylake.support.jit import helper, subroutine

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
    """Some of them: on each line a disc needs the line full, an edge, or a stable neighbour."""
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
