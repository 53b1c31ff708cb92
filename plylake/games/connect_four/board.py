"""Connect Four on bitboards. A column is a byte, and its two spare bits stop lines from wrapping.

    row 6    5 13 21 29 37 45 53
    row 5    4 12 20 28 36 44 52
    row 4    3 11 19 27 35 43 51
    row 3    2 10 18 26 34 42 50
    row 2    1  9 17 25 33 41 49
    row 1    0  8 16 24 32 40 48
    column   1  2  3  4  5  6  7

In code, columns and rows count from 0.
"""

from plylake.rules.fours import Board, completing_bits, has_line
from plylake.support.jit import helper

COLUMNS, ROWS = 7, 6
CELLS = COLUMNS * ROWS
CENTRE = COLUMNS // 2
STRIDE = 8  # from a cell to its neighbour in the next column

FIRST_COLUMN = Board(2**ROWS - 1)
BOTTOM = Board(sum(1 << STRIDE * column for column in range(COLUMNS)))
FULL = BOTTOM * FIRST_COLUMN

UP, ACROSS, RISING, FALLING = Board(1), Board(STRIDE), Board(STRIDE + 1), Board(STRIDE - 1)


@helper
def cells_of(column: int) -> Board:
    return FIRST_COLUMN << Board(STRIDE * column)


@helper
def playable(occupied: Board) -> Board:
    """The lowest empty cell of each column."""
    return (occupied + BOTTOM) & FULL


@helper
def has_four(stones: Board) -> bool:
    return has_line(stones, STRIDE)


@helper
def winning_cells(stones: Board, occupied: Board) -> Board:
    """The empty cells that would make four with `stones`, whether or not they are playable yet."""
    return completing_bits(stones, STRIDE) & FULL & ~occupied
