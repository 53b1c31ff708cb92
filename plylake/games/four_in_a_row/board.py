"""Four-in-a-row on bitboards. A row is ten bits, and the spare one stops lines from wrapping.

    row 1     0  1  2  3  4  5  6  7  8
    row 2    10 11 12 13 14 15 16 17 18
    row 3    20 21 22 23 24 25 26 27 28
    row 4    30 31 32 33 34 35 36 37 38
    column    a  b  c  d  e  f  g  h  i

A cell's number is 9 × row + column, with both counted from 0.
"""

import numpy as np

from plylake.rules.fours import Board, completing_bits
from plylake.support.jit import helper

ROWS, COLUMNS = 4, 9
CELLS = ROWS * COLUMNS
STRIDE = COLUMNS + 1

BITS = np.add.outer(STRIDE * np.arange(ROWS), np.arange(COLUMNS))  # [row, column]
FIRST_ROW = Board(2**COLUMNS - 1)
FULL = Board(sum(int(FIRST_ROW) << STRIDE * row for row in range(ROWS)))


@helper
def bit_of(cell: int) -> Board:
    return Board(1) << Board(cell + cell // COLUMNS)


@helper
def winning_cells(stones: Board, occupied: Board) -> Board:
    """The empty cells that would make four with `stones`."""
    return completing_bits(stones, STRIDE) & FULL & ~occupied


@helper
def around(stones: Board) -> Board:
    """The stones, and every cell that touches one."""
    wide = (stones | stones << Board(1) | stones >> Board(1)) & FULL
    return (wide | wide << Board(STRIDE) | wide >> Board(STRIDE)) & FULL
